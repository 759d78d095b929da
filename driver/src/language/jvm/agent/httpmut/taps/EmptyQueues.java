package httpmut.taps;

import static httpmut.Reflect.call;

import httpmut.Reflect;
import httpmut.hooks.Call;
import httpmut.plugin.Notes;
import httpmut.rewriting.Rewriter;
import java.util.Collection;

/**
 * Shortens OkHttp's wait for an answer that will never come. A changed response may make the client ask for more than the
 * test has queued in its MockWebServer, which then says nothing. The client gets its usual timeout, only sooner.
 */
final class EmptyQueues {
    /** A test that queues its response after the request has this long to do so. */
    private static final int SHORT_TIMEOUT_MILLIS = 200;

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

    private static void shortenTimeout(Call call) throws IllegalAccessException {
        Collection<?> last = queue;
        if (last == null || turn != Notes.turn || !last.isEmpty()) {
            return;
        }
        String field = Reflect.get(call.receiver, "readTimeoutMillis") != null ? "readTimeoutMillis" : "readTimeout";
        boolean isToQueue = String.valueOf((Object) call(call(call.arguments[0], "url"), "port")).equals(port);
        if (isToQueue && Reflect.<Integer>get(call.receiver, field) > SHORT_TIMEOUT_MILLIS && Notes.hasServedChange()) {
            Reflect.set(call.receiver, field, SHORT_TIMEOUT_MILLIS);
        }
    }
}
