package httpmut.taps;

import static httpmut.Reflect.call;
import static java.nio.charset.StandardCharsets.UTF_8;

import httpmut.Reflect;
import httpmut.code.Line;
import httpmut.rewriting.Rewriter;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.Map;

/** The tap on Spring's MockMvc. It changes the finished response in place, where every kind of assertion looks. */
final class MockMvcTap {
    private MockMvcTap() {}

    static void install() {
        // This runs what the builder's alwaysExpect and alwaysDo were given, which is the first look at a result.
        Rewriter.before("org/springframework/test/web/servlet/MockMvc", "applyDefaultResultActions(",
            call -> tap(call(call.arguments[0], "getRequest"), call(call.arguments[0], "getResponse")));
    }

    private static void tap(Object request, Object response) throws IllegalAccessException {
        Line line = Askers.testsOwnLine();
        // An asynchronous handler's response comes by again, when the test dispatches its result.
        if (line == null || Reflect.<Boolean>call(request, "isAsyncStarted")) {
            return;
        }
        String method = call(request, "getMethod");
        String query = call(request, "getQueryString");
        String url = Reflect.<Object>call(request, "getRequestURL") + (query == null ? "" : "?" + query);
        byte[] sent = call(request, "getContentAsByteArray");
        Askers.asked(method, url, line, "application");

        List<List<String>> headers = headersOf(response);
        Exchange exchange = new Exchange(method, url, headersOf(request), sent == null ? "" : new String(sent, UTF_8),
            Reflect.<Integer>call(response, "getStatus"), headers);
        if (exchange.wantsBody()) {
            ByteArrayOutputStream content = Reflect.get(response, "content");
            byte[] body = exchange.body(content.toByteArray());
            content.reset();
            content.writeBytes(body);
        }
        if (exchange.isHeadChanged) {
            changeHead(response, headers, exchange);
        }
    }

    /** The response is committed, so that it would ignore {@code setStatus}. */
    private static void changeHead(Object response, List<List<String>> before, Exchange exchange) throws IllegalAccessException {
        Reflect.set(response, "status", exchange.status);
        for (List<String> header : without(before, exchange.headers)) {
            Reflect.<Map<String, ?>>get(response, "headers").remove(header.get(0));
            if (header.get(0).equalsIgnoreCase("content-type")) {
                Reflect.set(response, "contentType", null);
            }
        }
        without(exchange.headers, before).forEach(header -> call(response, "setHeader", header.get(0), header.get(1)));
    }

    private static List<List<String>> without(List<List<String>> headers, List<List<String>> others) {
        List<List<String>> rest = new ArrayList<>(headers);
        rest.removeAll(others);
        return rest;
    }

    private static List<List<String>> headersOf(Object message) {
        List<List<String>> pairs = new ArrayList<>();
        for (String name : strings(call(message, "getHeaderNames"))) {
            strings(call(message, "getHeaders", name)).forEach(value -> pairs.add(List.of(name, value)));
        }
        return pairs;
    }

    /** A request gives enumerations where a response gives collections. */
    @SuppressWarnings("unchecked")
    private static Iterable<String> strings(Object all) {
        return all instanceof Enumeration ? Collections.list((Enumeration<String>) all) : (Iterable<String>) all;
    }
}
