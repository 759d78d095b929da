package httpmut.rewriting;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Kotlin numbers the code that it inlines past the end of the file, and lists in the class where each piece was called. */
public final class InlinedLines {
    /** The line of the call, the first number of the inlined code, and how many it has. */
    private static final Pattern PIECE = Pattern.compile("(?m)^(\\d+)#\\d+:(\\d+)(?:,(\\d+))?$");

    private InlinedLines() {}

    /** The line in the source file of {@code type} for a {@code line} of its stack frames. */
    public static int inSource(Class<?> type, int line) {
        ClassFile file = ClassFile.of(type);
        String table = file == null ? "" : file.debugText();
        int start = table.indexOf("*S KotlinDebug");
        for (Matcher piece = PIECE.matcher(start < 0 ? "" : table.substring(start)); piece.find();) {
            int first = Integer.parseInt(piece.group(2));
            if (line >= first && line < first + (piece.group(3) == null ? 1 : Integer.parseInt(piece.group(3)))) {
                return Integer.parseInt(piece.group(1));
            }
        }
        return line;
    }
}
