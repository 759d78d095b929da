package httpmut.taps;

import httpmut.code.Callers;
import httpmut.code.Line;
import java.io.File;
import java.util.List;
import java.util.regex.Pattern;

/** Tells the driver which requests a test makes itself, and which routes serve them. */
final class Askers {
    private static final File MARK = new File(Driver.FOLDER, "wants-askers");
    /**
     * These send a request as their caller has spelt it out. Any other library, such as Retrofit, may be sending it
     * for an interface of the project's client, which leaves no frame.
     */
    private static final Pattern SENDERS = Pattern.compile("(okhttp3|jdk\\.internal\\.net\\.http|io\\.micrometer"
        + "|org\\.springframework\\.(web\\.client|http\\.client|test|boot\\.(test|resttestclient)))\\..*");

    private Askers() {}

    static boolean areWanted() {
        return MARK.exists();
    }

    /** The outermost of the user's lines on the stack. Null unless all of them are the tests'. */
    static Line testsOwnLine() {
        List<Line> lines = Callers.all();
        return lines.isEmpty() || !lines.stream().allMatch(line -> line.source.isTest()) ? null : lines.get(lines.size() - 1);
    }

    /** The same, if the driver wants it and the test has called the hooked HTTP library itself. */
    static Line directCaller() {
        return areWanted() && Callers.direct(frame -> SENDERS.matcher(frame.getClassName()).matches()) != null ? testsOwnLine() : null;
    }

    /** Does nothing if the {@code line} is null. The {@code answerer} is null if a mock may answer. */
    static void asked(String method, Object url, Line line, String answerer) {
        if (line != null) {
            asked(method, url, line.source.path, line.number, answerer);
        }
    }

    static void asked(String method, Object url, String file, int line, String answerer) {
        if (areWanted()) {
            Driver.ask("message", "asked", "method", method, "url", url.toString(), "file", file, "line", line, "answerer", answerer);
        }
    }

    static void routed(String method, String path, String route) {
        Driver.ask("message", "routed", "method", method, "url", path, "route", route);
    }
}
