package httpmut.tracer;

import static httpmut.Reflect.call;

import httpmut.Json;
import httpmut.Reflect;
import httpmut.code.Callers;
import httpmut.code.Line;
import httpmut.code.WeakIdentityMap;
import httpmut.hooks.Call;
import httpmut.hooks.Hooks;
import httpmut.plugin.Notes;
import httpmut.rewriting.Rewriter;
import httpmut.taps.JdkTap;
import httpmut.taps.OkHttpTap;
import java.math.BigDecimal;
import java.net.HttpURLConnection;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Notes which lines ask an HTTP library for a response, and which read its status, headers and raw body. */
final class Heads {
    /** These methods of a library read for their caller. Any other reads for itself, as when it follows a redirect. */
    private static final Set<String> ACCESSORS = Set.of("code", "isSuccessful", "header", "header$default", "headers", "sendAsync");
    /** The method, the URL and the status of the response that each body and each set of headers belongs to. */
    private static final WeakIdentityMap<Object[]> HEADS = new WeakIdentityMap<>();
    /** The headers whose names have been listed. A loop over all of them reads none. */
    private static final WeakIdentityMap<Boolean> LISTED = new WeakIdentityMap<>();
    /** By the library's object for the call. */
    private static final WeakIdentityMap<Request> REQUESTS = new WeakIdentityMap<>();
    private static final Map<String, Line> LAST_REQUESTERS = new ConcurrentHashMap<>();
    /** The responses whose status is one use for the whole client, each with its test. */
    private static final Set<List<Object>> UNWATCHED = ConcurrentHashMap.newKeySet();

    /** Who is asking for a response. */
    private static final class Request {
        final String test = Notes.runningTest();
        final List<Object> lines = new ArrayList<>();
        Integer testLine;
        /** A library between the client and its HTTP library reads the status for it, where no line shows that. */
        boolean isStatusWatched = caller() != null;

        Request() {
            for (Line line : Callers.all()) {
                if (line.source.isTest()) {
                    testLine = line.number;
                    break;
                } else if (lines.isEmpty() && test != null) {
                    LAST_REQUESTERS.put(test, line);
                }
                lines.add(line.toJson());
            }
        }

        void answered(Object[] head) {
            if (!isStatusWatched) {
                UNWATCHED.add(Arrays.asList(test, Arrays.asList(head)));
            }
            Tracer.note("requested", Json.object("test", test, "lines", lines, "test_line", testLine, "is_status_watched", isStatusWatched), head);
        }
    }

    private Heads() {}

    static void install() {
        watchOkHttp();
        watchJdk();
        watchOthers();
    }

    /** The client's line that has made the latest request in {@code test}, or null. */
    static Line requesterIn(String test) {
        return test == null ? null : LAST_REQUESTERS.get(test);
    }

    private static Line caller() {
        return Callers.direct(frame -> ACCESSORS.contains(Callers.methodOf(frame)));
    }

    private static Object[] head(String method, Object url, int status) {
        return new Object[] {"method", method, "url", url.toString(), "status", status};
    }

    private static void watchOkHttp() {
        Rewriter.before("okhttp3/*RealCall", "execute( enqueue(", call -> REQUESTS.put(call.receiver, new Request()));
        // The client's own interceptors may turn the response into an error, so it is noted as the tap has it.
        Rewriter.onReturn(OkHttpTap.CHAIN, OkHttpTap.PROCEED, call -> {
            Object own = call(call.receiver, "call");
            Request request = REQUESTS.get(own);
            if (request != null && OkHttpTap.isAboveNetwork(call.receiver)) {
                REQUESTS.put(own, null);
                request.answered(ofOkHttp(call.result));
            }
        });
        String response = "okhttp3/Response";
        Rewriter.onReturn(response, "code( isSuccessful(", call -> readStatus(call, () -> ofOkHttp(call.receiver)));
        Rewriter.onReturn(response, "headers() body(", call -> HEADS.put(call.result, ofOkHttp(call.receiver)));
        Rewriter.before(response, "header( headers(Ljava", call -> HEADS.put(call(call.receiver, "headers"), ofOkHttp(call.receiver)));
        Rewriter.onReturn("okhttp3/Headers", "get(Ljava values(Ljava", Heads::readHeader);
        Rewriter.onReturn("okhttp3/Headers", "toMultimap(", Heads::rememberMap);
        Rewriter.onReturn("okhttp3/Headers", "names(", call -> LISTED.put(call.receiver, true));
        Rewriter.onReturn("okhttp3/ResponseBody", "string( bytes( byteStream( charStream(", call -> readRaw(HEADS.get(call.receiver)));
    }

    private static Object[] ofOkHttp(Object response) {
        Object request = call(response, "request");
        return head(call(request, "method"), call(request, "url"), Reflect.<Integer>call(response, "code"));
    }

    private static void watchJdk() {
        Rewriter.around("extends java/net/http/HttpClient", "send( sendAsync(", call -> Jdk.send(call), call -> Jdk.sent(call));
        String response = "jdk/internal/net/http/HttpResponseImpl";
        Rewriter.onReturn(response, "statusCode(", call -> readStatus(call, () -> Jdk.headOf(call.receiver)));
        Rewriter.onReturn(response, "headers(", call -> HEADS.put(call.result, Jdk.headOf(call.receiver)));
        Rewriter.onReturn(response, "body(", call -> {
            if (call.result instanceof String || call.result instanceof byte[] || call.result instanceof java.io.InputStream) {
                readRaw(Jdk.headOf(call.receiver));
            }
        });
        Rewriter.onReturn("java/net/http/HttpHeaders", "firstValue allValues(", Heads::readHeader);
        Rewriter.onReturn("java/net/http/HttpHeaders", "map(", Heads::rememberMap);
    }

    /** Of these libraries, only the requests are seen. */
    private static void watchOthers() {
        Rewriter.Action begin = call -> {
            call.kept = new Request();
            ((Request) call.kept).isStatusWatched = false;
        };
        Rewriter.around("sun/net/www/protocol/http/HttpURLConnection", "getInputStream(", begin, call -> {
            HttpURLConnection connection = (HttpURLConnection) call.receiver;
            // Each look at the response comes by here.
            if (REQUESTS.get(connection) == null) {
                REQUESTS.put(connection, (Request) call.kept);
                ((Request) call.kept).answered(head(connection.getRequestMethod(), connection.getURL(), connection.getResponseCode()));
            }
        });
        Rewriter.around("org/apache/h*/InternalHttpClient", "doExecute(", begin, call -> {
            Object request = call.arguments[1];
            if (call.error == null && Reflect.hasMethod(call.result, "getStatusLine")) {
                Object line = call(request, "getRequestLine");
                int status = call(call(call.result, "getStatusLine"), "getStatusCode");
                ((Request) call.kept).answered(head(call(line, "getMethod"), call(line, "getUri"), status));
            } else if (call.error == null) {
                ((Request) call.kept).answered(head(call(request, "getMethod"), call(request, "getUri"), Reflect.<Integer>call(call.result, "getCode")));
            }
        });
    }

    /** This class is loaded only once the tests use the module {@code java.net.http}. */
    private static final class Jdk {
        static void send(Call call) {
            String client = call.receiver.getClass().getName();
            // The facade passes each request on to the other one.
            if (!client.endsWith(".HttpClientImpl") && !JdkTap.isMock(call.receiver) && call.arguments[1] != null) {
                Request request = new Request();
                // A handler of the client's own is told the status, and a test's own response has no hooks.
                request.isStatusWatched &= client.startsWith("jdk.") && call.arguments[1].getClass().getName().matches("(java|jdk)\\..*");
                call.kept = request;
            }
        }

        static void sent(Call call) {
            HttpRequest asked = (HttpRequest) call.arguments[0];
            Consumer<Object> note = response -> Hooks.unhooked(() -> {
                if (response != null && !JdkTap.isMock(response)) {
                    ((Request) call.kept).answered(head(asked.method(), asked.uri(), ((HttpResponse<?>) response).statusCode()));
                }
                return null;
            });
            if (call.kept != null && call.result instanceof CompletableFuture) {
                ((CompletableFuture<?>) call.result).thenAccept(note);
            } else if (call.kept != null) {
                note.accept(call.result);
            }
        }

        static Object[] headOf(Object response) {
            HttpResponse<?> own = (HttpResponse<?>) response;
            return head(own.request().method(), own.uri(), own.statusCode());
        }
    }

    private static void readStatus(Call call, Supplier<Object[]> ofResponse) {
        Line line = caller();
        if (line == null) {
            return;
        }
        Object[] head = ofResponse.get();
        if (!line.source.isTest() && UNWATCHED.contains(Arrays.asList(Notes.runningTest(), Arrays.asList(head)))) {
            return;
        }
        Tracer.note("head", with(Tracer.reader(line, Notes.runningTest()), "required", null), head);
        Object handed = Handing.to(line, "status", null, new BigDecimal((Integer) head[head.length - 1]));
        if (handed instanceof Number) {
            int status = ((Number) handed).intValue();
            call.result = call.result instanceof Boolean ? (Object) (status / 100 == 2) : (Object) status;
        }
    }

    /** The call gives the headers as a map, whose keys ignore case. */
    private static void rememberMap(Call call) {
        HEADS.put(call.result, HEADS.get(call.receiver));
        LISTED.put(call.result, true);
    }

    /** The call takes a header by its name, if its receiver has a response's headers. */
    @SuppressWarnings("unchecked")
    static void readHeader(Call call) {
        Object[] head = HEADS.get(call.receiver);
        boolean isOfMap = call.receiver instanceof Map;
        if (head == null || !isOfMap && caller() == null) {
            return;
        }
        Line line = Callers.naming((String) call.arguments[0]);
        if (LISTED.get(call.receiver) != null && !Callers.names(line, (String) call.arguments[0])) {
            return;
        }
        String name = ((String) call.arguments[0]).toLowerCase(Locale.ROOT);
        List<String> values = isOfMap
            ? ((Map<String, List<String>>) call.receiver).getOrDefault(name, List.of())
            : call(call.receiver, Reflect.isA(call.receiver, ".HttpHeaders") ? "allValues" : "values", name);
        Tracer.note("head", with(Tracer.reader(line, Notes.runningTest()), values.isEmpty() ? "missing" : "optional", name), head);
        Object handed = values.isEmpty() ? Handing.UNCHANGED : Handing.to(line, "header", name, values.get(0));
        if (handed != Handing.UNCHANGED) {
            Optional<String> given = Optional.ofNullable(handed instanceof String ? (String) handed : null);
            if (call.result instanceof OptionalLong) {
                call.result = given.map(Long::parseLong).map(OptionalLong::of).orElse(OptionalLong.empty());
            } else {
                call.result = call.result instanceof Optional ? given : call.result instanceof List ? given.map(List::of).orElse(List.of()) : given.orElse(null);
            }
        }
    }

    private static void readRaw(Object[] head) {
        Line line = head == null ? null : Callers.direct(frame -> false);
        if (line != null) {
            Tracer.note("raw", Tracer.reader(line, Notes.runningTest()), head);
        }
    }

    private static Map<String, Object> with(Map<String, Object> reader, String how, String key) {
        reader.putAll(Json.object("how", how, "key", key));
        return reader;
    }
}
