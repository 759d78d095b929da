package httpmut.plugin;

import static java.nio.charset.StandardCharsets.UTF_8;

import httpmut.Agent;
import httpmut.Json;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Pattern;

/** Knows the running test, and writes the plugin's notes. */
public final class Notes {
    /** These run as each test or class ends. */
    public static final List<Runnable> AT_EACH_END = new CopyOnWriteArrayList<>();
    /** How many tests and classes have begun. Each may belong to another step. */
    public static volatile int turn;

    static final boolean IS_TAPPING = System.getenv("HTTPMUT_TAPS") != null;
    /** The tests that have had a result. */
    static final Set<String> FINISHED = ConcurrentHashMap.newKeySet();
    /** Whether anything has failed in this step. */
    static volatile boolean anyFailed;

    private static final Pattern CHANGE = Pattern.compile("(?m)^(S \\d+|D \\d+ \\d+ \\d+)$");
    private static final Map<Thread, Test> RUNNING = new ConcurrentHashMap<>();
    private static String process;

    /** A test that has begun. */
    static final class Test {
        final String name;
        final long started = System.nanoTime();
        /** The first thing that has gone wrong. */
        Throwable error;
        boolean isSkipped;

        Test(String name) {
            this.name = name;
        }

        void fail(Throwable thrown) {
            error = error != null ? error : thrown != null ? thrown : new AssertionError("failed");
        }
    }

    private Notes() {}

    /** The test of this thread or else, if only one is running, that one. It may be null. */
    public static String runningTest() {
        Test test = RUNNING.get(Thread.currentThread());
        Object[] all = test == null ? RUNNING.values().toArray() : new Object[] {test};
        return all.length == 1 ? ((Test) all[0]).name : null;
    }

    /** If so, a framework that starts on this thread has been started by a test. */
    static boolean isInTest() {
        return RUNNING.containsKey(Thread.currentThread());
    }

    /** Says that a class begins, and owns the captured responses outside its tests. */
    static void enter(String className) {
        turn++;
        write("enter", Json.object());
        if (IS_TAPPING) {
            write("owner", Json.object("name", className));
        }
    }

    static void leave() {
        AT_EACH_END.forEach(Runnable::run);
        if (IS_TAPPING) {
            write("owner", Json.object());
        }
        write("leave", Json.object());
    }

    static Test start(String name) {
        Test test = new Test(name);
        turn++;
        RUNNING.put(Thread.currentThread(), test);
        write("start", Json.object("test", name));
        return test;
    }

    static void finish(Test test) {
        double seconds = (System.nanoTime() - test.started) / 1e9;
        AT_EACH_END.forEach(Runnable::run);
        RUNNING.values().remove(test);
        if (FINISHED.add(test.name)) {
            Record.addTest(test.name, test.isSkipped);
        }
        anyFailed |= test.error != null;
        Map<String, Object> note = test.error == null ? Json.object() : Failures.describe(test.error);
        String outcome = test.error != null ? "failed" : test.isSkipped ? "skipped" : "passed";
        note.putAll(Json.object("test", test.name, "outcome", outcome, "seconds", seconds));
        write("result", note);
    }

    static void skipped(String name) {
        Test test = new Test(name);
        test.isSkipped = true;
        finish(test);
    }

    static void broken(String group, Throwable error) {
        anyFailed = true;
        Map<String, Object> note = error == null ? Json.object() : Failures.describe(error);
        note.put("group", group);
        write("broken", note);
    }

    static synchronized String process() {
        try {
            process = process == null ? new File("/proc/self").getCanonicalFile().getName() : process;
            return process;
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    static void write(String kind, Map<String, Object> members) {
        Map<String, Object> note = Json.object("plugin", "junit", "process", Integer.valueOf(process()), "note", kind);
        note.putAll(members);
        log("N " + Json.write(note));
    }

    /** Whether the log shows a change since the running test began. */
    public static boolean hasServedChange() {
        try {
            String text = new String(Files.readAllBytes(Paths.get(Agent.LOG)), UTF_8);
            return CHANGE.matcher(text).find(Math.max(text.lastIndexOf("\"note\":\"start\""), 0));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    /** Appends a line to the execution's log. */
    public static void log(String line) {
        append(new File(Agent.LOG), line);
    }

    static void append(File file, String line) {
        try (FileOutputStream out = new FileOutputStream(file, true)) {
            out.write((line + "\n").getBytes(UTF_8));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
