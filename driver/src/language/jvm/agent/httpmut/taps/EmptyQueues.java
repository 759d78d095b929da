package httpmut.taps;

import static httpmut.Reflect.call;

import httpmut.Agent;
import httpmut.Reflect;
import httpmut.hooks.Call;
import httpmut.plugin.Notes;
import httpmut.rewriting.Rewriter;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.regex.Pattern;

/**
 * Shortens OkHttp's wait for an answer that will never come. A changed response may make the client ask for more than the
 * test has queued in its MockWebServer, which then says nothing. The client gets its usual timeout, only sooner.
 */
final class EmptyQueues {
    /** A test that queues its response after the request has this long to do so. */
    private static final int SHORT_TIMEOUT_MILLIS = 200;
    private static final Pattern CHANGE = Pattern.compile("(?m)^(S \\d+|D \\d+ \\d+ \\d+)$");

    /** The queue that has answered last, with the port of its server and the turn of its test. */
    private static volatile Collection<?> queue;
    private static volatile String port;
    private static volatile int turn;

    private EmptyQueues() {}

    static void install() {
        Rewriter.before("*/QueueDispatcher", "dispatch(", call -> {
            Object request = call.arguments[0];
            String host = call(call(request, "getHeaders"), "get", "Host");
            port = host.substring(host.lastIndexOf(':') + 1);
            turn = Notes.turn;
            queue = Reflect.get(call.receiver, "failFastResponse") == null ? Reflect.get(call.receiver, "responseQueue") : null;
        });
        Rewriter.before(OkHttpTap.CHAIN, OkHttpTap.PROCEED, EmptyQueues::shortenTimeout);
    }

    private static void shortenTimeout(Call call) throws IOException, IllegalAccessException {
        Collection<?> last = queue;
        if (last == null || turn != Notes.turn || !last.isEmpty()) {
            return;
        }
        String field = Reflect.get(call.receiver, "readTimeoutMillis") != null ? "readTimeoutMillis" : "readTimeout";
        boolean isToQueue = String.valueOf((Object) call(call(call.arguments[0], "url"), "port")).equals(port);
        if (isToQueue && Reflect.<Integer>get(call.receiver, field) > SHORT_TIMEOUT_MILLIS && hasServedChange()) {
            Reflect.set(call.receiver, field, SHORT_TIMEOUT_MILLIS);
        }
    }

    /** Whether the log shows a change since the running test began. */
    private static boolean hasServedChange() throws IOException {
        try (RandomAccessFile log = new RandomAccessFile(Agent.LOG, "r")) {
            byte[] bytes = new byte[(int) log.length()];
            log.readFully(bytes);
            String text = new String(bytes, StandardCharsets.ISO_8859_1);
            return CHANGE.matcher(text).find(Math.max(text.lastIndexOf("\"note\":\"start\""), 0));
        }
    }
}
