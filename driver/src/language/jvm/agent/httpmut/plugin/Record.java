package httpmut.plugin;

import static java.nio.charset.StandardCharsets.UTF_8;

import httpmut.Agent;
import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.CodeSource;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/**
 * Records how a build tool has started this JVM, as the command that runs the same tests with {@link Main}. Its last
 * three arguments are the class path, the framework, and the file that lists the tests.
 */
final class Record {
    /** The JVM or the build tool sets these properties. */
    private static final String BUILT_IN = "(java|jdk|sun|os|line|path|native|surefire|org\\.gradle|stdin|stdout|stderr)\\..*|file\\.separator|user\\.dir";
    /** All that these options name is on the class path of the recorded command. */
    private static final String OF_MODULES = "(--module-path|--patch-module|--add-modules|--add-reads|-D).*|--add-(opens|exports)=(?!java\\.|jdk\\.).*";

    /** It exists only during the first run. */
    static File folder;

    private static boolean hasBegun;
    private static File tests;

    private Record() {}

    /** A framework calls this as it starts, when the build tool has set its properties and no test has. */
    static synchronized void begin(Class<? extends Framework> framework) throws IOException, URISyntaxException {
        if (hasBegun || !folder.isDirectory()) {
            hasBegun = true;
            return;
        }
        hasBegun = true;
        List<String> start = new ArrayList<>(Arrays.asList(System.getProperty("user.dir"), System.getProperty("java.home") + "/bin/java"));
        // Surefire turns assertions on once its JVM has started.
        start.add("-ea");
        for (String option : ManagementFactory.getRuntimeMXBean().getInputArguments()) {
            if (!option.matches(OF_MODULES) || option.matches("-D(java|jdk|sun)\\.(?!module|class\\.path|security\\.manager=worker).*")) {
                start.add(option);
            }
        }
        for (String name : new TreeSet<>(System.getProperties().stringPropertyNames())) {
            if (!name.matches(BUILT_IN) || name.startsWith("java.util.")) {
                start.add("-D" + name + "=" + System.getProperty(name));
            }
        }
        start.add(classPath());
        start.add(framework.getName());
        // The JVMs that share out the tests of one module have one list.
        tests = new File(folder.getParentFile(), "tests." + Integer.toHexString(start.hashCode()));
        start.add(tests.getPath());

        List<String> environment = new ArrayList<>();
        System.getenv().forEach((name, value) -> environment.add(name + "=" + value));
        Path own = Files.createTempDirectory(folder.toPath(), "jvm.");
        Files.write(own.resolve("start"), (String.join("\0", start) + "\0").getBytes(UTF_8));
        Files.write(own.resolve("environment"), (String.join("\0", environment) + "\0").getBytes(UTF_8));
    }

    static synchronized void addTest(String name, boolean isSkipped) {
        if (tests != null && (!isSkipped || name.contains("::"))) {
            Notes.append(isSkipped ? skippedBeside(tests) : tests, name);
        }
    }

    /** The file of the tests that were skipped. They are asked for too, so that none seems to have been deleted. */
    static File skippedBeside(File list) {
        return new File(list + ".skipped");
    }

    private static String classPath() throws URISyntaxException {
        Set<String> entries = new LinkedHashSet<>();
        String own = System.getProperty("surefire.test.class.path", System.getProperty("java.class.path"));
        String patches = "";
        for (String option : ManagementFactory.getRuntimeMXBean().getInputArguments()) {
            patches += option.startsWith("--patch-module=") ? ":" + option.substring(option.lastIndexOf('=') + 1) : "";
        }
        entries.addAll(Arrays.asList((patches + ":" + own + ":" + System.getProperty("jdk.module.path", "")).split(":")));
        // Surefire adds the launcher and the engines, and keeps them off the tests' own class path.
        Set<String> added = new TreeSet<>();
        for (Class<?> loaded : Agent.instrumentation.getAllLoadedClasses()) {
            CodeSource source = loaded.getName().startsWith("org.junit.") ? loaded.getProtectionDomain().getCodeSource() : null;
            if (source != null && source.getLocation() != null && source.getLocation().getProtocol().equals("file")) {
                added.add(new File(source.getLocation().toURI()).getPath());
            }
        }
        entries.addAll(added);
        entries.remove("");
        return String.join(":", entries);
    }
}
