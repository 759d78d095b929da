// Writes the notes that `runner/protocol.rs` describes.

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

final class HttpmutNotes {
    static final String LOG = System.getenv("HTTPMUT_LOG");
    private static final int MESSAGE_LIMIT = 1500;
    private static final boolean IS_TAPPING = System.getenv("HTTPMUT_TAPS") != null;

    /** Whether anything has failed in this step. */
    static volatile boolean anyFailed;

    /** Each name under which a test has had a result, or may have had one in a build tool's report. */
    static final Set<String> NAMES = ConcurrentHashMap.newKeySet();

    private HttpmutNotes() {}

    /** Says that a class begins, and owns the captured responses outside its tests. */
    static void enter(String className) {
        note("enter", 0);
        if (IS_TAPPING) {
            note("owner", 0, "name", className);
        }
    }

    static void leave() {
        if (IS_TAPPING) {
            note("owner", 0);
        }
        note("leave", 0);
    }

    /** Gives the time of the start, for {@link #result}. */
    static long start(String test) {
        note("start", 0, "test", test);
        return System.nanoTime();
    }

    /** The test has failed if there is an {@code error}. */
    static void result(String test, long started, boolean isSkipped, Throwable error) {
        NAMES.add(test);
        anyFailed |= error != null;
        String outcome = isSkipped ? "skipped" : "passed";
        double seconds = (System.nanoTime() - started) / 1e9;
        note("result", seconds, "test", test, "outcome", error == null ? outcome : "failed", "raised", describe(error));
    }

    static void skipped(String test) {
        result(test, System.nanoTime(), true, null);
    }

    static void alias(String test, String reported) {
        NAMES.add(reported);
        note("alias", 0, "test", test, "reported", reported);
    }

    static void broken(String group, Throwable error) {
        anyFailed = true;
        note("broken", 0, "group", group, "raised", describe(error));
    }

    private static String describe(Throwable error) {
        String text = error == null ? "" : error.toString();
        return text.substring(0, Math.min(text.length(), MESSAGE_LIMIT));
    }

    /** Writes a note. {@code fields} alternates between names and values. */
    static void note(String kind, double seconds, String... fields) {
        StringBuilder line = new StringBuilder("N {\"plugin\":\"junit\",\"note\":\"").append(kind);
        line.append("\",\"seconds\":").append(seconds);
        for (int at = 0; at < fields.length; at += 2) {
            line.append(",\"").append(fields[at]).append("\":\"");
            for (char letter : fields[at + 1].toCharArray()) {
                line.append(letter == '"' || letter == '\\' ? "\\" : "").append(letter < ' ' ? ' ' : letter);
            }
            line.append('"');
        }
        try (FileOutputStream out = new FileOutputStream(LOG, true)) {
            line.append(",\"process\":").append(new File("/proc/self").getCanonicalFile().getName());
            out.write(line.append("}\n").toString().getBytes(UTF_8));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
