package httpmut.tracer;

import httpmut.code.WeakIdentityMap;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A value in a document. */
final class Place {
    /** The place that each node of a tree, each map and each parser has come from. */
    static final WeakIdentityMap<Place> ORIGINS = new WeakIdentityMap<>();

    final Document document;
    final String pointer;
    final Object value;
    /** By key, or by position. */
    final Map<String, Place> members;
    /** Whether the value has become a tree, whose reads are all seen. */
    volatile boolean isTree;
    /** The keys that a model or a map has taken. Null if none has got this object. */
    volatile Set<String> takenKeys;

    Place(Document document, String pointer, Object value) {
        this.document = document;
        this.pointer = pointer;
        this.value = value;
        members = isContainer() ? new LinkedHashMap<>() : Collections.emptyMap();
        if (value instanceof Map) {
            ((Map<?, ?>) value).forEach((key, member) -> add((String) key, member));
        } else if (value instanceof List) {
            ((List<?>) value).forEach(element -> add(String.valueOf(members.size()), element));
        }
    }

    private void add(String step, Object member) {
        members.put(step, new Place(document, pointer + "/" + step.replace("~", "~0").replace("/", "~1"), member));
    }

    boolean isContainer() {
        return value instanceof Map || value instanceof List;
    }

    /** Null if {@code start} is null, or the steps lead nowhere. */
    static Place follow(Place start, Iterable<String> steps) {
        Place place = start;
        for (String step : steps) {
            place = place == null ? null : place.members.get(step);
        }
        return place;
    }

    /** Notes a read of {@code key} or, if that is null, of everything. */
    void note(Map<String, Object> reader, String how, String key) {
        Tracer.note("value", reader, "how", how, "document", document.id(), "pointer", pointer, "key", key);
    }
}
