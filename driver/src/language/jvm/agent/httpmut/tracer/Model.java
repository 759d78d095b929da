package httpmut.tracer;

import httpmut.Json;
import httpmut.code.Source;
import httpmut.code.WeakIdentityMap;
import httpmut.hooks.Call;
import httpmut.plugin.Notes;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;

/** The fields that a decoder fills in one class, with those that it inherits. */
final class Model {
    private static final WeakIdentityMap<Model> BY_DECODER = new WeakIdentityMap<>();
    /** How many of the client's models each thread is filling. */
    private static final ThreadLocal<int[]> DEPTH = ThreadLocal.withInitial(() -> new int[1]);

    boolean ignoresCase;
    /** For each of the user's classes, the keys of each field that it declares. */
    private final Map<Class<?>, Map<String, Set<String>>> fields = new LinkedHashMap<>();
    private final List<String> ids = new ArrayList<>();
    private final Set<String> keys = new HashSet<>();

    /** The model of a library's decoder. {@code describe} adds its fields the first time. */
    static Model of(Object decoder, Consumer<Model> describe) {
        Model model = BY_DECODER.get(decoder);
        if (model == null) {
            model = new Model();
            describe.accept(model);
            model.announce();
            BY_DECODER.put(decoder, model);
        }
        return model;
    }

    /** Says that the field {@code name} takes {@code key}. It counts only if its {@code owner} is the user's. */
    void add(Class<?> owner, String name, String key) {
        Source source = Source.of(owner);
        if (source != null) {
            // A builder that Lombok generates has the fields of the class around it.
            boolean isWritten = owner.getEnclosingClass() == null || source.text().matches("(?s).*(class|record|object)\\s+" + owner.getSimpleName() + "\\b.*");
            Class<?> home = isWritten ? owner : owner.getEnclosingClass();
            fields.computeIfAbsent(home, type -> new LinkedHashMap<>()).computeIfAbsent(name, own -> new LinkedHashSet<>()).add(key);
        }
    }

    /** The same for a field whose name the decoder doesn't keep. It goes by its key unless a field is named so. */
    void addByKey(Class<?> type, String key) {
        for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
            for (Field field : owner.getDeclaredFields()) {
                if (!Modifier.isStatic(field.getModifiers()) && field.getName().equals(key)) {
                    add(owner, key, key);
                    return;
                }
            }
        }
        add(type, key, key);
    }

    private void announce() {
        fields.forEach((type, own) -> {
            List<Object> listed = new ArrayList<>();
            own.forEach((name, taken) -> listed.add(Json.object("name", name, "keys", taken)));
            own.values().forEach(keys::addAll);
            // Two decoders may give one class different keys.
            String id = type.getName() + "@" + Integer.toHexString(own.toString().hashCode() + (ignoresCase ? 1 : 0));
            String name = type.getName().substring(type.getName().lastIndexOf('.') + 1).replaceAll("\\$\\d*", ".");
            ids.add(id);
            Tracer.note("model", Json.object("id", id, "home", Source.of(type).path, "name", name, "fields", listed, "ignores_case", ignoresCase));
        });
    }

    /** Notes that the decoder in this {@code call} is about to fill the model from {@code place}, which may be null. */
    void bind(Place place, Call call) {
        if (place == null || !(place.value instanceof Map) || ids.isEmpty()) {
            return;
        }
        Set<String> taken = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        taken.addAll(keys);
        // Several models may share out one object.
        taken.addAll(place.takenKeys == null ? Set.of() : place.takenKeys);
        place.takenKeys = taken;
        for (String id : ids) {
            Tracer.note("bound", Tracer.reader(place.document.parser, Notes.runningTest()), "model", id, "document", place.document.id(), "pointer", place.pointer);
        }
        call.kept = this;
        DEPTH.get()[0]++;
    }

    /** This must follow each call that {@link #bind} may have been given. */
    static void finish(Call call) {
        DEPTH.get()[0] -= call.kept instanceof Model ? 1 : 0;
    }

    /** Whether what is being decoded goes into a field of the client's. */
    static boolean isBeingFilled() {
        return DEPTH.get()[0] > 0;
    }
}
