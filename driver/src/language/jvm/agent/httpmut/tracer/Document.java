package httpmut.tracer;

import httpmut.Json;
import httpmut.code.Callers;
import httpmut.code.Line;
import httpmut.plugin.Notes;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** JSON text that is being parsed. */
final class Document {
    private static final Queue<Document> OPEN = new ConcurrentLinkedQueue<>();

    final String text;
    final Place root;
    /** The nearest of the user's lines as the parser got the text. It may be null. */
    final Line parser = Callers.nearest();
    private final String test = Notes.runningTest();
    private final Map<Integer, Place> byStart = new HashMap<>();
    private String id;

    private Document(String text) {
        this.text = text;
        Json json = new Json(text);
        root = new Place(this, "", json.value());
        index(root, json.starts);
    }

    /** The root of {@code text}, or null if that is no JSON object or list. */
    static Place rootOf(String text) {
        try {
            Document document = text.length() <= Tracer.largestBody ? new Document(text) : null;
            if (document == null || !document.root.isContainer()) {
                return null;
            }
            OPEN.add(document);
            return document.root;
        } catch (RuntimeException malformed) {
            return null;
        }
    }

    private void index(Place place, Map<Object, Integer> starts) {
        if (place.isContainer()) {
            byStart.put(starts.get(place.value), place);
            place.members.values().forEach(member -> index(member, starts));
        }
    }

    /** The object or list that starts at this offset of the text, or null. */
    Place startingAt(int offset) {
        return byStart.get(offset);
    }

    /** The driver learns of a document once a note is about it. */
    synchronized String id() {
        if (id == null) {
            long hash = 0;
            for (int at = 0; at < text.length(); at++) {
                hash = (hash ^ text.charAt(at)) * 0x100000001b3L;
            }
            id = Long.toHexString(hash);
            Tracer.note("document", Json.object("id", id, "text", text));
        }
        return id;
    }

    /** Says who has parsed each document, and has the values escape that nothing was seen to take. */
    static void accountForAll() {
        for (Document document = OPEN.poll(); document != null; document = OPEN.poll()) {
            if (!Tracer.isHanding) {
                document.account();
            }
        }
    }

    private void account() {
        // A library that parses on a thread of its own does so for the line that made the request.
        Line line = parser != null ? parser : id == null ? null : Heads.requesterIn(test);
        if (parser == null && id == null) {
            return;
        }
        boolean hasObjects = root.value instanceof Map || root.members.values().stream().anyMatch(Place::isContainer);
        boolean isFollowed = hasObjects && (Line.ofClient(line) != null || id != null);
        Tracer.note("parsed", Tracer.reader(line, test), "document", id(), "is_followed", isFollowed);
        if (isFollowed && Line.ofClient(line) != null) {
            letEscape(root, line);
        }
    }

    private void letEscape(Place place, Line line) {
        if (place.isTree) {
            return;
        }
        boolean isLost = place.value instanceof Map && place.takenKeys == null;
        place.members.forEach((key, member) -> {
            if (isLost) {
                place.note(Tracer.reader(line, test), "escaped", key);
            }
            if (isLost || place.value instanceof List || place.takenKeys.contains(key)) {
                letEscape(member, line);
            }
        });
    }
}
