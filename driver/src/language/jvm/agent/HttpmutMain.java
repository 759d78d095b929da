// httpmut's plugin for the JVM. It runs the requested tests, once or step after step.
// `docs/agent.md` describes its requests.

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Enumeration;
import java.util.List;
import java.util.Locale;
import java.util.Properties;
import java.util.Set;
import java.util.TimeZone;
import java.util.TreeSet;

public final class HttpmutMain {
    /** Runs tests with one test framework. */
    interface Framework {
        /** Runs those tests of the classes that are among {@code tests}, which are named {@code class::method}. */
        void run(List<Class<?>> classes, Set<String> tests) throws Exception;
    }

    private static final Path REQUEST = Paths.get(HttpmutNotes.LOG).resolveSibling("tests.json");

    /** Whether the tests are given by their own names, and not by those in a build tool's report. */
    static boolean hasRequest;

    private HttpmutMain() {}

    /**
     * The arguments are the class of the framework, and a folder with the files {@code classes}, {@code tests} and
     * {@code passed}. Those list what the build tool ran, which is what runs if there is no request.
     */
    public static void main(String[] args) throws Exception {
        Framework framework = (Framework) Class.forName(args[0]).getConstructor().newInstance();
        if (System.getenv("HTTPMUT_STEPS") != null) {
            takeSteps(framework, new File(args[1]));
        } else if (Files.exists(REQUEST)) {
            runRequest(framework);
        } else {
            Set<String> tests = new TreeSet<>(Files.readAllLines(Paths.get(args[1], "tests")));
            framework.run(load(Files.readAllLines(Paths.get(args[1], "classes"))), tests);
            // If a test was not found, what only it reads would seem to be read by none.
            HttpmutNotes.anyFailed |= !HttpmutNotes.NAMES.containsAll(Files.readAllLines(Paths.get(args[1], "passed")));
        }
        System.exit(HttpmutNotes.anyFailed ? 1 : 0);
    }

    private static void runRequest(Framework framework) throws Exception {
        hasRequest = true;
        Set<String> tests = testsOfStep(Files.readAllLines(REQUEST).get(0));
        Set<String> classes = new TreeSet<>();
        for (String test : tests) {
            classes.add(test.split("::")[0]);
        }
        framework.run(load(classes), tests);
    }

    private static List<Class<?>> load(Iterable<String> names) throws ClassNotFoundException {
        List<Class<?>> classes = new ArrayList<>();
        for (String name : names) {
            classes.add(Class.forName(name, false, Thread.currentThread().getContextClassLoader()));
        }
        return classes;
    }

    /** The user's classes are those in the folders on the class path. Libraries are in jars, and stay loaded. */
    private static void takeSteps(Framework framework, File ownFolder) throws Exception {
        List<URL> folders = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(":")) {
            if (new File(entry).isDirectory() && !new File(entry).equals(ownFolder)) {
                folders.add(new File(entry).toURI().toURL());
            }
        }
        Locale locale = Locale.getDefault();
        TimeZone zone = TimeZone.getDefault();
        Properties properties = System.getProperties();
        try (InputStream steps = new FileInputStream(System.getenv("HTTPMUT_STEPS"));
                OutputStream replies = new FileOutputStream(System.getenv("HTTPMUT_REPLIES"))) {
            replies.write((new File("/proc/self").getCanonicalFile().getName() + "\n").getBytes(UTF_8));
            while (steps.read() >= 0) {
                HttpmutNotes.anyFailed = false;
                Locale.setDefault(locale);
                TimeZone.setDefault(zone);
                System.setProperties((Properties) properties.clone());
                Thread.currentThread().setContextClassLoader(new OwnClassesFirst(folders));
                runRequest(framework);
                HttpmutNotes.note("done", "");
                replies.write((HttpmutNotes.anyFailed ? "1\n" : "0\n").getBytes(UTF_8));
            }
        }
    }

    /** Loads the classes in its folders anew, so that their static fields start empty. */
    private static final class OwnClassesFirst extends URLClassLoader {
        OwnClassesFirst(List<URL> folders) {
            super(folders.toArray(new URL[0]), HttpmutMain.class.getClassLoader());
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            synchronized (getClassLoadingLock(name)) {
                Class<?> loaded = findLoadedClass(name);
                if (loaded == null && findResource(name.replace('.', '/').concat(".class")) != null) {
                    loaded = findClass(name);
                }
                return loaded == null ? super.loadClass(name, resolve) : loaded;
            }
        }

        /** The parent has the same folders, so each resource would otherwise be found twice. */
        @Override
        public Enumeration<URL> getResources(String name) throws IOException {
            return getParent().getResources(name);
        }
    }

    /**
     * Gives all the strings after the key {@code lists}, which is a step's last. The JDK has no JSON parser. The
     * names came from {@link HttpmutNotes}, so they have no escapes but those of quotes and backslashes.
     */
    private static Set<String> testsOfStep(String step) {
        String key = "\"lists\":";
        Set<String> tests = new TreeSet<>();
        StringBuilder name = null;
        for (int at = step.indexOf(key) + key.length(); at < step.length(); at++) {
            char letter = step.charAt(at);
            if (name == null) {
                name = letter == '"' ? new StringBuilder() : null;
            } else if (letter == '"') {
                tests.add(name.toString());
                name = null;
            } else {
                name.append(letter == '\\' ? step.charAt(++at) : letter);
            }
        }
        return tests;
    }

    /** A framework adds the arguments of a parameterised test to its method's name. */
    static String testName(String className, String method) {
        return className + "::" + method.split("[(\\[]", -1)[0];
    }
}
