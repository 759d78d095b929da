package httpmut.tracer;

import httpmut.Agent;
import httpmut.Json;
import httpmut.code.Line;
import httpmut.plugin.Notes;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Hands single lines the wrong values that the driver asks for. Values are as {@link Json} has them. */
final class Handing {
    /** The value of a key that is to be missing. */
    static final Object ABSENT = new Object();
    static final Object UNCHANGED = new Object();

    private static final Map<String, List<Map<String, Object>>> READS_BY_KEY = new HashMap<>();
    /** The turn in which the file was last read. */
    private static int turn = -1;

    private Handing() {}

    /** Whether any read of {@code key} gets a wrong value. */
    static synchronized boolean isAbout(String key) {
        if (turn != Notes.turn) {
            turn = Notes.turn;
            READS_BY_KEY.clear();
            File file = Agent.besideLog("served-handed");
            try {
                for (String line : file.exists() ? Files.readAllLines(file.toPath()) : List.<String>of()) {
                    Map<String, Object> read = Json.parse(line);
                    READS_BY_KEY.computeIfAbsent((String) read.get("key"), own -> new ArrayList<>()).add(read);
                }
            } catch (IOException error) {
                throw new UncheckedIOException(error);
            }
        }
        return READS_BY_KEY.containsKey(key);
    }

    /** What {@code line} gets for the {@code value} that it reads, or {@link #UNCHANGED}. */
    @SuppressWarnings("unchecked")
    static synchronized Object to(Line line, String part, String key, Object value) {
        Object handed = value;
        for (Map<String, Object> read : Tracer.isHanding && isAbout(key) ? READS_BY_KEY.get(key) : List.<Map<String, Object>>of()) {
            boolean isHere = ((Number) read.get("line")).intValue() == line.number && read.get("file").equals(line.source.path);
            if (isHere && read.get("part").equals(part) && (read.get("test") == null || read.get("test").equals(Notes.runningTest()))) {
                if (read.containsKey("proof")) {
                    Notes.log((String) read.remove("proof"));
                }
                handed = edited(handed, (List<Map<String, Object>>) read.get("edits"), 0);
            }
        }
        return Objects.equals(handed, value) ? UNCHANGED : handed;
    }

    /** A copy of {@code value}, to which the first {@code depth} steps of each edit's path lead. */
    @SuppressWarnings("unchecked")
    private static Object edited(Object value, List<Map<String, Object>> edits, int depth) {
        Map<String, List<Map<String, Object>>> byStep = new LinkedHashMap<>();
        for (Map<String, Object> edit : edits) {
            List<String> path = (List<String>) edit.get("path");
            if (path.size() > depth) {
                byStep.computeIfAbsent(path.get(depth), step -> new ArrayList<>()).add(edit);
            } else if (edit.get("from") == null || isSame(Json.parse((String) edit.get("from")), value)) {
                return edit.get("to") == null ? ABSENT : Json.parse((String) edit.get("to"));
            }
        }
        if (value instanceof Map) {
            Map<String, Object> object = new LinkedHashMap<>((Map<String, Object>) value);
            byStep.keySet().removeIf(step -> !step.equals("-") && !object.containsKey(step));
            byStep.forEach((step, own) -> object.put(step, edited(object.get(step), own, depth + 1)));
            object.values().removeIf(member -> member == ABSENT);
            return object;
        } else if (value instanceof List) {
            List<Object> list = new ArrayList<>((List<Object>) value);
            byStep.forEach((step, own) -> {
                if (step.equals("-")) {
                    list.add(edited(null, own, depth + 1));
                } else if (step.matches("\\d+") && Integer.parseInt(step) < list.size()) {
                    list.set(Integer.parseInt(step), edited(list.get(Integer.parseInt(step)), own, depth + 1));
                }
            });
            list.removeIf(element -> element == ABSENT);
            return list;
        }
        return value;
    }

    private static boolean isSame(Object one, Object other) {
        boolean areNumbers = one instanceof BigDecimal && other instanceof BigDecimal;
        return areNumbers ? ((BigDecimal) one).compareTo((BigDecimal) other) == 0 : Objects.equals(one, other);
    }

    /** The {@code handed} value in the types that a decoder has chosen for the line's {@code own}. */
    static Object like(Object own, Object handed) {
        if (own instanceof Number && handed instanceof Number) {
            Number number = (Number) handed;
            if (own instanceof Integer) {
                return number.intValue();
            }
            return own instanceof Long ? (Object) number.longValue() : own instanceof Double ? (Object) number.doubleValue() : number;
        } else if (own instanceof Map && handed instanceof Map) {
            Map<Object, Object> object = new LinkedHashMap<>();
            ((Map<?, ?>) handed).forEach((key, member) -> object.put(key, like(((Map<?, ?>) own).get(key), member)));
            return object;
        } else if (own instanceof List && handed instanceof List) {
            List<?> model = (List<?>) own;
            List<Object> list = new ArrayList<>();
            ((List<?>) handed).forEach(element -> list.add(like(model.isEmpty() ? null : model.get(Math.min(list.size(), model.size() - 1)), element)));
            return list;
        }
        // A model that the decoder has made can't be made again here.
        return own == null || handed == null || own instanceof String || own instanceof Boolean ? handed : own;
    }
}
