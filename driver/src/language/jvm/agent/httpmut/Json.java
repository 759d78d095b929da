package httpmut;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads and writes JSON as maps, lists, strings, booleans, {@link BigDecimal}s and null. The JDK has no parser. */
public final class Json {
    /** The offset at which each map and list starts in the text. */
    public final Map<Object, Integer> starts = new IdentityHashMap<>();

    private final String text;
    private int at;

    public Json(String text) {
        this.text = text;
    }

    /** Throws a {@link RuntimeException} unless {@code text} starts with JSON. */
    @SuppressWarnings("unchecked")
    public static <T> T parse(String text) {
        return (T) new Json(text).value();
    }

    public static Map<String, Object> read(File file) throws IOException {
        return parse(new String(Files.readAllBytes(file.toPath()), UTF_8));
    }

    /** {@code members} alternates between names and values. */
    public static Map<String, Object> object(Object... members) {
        Map<String, Object> object = new LinkedHashMap<>();
        for (int at = 0; at < members.length; at += 2) {
            object.put((String) members[at], members[at + 1]);
        }
        return object;
    }

    public Object value() {
        char first = next();
        int start = at++;
        if (first == '"') {
            return string();
        } else if (first == '{') {
            Map<String, Object> object = new LinkedHashMap<>();
            starts.put(object, start);
            while (!takes('}')) {
                String key = (String) value();
                takes(':');
                object.put(key, value());
                takes(',');
            }
            return object;
        } else if (first == '[') {
            List<Object> list = new ArrayList<>();
            starts.put(list, start);
            while (!takes(']')) {
                list.add(value());
                takes(',');
            }
            return list;
        }
        while (at < text.length() && ",]} \t\r\n".indexOf(text.charAt(at)) < 0) {
            at++;
        }
        String word = text.substring(start, at);
        return word.equals("null") ? null : word.equals("true") || word.equals("false") ? Boolean.valueOf(word) : new BigDecimal(word);
    }

    private char next() {
        while (text.charAt(at) <= ' ' || text.charAt(at) == '\uFEFF') {
            at++;
        }
        return text.charAt(at);
    }

    private boolean takes(char wanted) {
        boolean isNext = next() == wanted;
        at += isNext ? 1 : 0;
        return isNext;
    }

    private String string() {
        StringBuilder string = new StringBuilder();
        for (char letter = text.charAt(at++); letter != '"'; letter = text.charAt(at++)) {
            if (letter != '\\') {
                string.append(letter);
            } else if (text.charAt(at) == 'u') {
                string.append((char) Integer.parseInt(text.substring(at + 1, at + 5), 16));
                at += 5;
            } else {
                int known = "bfnrt".indexOf(text.charAt(at++));
                string.append(known < 0 ? text.charAt(at - 1) : "\b\f\n\r\t".charAt(known));
            }
        }
        return string.toString();
    }

    /** The text is one line. */
    public static String write(Object value) {
        return write(value, new StringBuilder()).toString();
    }

    private static StringBuilder write(Object value, StringBuilder out) {
        String separator = "";
        if (value instanceof Map) {
            out.append('{');
            for (Map.Entry<?, ?> member : ((Map<?, ?>) value).entrySet()) {
                write(member.getValue(), write(member.getKey(), out.append(separator)).append(':'));
                separator = ",";
            }
            return out.append('}');
        } else if (value instanceof Iterable) {
            out.append('[');
            for (Object element : (Iterable<?>) value) {
                write(element, out.append(separator));
                separator = ",";
            }
            return out.append(']');
        } else if (!(value instanceof String)) {
            return out.append(value);
        }
        out.append('"');
        for (char letter : ((String) value).toCharArray()) {
            if (letter < ' ') {
                out.append(letter < 16 ? "\\u000" : "\\u00").append(Integer.toHexString(letter));
            } else {
                (letter == '"' || letter == '\\' ? out.append('\\') : out).append(letter);
            }
        }
        return out.append('"');
    }
}
