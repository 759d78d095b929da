package httpmut.code;

import httpmut.rewriting.InlinedLines;
import httpmut.rewriting.Rewriter;
import java.lang.StackWalker.StackFrame;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds the user's lines on the stack of a hook. Each method gives null if there is none. */
public final class Callers {
    private static final StackWalker WALKER = StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);
    /** A key is looked for in this many of the user's frames, past helpers that are given it. */
    private static final int MOST_HELPERS = 4;
    /** The read that a condition guards is at most this many lines further on. */
    private static final int REACH_OF_GUARD = 2;
    private static final Pattern GUARD = Pattern.compile(".*\\b(if|has\\w*|contains\\w*)\\s*\\(.*[^;,]");

    private Callers() {}

    private static <T> T walk(Function<Stream<StackFrame>, T> look) {
        return WALKER.walk(frames -> look.apply(frames.filter(frame -> !frame.getClassName().startsWith("httpmut."))));
    }

    private static Line lineOf(StackFrame frame) {
        Source source = Source.of(frame.getDeclaringClass());
        if (source == null) {
            return null;
        }
        int number = frame.getLineNumber();
        number = source.line(number + 1) == null ? InlinedLines.inSource(frame.getDeclaringClass(), number) : number;
        String type = frame.getClassName();
        String function = type.substring(type.lastIndexOf('.') + 1).replace('$', '.') + "." + methodOf(frame);
        return source.line(number) == null ? null : new Line(source, number, function);
    }

    /** The name of a frame's method in its source. */
    public static String methodOf(StackFrame frame) {
        return Rewriter.unmoved(frame.getMethodName());
    }

    public static Line nearest() {
        return walk(frames -> frames.map(Callers::lineOf).filter(Objects::nonNull).findFirst().orElse(null));
    }

    /** All the user's lines, the innermost first. */
    public static List<Line> all() {
        return walk(frames -> frames.map(Callers::lineOf).filter(Objects::nonNull).collect(Collectors.toList()));
    }

    /** The line that has called the hooked method, itself or through library frames that {@code passOn} its call. */
    public static Line direct(Predicate<StackFrame> passOn) {
        // Of two hooks on one method, the inner one is in a moved method.
        return walk(frames -> frames.dropWhile(frame -> frame.getMethodName().contains(Rewriter.MOVED)).skip(1)
            .dropWhile(frame -> Source.of(frame.getDeclaringClass()) == null && passOn.test(frame))
            .findFirst().map(Callers::lineOf).orElse(null));
    }

    public static boolean isInStaticInitialiser() {
        return walk(frames -> frames.anyMatch(frame -> frame.getMethodName().equals("<clinit>")));
    }

    /** The nearest line that names {@code key}, or else the nearest of all. */
    public static Line naming(String key) {
        return walk(frames -> {
            Line nearest = null;
            for (Iterator<Line> lines = frames.map(Callers::lineOf).filter(Objects::nonNull).limit(MOST_HELPERS).iterator(); lines.hasNext();) {
                Line line = lines.next();
                nearest = nearest == null ? line : nearest;
                if (line.source.isTest() != nearest.source.isTest()) {
                    break;
                }
                // The arguments of a call may be on the next line.
                Line naming = names(line, key) || !line.text().matches(".*[(,]") ? line : line.next();
                if (names(naming, key)) {
                    return pastGuard(naming, key);
                }
            }
            return nearest == null ? null : pastGuard(nearest, key);
        });
    }

    /** Whether the line has the key as a string, as a step of a pointer, or at the end of the name of a constant. */
    public static boolean names(Line line, String key) {
        String text = line.text();
        if (text.contains('"' + key + '"') || text.contains('/' + key + '"') || text.contains('/' + key + '/')) {
            return true;
        }
        String constant = key.toUpperCase(Locale.ROOT);
        return !key.isEmpty() && (text.contains(constant + ')') || text.contains(constant + ']'));
    }

    /** A condition that asks for a key and the line that then takes its value are one use, at the second line. */
    private static Line pastGuard(Line line, String key) {
        Line later = line;
        for (int distance = 0; distance < REACH_OF_GUARD && isOnlyGuard(line); distance++) {
            later = later.next();
            if (names(later, key)) {
                return pastGuard(later, key);
            }
        }
        return line;
    }

    private static boolean isOnlyGuard(Line line) {
        String text = line.text();
        return GUARD.matcher(text).matches() && !text.contains(".getAs") && !text.contains(".as") && !text.contains("Value()");
    }
}
