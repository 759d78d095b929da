package httpmut.code;

import httpmut.Json;
import java.util.Map;

/** A line of the user's code. */
public final class Line {
    public final Source source;
    public final int number;
    public final String function;

    Line(Source source, int number, String function) {
        this.source = source;
        this.number = number;
        this.function = function;
    }

    /** The same, or null if it is null or a test's. */
    public static Line ofClient(Line line) {
        return line == null || line.source.isTest() ? null : line;
    }

    /** Empty past the end of the file. */
    String text() {
        String text = source.line(number);
        return text == null ? "" : text.trim();
    }

    Line next() {
        return new Line(source, number + 1, function);
    }

    public Map<String, Object> toJson() {
        return Json.object("file", source.path, "line", number, "function", function);
    }
}
