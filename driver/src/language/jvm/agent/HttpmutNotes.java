// Writes the notes that `docs/agent.md` describes.

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Set;
import java.util.StringJoiner;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

final class HttpmutNotes {
    static final String LOG = System.getenv("HTTPMUT_LOG");
    private static final int MESSAGE_LIMIT = 4000;
    private static final int MOST_FRAMES = 40;
    /** How Retrofit, Apache's client, Spring, Feign and JAX-RS object to a status. */
    private static final Pattern STATUS_CHECK =
        Pattern.compile("(Http|HttpResponse|(Rest|Web)ClientResponse|FeignClient|FeignServer|WebApplication)Exception");
    /** The JVM throws these by itself. Any other exception was made in its innermost frame. */
    private static final Pattern FROM_THE_JVM = Pattern.compile(
        "java\\.lang\\.((NullPointer|ClassCast|Arithmetic|ArrayIndexOutOfBounds|NegativeArraySize)Exception|\\w+Error)");
    private static final boolean IS_TAPPING = System.getenv("HTTPMUT_TAPS") != null;

    /** Whether anything has failed in this step. */
    static volatile boolean anyFailed;

    /** Each name under which a test has had a result, or may have had one in a build tool's report. */
    static final Set<String> NAMES = ConcurrentHashMap.newKeySet();

    private HttpmutNotes() {}

    /** Says that a class begins, and owns the captured responses outside its tests. */
    static void enter(String className) {
        note("enter", "");
        if (IS_TAPPING) {
            note("owner", members("name", className));
        }
    }

    static void leave() {
        if (IS_TAPPING) {
            note("owner", "");
        }
        note("leave", "");
    }

    /** Gives the time of the start, for {@link #result}. */
    static long start(String test) {
        note("start", members("test", test));
        return System.nanoTime();
    }

    /** The test has failed if there is an {@code error}. */
    static void result(String test, long started, boolean isSkipped, Throwable error) {
        NAMES.add(test);
        anyFailed |= error != null;
        String outcome = isSkipped ? "skipped" : "passed";
        double seconds = (System.nanoTime() - started) / 1e9;
        note("result", members("test", test, "outcome", error == null ? outcome : "failed") + ",\"seconds\":" + seconds + describe(error));
    }

    static void skipped(String test) {
        result(test, System.nanoTime(), true, null);
    }

    static void alias(String test, String reported) {
        NAMES.add(reported);
        note("alias", members("test", test, "reported", reported));
    }

    static void broken(String group, Throwable error) {
        anyFailed = true;
        note("broken", members("group", group) + describe(error));
    }

    /** The members of a note about an error, each after a comma. */
    private static String describe(Throwable error) {
        if (error == null) {
            return "";
        }
        // The error of another thread is wrapped where the test waits for that thread.
        Throwable inner = error;
        while (inner.getCause() != null && inner.getClass().getName().startsWith("java.util.concurrent.")) {
            inner = inner.getCause();
        }
        StringJoiner frames = new StringJoiner(",");
        StackTraceElement[] stack = inner.getStackTrace();
        for (int at = 0; at < Math.min(stack.length, MOST_FRAMES); at++) {
            String type = stack[at].getClassName();
            int name = type.lastIndexOf('.') + 1;
            String file = type.substring(0, name).replace('.', '/') + stack[at].getFileName();
            String function = type.substring(name) + "." + stack[at].getMethodName();
            frames.add("{\"line\":" + Math.max(stack[at].getLineNumber(), 0) + members("file", file, "function", function) + "}");
        }
        String text = error.toString();
        return members("raised", text.substring(0, Math.min(text.length(), MESSAGE_LIMIT)))
            + ",\"thrown\":{\"frames\":[" + frames + "]" + members("type", inner.getClass().getName()) + thrownBy(inner) + "}";
    }

    private static String thrownBy(Throwable error) {
        if (error instanceof AssertionError) {
            return members("by", "assertion");
        }
        for (Class<?> type = error.getClass(); type != null; type = type.getSuperclass()) {
            if (STATUS_CHECK.matcher(type.getSimpleName()).matches()) {
                return members("by", "status-check");
            }
        }
        return FROM_THE_JVM.matcher(error.getClass().getName()).matches() ? "" : members("by", "statement");
    }

    /** Members of a JSON object, each after a comma. {@code fields} alternates between names and values. */
    private static String members(String... fields) {
        StringBuilder text = new StringBuilder();
        for (int at = 0; at < fields.length; at += 2) {
            text.append(",\"").append(fields[at]).append("\":\"");
            for (char letter : fields[at + 1].toCharArray()) {
                text.append(letter == '"' || letter == '\\' ? "\\" : "").append(letter < ' ' ? ' ' : letter);
            }
            text.append('"');
        }
        return text.toString();
    }

    static void note(String kind, String members) {
        StringBuilder line = new StringBuilder("N {\"plugin\":\"junit\"").append(members("note", kind)).append(members);
        try (FileOutputStream out = new FileOutputStream(LOG, true)) {
            line.append(",\"process\":").append(new File("/proc/self").getCanonicalFile().getName());
            out.write(line.append("}\n").toString().getBytes(UTF_8));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
