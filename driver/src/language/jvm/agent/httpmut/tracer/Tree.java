package httpmut.tracer;

import httpmut.Json;
import java.util.List;
import java.util.Map;

/** How to get at the nodes of one library's trees. */
interface Tree {
    /** The maps and lists of the JDK. */
    Tree PLAIN = new Tree() {
        @Override
        public Object member(Object node, String step, boolean isElement) {
            if (isElement) {
                return node instanceof List && Integer.parseInt(step) < ((List<?>) node).size() ? ((List<?>) node).get(Integer.parseInt(step)) : null;
            }
            // A sorted map would refuse a key of another type than its own.
            boolean hasStrings = node instanceof Map && ((Map<?, ?>) node).keySet().stream().limit(1).allMatch(String.class::isInstance);
            return hasStrings ? ((Map<?, ?>) node).get(step) : null;
        }

        @Override
        public Object parse(Object neighbour, String json) {
            return Json.parse(json);
        }
    };

    /** The member of an object or the element of a list, or null. */
    Object member(Object node, String step, boolean isElement);

    /** A new tree, from the library that has the {@code neighbour}. */
    Object parse(Object neighbour, String json);

    /** Remembers where {@code node} and each object and list in it have come from. */
    default void remember(Object node, Place place) {
        if (node != null && place != null && place.isContainer() && Place.ORIGINS.get(node) == null) {
            Place.ORIGINS.put(node, place);
            place.members.forEach((step, member) -> {
                if (member.isContainer()) {
                    remember(member(node, step, place.value instanceof List), member);
                }
            });
        }
    }
}
