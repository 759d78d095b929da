package httpmut.taps;

import static httpmut.Reflect.call;

import httpmut.rewriting.Rewriter;

/** Notes the route that Spring MVC picks for each request, in a real server or under MockMvc. */
final class SpringRoutes {
    private static final String ATTRIBUTES = "org.springframework.web.servlet.HandlerMapping.";

    private SpringRoutes() {}

    static void install() {
        Rewriter.onReturn("org/springframework/web/servlet/DispatcherServlet", "getHandler(", call -> {
            if (call.result != null && Askers.areWanted()) {
                note(call.arguments[0]);
            }
        });
    }

    private static void note(Object request) {
        String pattern = call(request, "getAttribute", ATTRIBUTES + "bestMatchingPattern");
        String within = call(request, "getAttribute", ATTRIBUTES + "pathWithinHandlerMapping");
        // The handler of static files takes every path that no controller has.
        if (pattern == null || pattern.endsWith("**")) {
            return;
        }
        String path = call(request, "getRequestURI");
        String prefix = within != null && path.endsWith(within) ? path.substring(0, path.length() - within.length()) : call(request, "getContextPath");
        Askers.routed(call(request, "getMethod"), path, prefix + pattern);
    }
}
