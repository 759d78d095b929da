package httpmut.taps;

import static java.nio.charset.StandardCharsets.UTF_8;

import httpmut.code.WeakIdentityMap;
import httpmut.hooks.Call;
import httpmut.rewriting.Rewriter;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpHeaders;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import javax.net.ssl.SSLSession;

/** The tap on {@code java.net.http}: on the JDK's client, and on those that tests write in its place. */
public final class JdkTap {
    private static final String REQUEST_AND_HANDLER = "(Ljava/net/http/HttpRequest;Ljava/net/http/HttpResponse$BodyHandler;";
    /** The responses that have been through the tap, which a client that wraps another only passes on. */
    private static final WeakIdentityMap<Boolean> TAPPED = new WeakIdentityMap<>();

    private JdkTap() {}

    static void install() {
        // All the ways to send end in this one.
        String send = "sendAsync" + REQUEST_AND_HANDLER + "Ljava/net/http/HttpResponse$PushPromiseHandler;Ljava/util/concurrent/Executor;)";
        Rewriter.around("jdk/internal/net/http/HttpClientImpl", send, call -> Real.wrapHandler(call), call -> Real.wrapResult(call));
        Rewriter.onReturn("extends java/net/http/HttpClient", "send" + REQUEST_AND_HANDLER + " sendAsync" + REQUEST_AND_HANDLER, call -> Fake.tap(call));
    }

    /** A mocking library counts the calls of its mocks, and may answer each in another way. So the agent makes none. */
    public static boolean isMock(Object object) {
        return object.getClass().getName().matches(".*(\\$MockitoMock|\\$Subclass|\\$\\$|\\$Proxy).*");
    }

    /** The JDK's client gives the body to a handler, before which the tap puts its own. */
    private static final class Real {
        @SuppressWarnings("unchecked")
        static void wrapHandler(Call call) {
            HttpRequest request = (HttpRequest) call.arguments[0];
            Askers.asked(request.method(), request.uri(), Askers.directCaller(), null);
            HttpResponse.BodyHandler<Object> handler = (HttpResponse.BodyHandler<Object>) call.arguments[1];
            AtomicReference<Exchange> begun = new AtomicReference<>();
            call.kept = begun;
            call.arguments[1] = handler == null ? null : (HttpResponse.BodyHandler<Object>) info -> {
                Exchange exchange = Changed.begin(request, info.statusCode(), info.headers());
                begun.set(exchange);
                HttpResponse.BodySubscriber<Object> own = handler.apply(exchange.isHeadChanged ? new Changed(exchange, info.version()) : info);
                return exchange.wantsBody() ? new TappedSubscriber(exchange, own) : own;
            };
        }

        @SuppressWarnings("unchecked")
        static void wrapResult(Call call) {
            if (call.error == null) {
                call.result = ((CompletableFuture<HttpResponse<Object>>) call.result).thenApply(response -> {
                    Exchange exchange = ((AtomicReference<Exchange>) call.kept).get();
                    boolean isChanged = exchange != null && exchange.isHeadChanged;
                    HttpResponse<Object> given = isChanged ? new Changed(exchange, response, response.body()) : response;
                    TAPPED.put(given, true);
                    return given;
                });
            }
        }
    }

    /** A test's client may ignore the handler, so the tap takes its finished response. */
    private static final class Fake {
        @SuppressWarnings("unchecked")
        static void tap(Call call) {
            HttpRequest request = (HttpRequest) call.arguments[0];
            if (call.receiver.getClass().getName().startsWith("jdk.") || isMock(call.receiver) || request == null) {
                return;
            }
            call.result = call.result instanceof CompletableFuture
                ? ((CompletableFuture<HttpResponse<Object>>) call.result).thenApply(response -> tapped(request, response))
                : tapped(request, (HttpResponse<Object>) call.result);
        }

        private static HttpResponse<Object> tapped(HttpRequest request, HttpResponse<Object> response) {
            if (response == null || TAPPED.get(response) != null || isMock(response)) {
                return response;
            }
            Exchange exchange;
            Object body;
            try {
                body = response.body();
                exchange = Changed.begin(request, response.statusCode(), response.headers());
            } catch (RuntimeException incomplete) {
                return response;
            }
            Object given = body;
            if (exchange.wantsBody() && body instanceof InputStream) {
                given = new TappedStream(exchange, (InputStream) body);
            } else if (exchange.wantsBody() && body instanceof byte[]) {
                given = exchange.body((byte[]) body);
            } else if (exchange.wantsBody() && body instanceof String) {
                given = new String(exchange.body(((String) body).getBytes(UTF_8)), UTF_8);
            }
            if (!exchange.isHeadChanged && Objects.deepEquals(given, body)) {
                return response;
            }
            HttpResponse<Object> changed = new Changed(exchange, response, given);
            TAPPED.put(changed, true);
            return changed;
        }
    }

    /** A response, or its head, with the driver's changes. */
    private static final class Changed implements HttpResponse<Object>, HttpResponse.ResponseInfo {
        private final Exchange exchange;
        private HttpClient.Version version;
        private HttpResponse<Object> original;
        private Object body;

        Changed(Exchange exchange, HttpClient.Version version) {
            this.exchange = exchange;
            this.version = version;
        }

        Changed(Exchange exchange, HttpResponse<Object> original, Object body) {
            this.exchange = exchange;
            this.original = original;
            this.body = body;
        }

        static Exchange begin(HttpRequest request, int status, HttpHeaders headers) {
            return new Exchange(request.method(), request.uri(), pairs(request.headers()), "", status, pairs(headers));
        }

        private static List<List<String>> pairs(HttpHeaders headers) {
            List<List<String>> pairs = new ArrayList<>();
            if (headers != null) {
                headers.map().forEach((name, values) -> values.forEach(value -> pairs.add(List.of(name, value))));
            }
            pairs.removeIf(header -> header.get(0).startsWith(":"));
            return pairs;
        }

        @Override
        public int statusCode() {
            return exchange.status;
        }

        @Override
        public HttpHeaders headers() {
            Map<String, List<String>> byName = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
            exchange.headers.forEach(header -> byName.computeIfAbsent(header.get(0), name -> new ArrayList<>()).add(header.get(1)));
            return HttpHeaders.of(byName, (name, value) -> true);
        }

        @Override
        public Object body() {
            return body;
        }

        @Override
        public HttpClient.Version version() {
            return original == null ? version : original.version();
        }

        @Override
        public HttpRequest request() {
            return original.request();
        }

        @Override
        public Optional<HttpResponse<Object>> previousResponse() {
            return original.previousResponse();
        }

        @Override
        public Optional<SSLSession> sslSession() {
            return original.sslSession();
        }

        @Override
        public URI uri() {
            return original.uri();
        }
    }
}
