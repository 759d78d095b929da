package httpmut.tracer;

import httpmut.Json;
import httpmut.code.Callers;
import httpmut.code.Line;
import httpmut.hooks.Call;
import httpmut.hooks.Hooks;
import httpmut.plugin.Notes;
import java.util.List;
import java.util.Map;

/** Notes what the user's lines take from trees and maps. Each method is given a call on a node. */
final class Reads {
    private Reads() {}

    static void install() {
        Hooks.afterMapGet = call -> {
            value(call, Tree.PLAIN);
            Heads.readHeader(call);
        };
    }

    /** A decoder has made a tree from {@code place}, which may be null. */
    static void madeTree(Object node, Place place, Tree tree) {
        if (place != null) {
            place.isTree = true;
            tree.remember(node, place);
        }
    }

    /**
     * A decoder has made maps and lists. Not every way to read those is seen, so their values escape, unless they are the
     * value of a model's field.
     */
    static void madeMaps(Object node, Place place) {
        if (place != null) {
            takeAll(node, place, Model.isBeingFilled() ? null : Line.ofClient(Callers.nearest()));
            Tree.PLAIN.remember(node, place);
        }
    }

    private static void takeAll(Object node, Place place, Line escape) {
        boolean isMap = node instanceof Map && place.value instanceof Map;
        if ((isMap || node instanceof List) && Place.ORIGINS.get(node) == null) {
            // Without a line, the values escape where the document is accounted for.
            if (isMap && (escape != null || Model.isBeingFilled())) {
                place.takenKeys = place.members.keySet();
            }
            place.members.forEach((step, member) -> {
                if (isMap && escape != null) {
                    place.note(Tracer.reader(escape, Notes.runningTest()), "escaped", step);
                }
                if (member.isContainer()) {
                    takeAll(Tree.PLAIN.member(node, step, place.value instanceof List), member, escape);
                }
            });
        }
    }

    /** The call gives the value of the key that is its first argument. */
    static void value(Call call, Tree tree) {
        Object handed = read(call, "optional", tree);
        if (handed == Handing.ABSENT) {
            call.result = null;
        } else if (handed != Handing.UNCHANGED) {
            Object own = call.result;
            call.result = tree == Tree.PLAIN ? Handing.like(own, handed) : tree.parse(call.receiver, Json.write(handed));
            tree.remember(call.result, Place.ORIGINS.get(own));
        }
    }

    /** The call says whether there is such a key. */
    static void presence(Call call) {
        if (read(call, "presence", null) == Handing.ABSENT) {
            call.result = false;
        }
    }

    /** Gives what the line is to be handed. The {@code tree} is null unless the call gives a value. */
    private static Object read(Call call, String how, Tree tree) {
        Place place = call.error == null && call.arguments[0] instanceof String ? Place.ORIGINS.get(call.receiver) : null;
        String key = place == null ? null : (String) call.arguments[0];
        Line line = place == null || Tracer.isHanding && !Handing.isAbout(key) ? null : Callers.naming(key);
        // A map's values are accounted for already, so a loop over its keys adds no uses.
        if (line == null || tree == Tree.PLAIN && !Callers.names(line, key)) {
            return Handing.UNCHANGED;
        }
        Place member = place.members.get(key);
        if (tree != null && member != null && member.isContainer() && Place.ORIGINS.get(call.result) != member) {
            // The client has put another value there.
            return Handing.UNCHANGED;
        }
        boolean isFound = call.result != null && !Boolean.FALSE.equals(call.result) || member != null;
        place.note(Tracer.reader(line, Notes.runningTest()), isFound ? how : "missing", key);
        return member == null ? Handing.UNCHANGED : Handing.to(line, "body", key, member.value);
    }

    /** The call gives all the members of an object. They escape, unless the library lists them for itself. */
    static void listing(Call call, String... passingOn) {
        Place place = Place.ORIGINS.get(call.receiver);
        Line line = place == null ? null : Callers.direct(frame -> List.of(passingOn).contains(Callers.methodOf(frame)));
        if (line != null && place.value instanceof Map) {
            place.members.keySet().forEach(key -> place.note(Tracer.reader(line, Notes.runningTest()), "escaped", key));
        }
    }

    /** The call compares a tree or writes it out. That is no use, but a test may check values so. */
    static void look(Call call) {
        for (Object node : new Object[] {call.receiver, call.arguments.length > 0 ? call.arguments[0] : null}) {
            Place place = node == null ? null : Place.ORIGINS.get(node);
            if (place != null) {
                place.note(Tracer.reader(null, Notes.runningTest()), "optional", null);
            }
        }
    }
}
