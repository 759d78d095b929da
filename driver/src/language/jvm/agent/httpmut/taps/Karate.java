package httpmut.taps;

import static httpmut.Reflect.call;
import static httpmut.Reflect.get;

import httpmut.code.Source;
import httpmut.hooks.Call;
import httpmut.rewriting.Rewriter;
import java.io.File;
import java.io.IOException;
import java.util.stream.Stream;

/** Notes the step of a feature file that makes each of Karate's requests. The socket tap sees the responses. */
final class Karate {
    private Karate() {}

    static void install() {
        Rewriter.before("com/intuit/karate/http/ApacheHttpClient", "invoke(", Karate::noteStep);
    }

    private static void noteStep(Call call) throws IOException {
        if (!Askers.areWanted()) {
            return;
        }
        Object scenario = get(get(call.receiver, "engine"), "runtime");
        while (callerOf(scenario) != null) {
            scenario = callerOf(scenario);
        }
        // No step is running while karate-config.js signs in.
        Object step = get(scenario, "currentStep");
        String file = step == null ? null : sourceOf(call(call(step, "getFeature"), "getResource"));
        int line = step == null ? 0 : call(step, "getLine");
        Askers.asked(call(call.arguments[0], "getMethod"), call(call.arguments[0], "getUrl"), file, line, null);
    }

    private static Object callerOf(Object scenario) {
        return get(get(scenario, "caller"), "parentRuntime");
    }

    /** A feature on the class path is a copy that the build has made. Null if its source is not found. */
    private static String sourceOf(Object resource) throws IOException {
        String path = call(resource, "getRelativePath");
        File file = Stream.of("src/test/java", "src/test/resources", "src/test/kotlin", ".").map(folder -> new File(folder, path))
            .filter(File::isFile).findFirst().orElse(null);
        return file == null ? null : Source.pathOf(file);
    }
}
