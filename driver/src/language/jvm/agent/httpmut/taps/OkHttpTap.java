package httpmut.taps;

import static httpmut.Reflect.call;

import httpmut.Reflect;
import httpmut.code.Callers;
import httpmut.code.Line;
import httpmut.code.WeakIdentityMap;
import httpmut.hooks.Call;
import httpmut.rewriting.Rewriter;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;

/**
 * The tap on OkHttp 3 to 5. It takes a response from the interceptor that makes it: a mock, or the first of OkHttp's
 * own. So the client's interceptors see the changes.
 */
public final class OkHttpTap {
    /** Each interceptor is called by this method. */
    public static final String CHAIN = "okhttp3/internal/http/RealInterceptorChain";
    public static final String PROCEED = "proceed(Lokhttp3/Request;)";

    private static final int LARGEST_REQUEST_BODY = 64 << 10;
    /** A body with a stated length of up to this is taken at once, so that its new length can be stated. */
    private static final int LARGEST_READ_AHEAD = 32 << 20;
    /** Counts the responses that each thread has tapped. */
    private static final ThreadLocal<int[]> TAPPED = ThreadLocal.withInitial(() -> new int[1]);
    /** The line of each call that a test has made itself. The response may arrive in another thread. */
    private static final WeakIdentityMap<Line> ASKERS = new WeakIdentityMap<>();

    private OkHttpTap() {}

    static void install() {
        Rewriter.before("okhttp3/*RealCall", "execute( enqueue(", call -> ASKERS.put(call.receiver, Askers.directCaller()));
        Rewriter.around(CHAIN, PROCEED, call -> call.kept = TAPPED.get()[0], call -> {
            if (call.error == null && call.kept.equals(TAPPED.get()[0]) && isAboveNetwork(call.receiver)) {
                TAPPED.get()[0]++;
                tap(call);
            }
        });
    }

    /** Whether the interceptor that the {@code chain} calls comes before OkHttp's own, or is the first of them. */
    public static boolean isAboveNetwork(Object chain) {
        List<?> passed = Reflect.<List<?>>get(chain, "interceptors").subList(0, Reflect.<Integer>get(chain, "index"));
        return passed.stream().noneMatch(interceptor -> Reflect.isA(interceptor, ".RetryAndFollowUpInterceptor"));
    }

    private static void tap(Call call) {
        Object response = call.result;
        // A mock may state another request than it was given.
        Object request = call(response, "networkResponse") == null ? call.arguments[0] : call(response, "request");
        noteAsker(call.receiver, request);
        Exchange exchange = new Exchange(call(request, "method"), call(request, "url"), headersOf(request), bodyOf(request),
            Reflect.<Integer>call(response, "code"), headersOf(response));
        Object body = call(response, "body");
        if (!exchange.isHeadChanged && !exchange.wantsBody()) {
            return;
        }
        Object builder = call(response, "newBuilder");
        if (exchange.wantsBody() && body != null) {
            call(builder, "body", tappedBody(exchange, body));
        }
        if (exchange.isHeadChanged) {
            Object headers = Reflect.make(Reflect.type(response, "okhttp3.Headers$Builder"));
            String add = Reflect.hasMethod(headers, "addUnsafeNonAscii", "", "") ? "addUnsafeNonAscii" : "add";
            exchange.headers.forEach(header -> call(headers, add, header.get(0), header.get(1)));
            call(builder, "headers", (Object) call(headers, "build"));
            call(builder, "code", exchange.status);
        }
        if (exchange.reason != null) {
            call(builder, "message", exchange.reason);
        }
        call.result = call(builder, "build");
    }

    /** An interceptor of the project's makes the request a client's. */
    private static void noteAsker(Object chain, Object request) {
        Line line = ASKERS.get(call(chain, "call"));
        if (line != null && Callers.all().stream().allMatch(at -> at.source.isTest())) {
            Askers.asked(call(request, "method"), call(request, "url"), line, null);
        }
    }

    private static Object tappedBody(Exchange exchange, Object body) {
        TappedStream stream = new TappedStream(exchange, Reflect.<InputStream>call(body, "byteStream"));
        long stated = call(body, "contentLength");
        long length = stated >= 0 && stated <= LARGEST_READ_AHEAD ? stream.readAhead() : -1;
        Object type = call(body, "contentType");
        for (List<String> header : exchange.isHeadChanged ? exchange.headers : List.<List<String>>of()) {
            if (header.get(0).equalsIgnoreCase("content-type")) {
                type = call(Reflect.type(body, "okhttp3.MediaType"), "parse", header.get(1));
            }
        }
        Class<?> okio = Reflect.type(body, "okio.Okio");
        Object source = call(okio, "buffer", (Object) call(okio, "source", stream));
        return call(Reflect.type(body, "okhttp3.ResponseBody"), "create", type, length < 0 ? stated : length, source);
    }

    private static List<List<String>> headersOf(Object message) {
        Object headers = call(message, "headers");
        List<List<String>> pairs = new ArrayList<>();
        for (int at = 0; at < Reflect.<Integer>call(headers, "size"); at++) {
            pairs.add(List.of(Reflect.<String>call(headers, "name", at), Reflect.<String>call(headers, "value", at)));
        }
        return pairs;
    }

    /** Only OkHttp's own bodies are known to have no side effects when they are written. */
    private static String bodyOf(Object request) {
        Object body = call(request, "body");
        if (body == null || !body.getClass().getName().startsWith("okhttp3.") || Reflect.isA(body, ".MultipartBody")) {
            return "";
        }
        long length = call(body, "contentLength");
        if (length < 0 || length > LARGEST_REQUEST_BODY) {
            return "";
        }
        Object buffer = Reflect.make(Reflect.type(body, "okio.Buffer"));
        call(body, "writeTo", buffer);
        return call(buffer, "readUtf8");
    }
}
