package httpmut.taps;

import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;

/** One response on its way to the client. A header is a list of its name and its value. */
final class Exchange {
    /** The status and the headers that the client is to get. */
    final int status;
    final List<List<String>> headers;
    /** Null unless the status changes. */
    final String reason;
    /** Whether the status or a header changes. */
    boolean isHeadChanged;

    private final Object id;

    @SuppressWarnings("unchecked")
    Exchange(String method, Object url, List<List<String>> requestHeaders, String requestBody, int status, List<List<String>> headers) {
        Map<String, Object> reply = Driver.ask("message", "head", "method", method, "url", url.toString(),
            "request_headers", requestHeaders, "request_body", requestBody, "status", status, "headers", headers);
        this.status = reply.get("status") == null ? status : ((Number) reply.get("status")).intValue();
        this.headers = new ArrayList<>(headers);
        reason = (String) reply.get("reason");
        id = reply.get("id");
        isHeadChanged = this.status != status;
        for (List<String> change : (List<List<String>>) reply.getOrDefault("headers", List.of())) {
            setHeader(change.get(0), change.get(1));
        }
    }

    private void setHeader(String name, String value) {
        headers.removeIf(header -> header.get(0).equalsIgnoreCase(name));
        if (value != null) {
            headers.add(List.of(name, value));
        }
        isHeadChanged = true;
    }

    boolean wantsBody() {
        return id != null;
    }

    /** Takes the next bytes of the body, and gives the pieces that the client is to get now. None is empty. */
    @SuppressWarnings("unchecked")
    List<byte[]> pieces(byte[] data, boolean isLast) {
        Map<String, Object> reply = Driver.ask("message", "body", "id", id, "data", Base64.getEncoder().encodeToString(data), "last", isLast);
        if (reply.get("length") != null) {
            setHeader("Content-Length", reply.get("length").toString());
        }
        List<byte[]> pieces = new ArrayList<>();
        if (reply.containsKey("pieces")) {
            ((List<String>) reply.get("pieces")).forEach(piece -> pieces.add(Base64.getDecoder().decode(piece)));
        } else {
            pieces.add(data);
        }
        pieces.removeIf(piece -> piece.length == 0);
        return pieces;
    }

    /** What the client is to get for a whole body. */
    byte[] body(byte[] data) {
        ByteArrayOutputStream joined = new ByteArrayOutputStream();
        pieces(data, true).forEach(joined::writeBytes);
        return joined.toByteArray();
    }
}
