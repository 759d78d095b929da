package httpmut.taps;

import static httpmut.Reflect.call;

import httpmut.rewriting.Rewriter;

/** Notes the requests that tests make with REST Assured. The socket tap sees the responses. */
final class RestAssured {
    private RestAssured() {}

    static void install() {
        // This filter comes last, so the test's own filters have had their say.
        Rewriter.before("io/restassured/internal/filter/SendRequestFilter", "filter(", call -> {
            if (Askers.areWanted()) {
                Askers.asked(call(call.arguments[0], "getMethod"), call(call.arguments[0], "getURI"), Askers.testsOwnLine(), null);
            }
        });
    }
}
