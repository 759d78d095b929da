package httpmut.plugin;

import java.io.File;

/** The part of the agent that follows the tests, both in a build tool's JVM and in the one that {@link Main} runs. */
public final class Plugin {
    /** The main classes and jars of these JVMs. Any other was started by a test, or runs none. */
    private static final String[] RUNNERS = {"surefire", "classworlds", "maven", "GradleWorkerMain", "httpmut.plugin.Main"};

    private Plugin() {}

    public static void install(File hookFolder) {
        String main = System.getProperty("sun.java.command", "").split(" -", 2)[0];
        for (String runner : RUNNERS) {
            if (main.contains(runner)) {
                Record.folder = new File(hookFolder, "records");
                JUnitPlatform.install();
                Failures.install();
                JUnit4.install();
                TestNg.install();
                return;
            }
        }
    }
}
