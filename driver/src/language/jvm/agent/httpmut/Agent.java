package httpmut;

import httpmut.plugin.Plugin;
import httpmut.rewriting.Rewriter;
import java.io.File;
import java.lang.instrument.Instrumentation;
import java.util.HashSet;
import java.util.Set;

/** httpmut's agent for the JVM. `docs/agent.md` describes what it tells the driver. */
public final class Agent {
    public static final String LOG = System.getenv("HTTPMUT_LOG");
    public static Instrumentation instrumentation;

    private static final Set<String> STARTED_PARTS = new HashSet<>();

    private Agent() {}

    /** The JVM calls this for each part that it is to load. The {@code option} is {@code PART=FOLDER}. */
    public static void premain(String option, Instrumentation given) {
        String part = option.substring(0, option.indexOf('='));
        File folder = new File(option.substring(part.length() + 1));
        if (LOG == null || !STARTED_PARTS.add(part)) {
            return;
        }
        if (instrumentation == null) {
            instrumentation = given;
            given.addTransformer(new Rewriter());
        }
        if (part.equals("plugin")) {
            Plugin.install(folder);
        } else if (!System.getProperty("java.specification.version").matches("1\\..*|9|10")) {
            installModern(part.equals("taps") ? "httpmut.taps.Taps" : "httpmut.tracer.Tracer", folder);
        }
    }

    /** These parts need Java 11, and so are missing from an agent that an older JDK has compiled. */
    private static void installModern(String part, File folder) {
        try {
            Class.forName(part).getMethod("install", File.class).invoke(null, folder);
        } catch (ReflectiveOperationException missing) {
            return;
        }
    }

    /** A file in the folder of the execution's log. */
    public static File besideLog(String name) {
        return new File(new File(LOG).getParentFile(), name);
    }
}
