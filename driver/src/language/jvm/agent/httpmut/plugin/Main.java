package httpmut.plugin;

import static java.nio.charset.StandardCharsets.UTF_8;

import httpmut.Agent;
import httpmut.Json;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Enumeration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Properties;
import java.util.Set;
import java.util.TimeZone;

/** Runs the requested tests without a build tool, once or step after step. */
public final class Main {
    private static final File REQUEST = Agent.besideLog("tests.json");

    private Main() {}

    /** The arguments are the class of the framework, and a file with the tests that run if there is no request. */
    public static void main(String[] args) throws Exception {
        Framework framework = (Framework) Class.forName(args[0]).getDeclaredConstructor().newInstance();
        Latches.install();
        try {
            if (System.getenv("HTTPMUT_STEPS") != null) {
                takeSteps(framework);
            } else if (REQUEST.exists()) {
                run(framework, requestedTests());
            } else {
                Set<String> tests = new LinkedHashSet<>(Files.readAllLines(Paths.get(args[1])));
                Set<String> all = new LinkedHashSet<>(tests);
                File skipped = Record.skippedBeside(new File(args[1]));
                if (skipped.exists()) {
                    all.addAll(Files.readAllLines(skipped.toPath()));
                }
                run(framework, all);
                // If a test was not found, what only it reads would seem to be read by none.
                Notes.anyFailed |= !Notes.FINISHED.containsAll(tests);
            }
        } catch (Exception | LinkageError error) {
            // A thread of the tests could keep the JVM alive.
            error.printStackTrace();
            Notes.anyFailed = true;
        }
        System.exit(Notes.anyFailed ? 1 : 0);
    }

    @SuppressWarnings("unchecked")
    private static Set<String> requestedTests() throws IOException {
        Set<String> tests = new LinkedHashSet<>();
        ((List<List<String>>) Json.read(REQUEST).get("lists")).forEach(tests::addAll);
        return tests;
    }

    private static void run(Framework framework, Set<String> tests) throws Exception {
        Set<Class<?>> classes = new LinkedHashSet<>();
        for (String test : tests) {
            classes.add(Class.forName(test.split("::")[0], false, Thread.currentThread().getContextClassLoader()));
        }
        framework.run(new ArrayList<>(classes), tests);
    }

    /** The user's classes are those in the folders on the class path. Libraries are in jars, and stay loaded. */
    private static void takeSteps(Framework framework) throws Exception {
        List<URL> folders = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(":")) {
            if (new File(entry).isDirectory()) {
                folders.add(new File(entry).toURI().toURL());
            }
        }
        Locale locale = Locale.getDefault();
        TimeZone zone = TimeZone.getDefault();
        Properties properties = System.getProperties();
        try (InputStream steps = new FileInputStream(System.getenv("HTTPMUT_STEPS"));
                OutputStream replies = new FileOutputStream(System.getenv("HTTPMUT_REPLIES"))) {
            replies.write((Notes.process() + "\n").getBytes(UTF_8));
            while (steps.read() >= 0) {
                Notes.anyFailed = false;
                Locale.setDefault(locale);
                TimeZone.setDefault(zone);
                System.setProperties((Properties) properties.clone());
                Thread.currentThread().setContextClassLoader(new OwnClassesFirst(folders));
                run(framework, requestedTests());
                Notes.write("done", Json.object());
                replies.write((Notes.anyFailed ? "1\n" : "0\n").getBytes(UTF_8));
            }
        }
    }

    /** Loads the classes in its folders anew, so that their static fields start empty. */
    private static final class OwnClassesFirst extends URLClassLoader {
        OwnClassesFirst(List<URL> folders) {
            super(folders.toArray(new URL[0]), Main.class.getClassLoader());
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
}
