package httpmut.tracer;

import static httpmut.Reflect.call;
import static java.nio.charset.StandardCharsets.UTF_8;

import httpmut.Reflect;
import httpmut.code.Callers;
import httpmut.code.Line;
import httpmut.hooks.Call;
import httpmut.plugin.Notes;
import httpmut.rewriting.Rewriter;
import java.io.InputStream;
import java.io.Reader;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Parameter;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;

/** Follows what Jackson 2 decodes. A parser has a <em>context</em> for each object and list that it is in, and one for its root. */
final class Jackson implements Tree {
    private static final String DATABIND = "com/fasterxml/jackson/databind/";
    private static final String DESERIALIZE = "deserialize(Lcom/fasterxml/jackson/core/JsonParser;L" + DATABIND + "DeserializationContext;)Ljava/lang/Object;";
    private static final Tree TREE = new Jackson();
    /** What each thread is decoding, with the innermost first. */
    private static final ThreadLocal<Deque<Level>> LEVELS = ThreadLocal.withInitial(ArrayDeque::new);

    /** An object that is being decoded. Its place may be null. */
    private static final class Level {
        final Call call;
        final Place place;
        /** Null if Jackson may copy the object into a buffer, which a parser of its own then reads. */
        final Object context;

        Level(Call call, Place place, Object context) {
            this.call = call;
            this.place = place;
            this.context = context;
        }
    }

    static void install() {
        Rewriter.around("com/fasterxml/jackson/core/JsonFactory", "_createParser(", Jackson::readAhead, call -> {
            if (call.error == null && call.kept != null) {
                Place.ORIGINS.put(call(call.result, "getParsingContext"), (Place) call.kept);
            }
        });
        for (String type : new String[] {"BeanDeserializer", "BuilderBasedDeserializer"}) {
            Rewriter.around(DATABIND + "deser/" + type, DESERIALIZE + " " + DESERIALIZE.replace(";)", ";Ljava/lang/Object;)"), Jackson::bind, Jackson::leave);
        }
        Rewriter.around(DATABIND + "deser/impl/UnwrappedPropertyHandler", "processUnwrapped",
            call -> LEVELS.get().push(new Level(call, LEVELS.get().element().place, null)), Jackson::leave);
        Rewriter.around(DATABIND + "jsontype/impl/As*TypeDeserializer", "deserializeTypedFromObject(",
            call -> LEVELS.get().push(new Level(call, placeOf(call.arguments[0]), null)), Jackson::leave);
        Rewriter.around(DATABIND + "ObjectMapper", "_convert(",
            call -> LEVELS.get().push(new Level(call, Place.ORIGINS.get(call.arguments[0]), null)), Jackson::leave);

        Rewriter.Action locate = call -> call.kept = placeOf(call.arguments[0]);
        Rewriter.around(DATABIND + "deser/std/JsonNodeDeserializer*", DESERIALIZE, locate, call -> Reads.madeTree(call.result, (Place) call.kept, TREE));
        for (String type : new String[] {"MapDeserializer", "UntypedObjectDeserializer*"}) {
            Rewriter.around(DATABIND + "deser/std/" + type, DESERIALIZE, locate, call -> Reads.madeMaps(call.result, (Place) call.kept));
        }
        watchTrees();
    }

    private static void watchTrees() {
        String object = DATABIND + "node/ObjectNode";
        // `has` calls `get`, which is then no read of the value.
        ThreadLocal<Call> asking = new ThreadLocal<>();
        Rewriter.around(DATABIND + "JsonNode", "has(Ljava", asking::set, call -> {
            asking.remove();
            Reads.presence(call);
        });
        String creating = "with(Ljava withArray(Ljava withObject(Ljava withArrayProperty( withObjectProperty(";
        Rewriter.onReturn(object, "get(Ljava required(Ljava remove(Ljava/lang/String; " + creating, call -> {
            if (asking.get() == null) {
                Reads.value(call, TREE);
            }
        });
        Rewriter.onReturn(object, "path(Ljava", call -> {
            Object missing = call(Reflect.type(call.receiver, "com.fasterxml.jackson.databind.node.MissingNode"), "getInstance");
            call.result = call.result == missing ? null : call.result;
            Reads.value(call, TREE);
            call.result = call.result == null ? missing : call.result;
        });
        Rewriter.onReturn(object, "fields( elements( values( properties( propertyStream( valueStream( forEachEntry(",
            call -> Reads.listing(call, "iterator", "forEach", "spliterator"));
        Rewriter.onReturn(object, "findValue findParent", Jackson::searched);
        for (String type : new String[] {object, DATABIND + "node/ArrayNode"}) {
            Rewriter.onReturn(type, "deepCopy(", call -> TREE.remember(call.result, Place.ORIGINS.get(call.receiver)));
            Rewriter.onReturn(type, "equals(Ljava/lang/Object;)", Reads::look);
        }
        Rewriter.onReturn(DATABIND + "node/BaseJsonNode", "toString(", Reads::look);
    }

    /** A search goes through each object below a node, and takes the key from those that have it. */
    private static void searched(Call call) {
        Place place = Place.ORIGINS.get(call.receiver);
        if (place != null && place.members.containsKey(call.arguments[0])) {
            Line line = Callers.naming((String) call.arguments[0]);
            place.note(Tracer.reader(line, Notes.runningTest()), "escaped", (String) call.arguments[0]);
        }
    }

    private static void readAhead(Call call) {
        Object[] arguments = call.arguments;
        if (arguments[0] instanceof InputStream) {
            arguments[0] = new Lookahead.OfBytes((InputStream) arguments[0]);
            call.kept = ((Lookahead.OfBytes) arguments[0]).root;
        } else if (arguments[0] instanceof Reader) {
            arguments[0] = new Lookahead.OfText((Reader) arguments[0]);
            call.kept = ((Lookahead.OfText) arguments[0]).root;
        } else if (arguments[0] instanceof byte[]) {
            call.kept = Document.rootOf(new String((byte[]) arguments[0], (int) arguments[1], (int) arguments[2], UTF_8));
        } else if (arguments[0] instanceof char[]) {
            call.kept = Document.rootOf(new String((char[]) arguments[0], (int) arguments[1], (int) arguments[2]));
        }
    }

    /** The object or list that the parser has begun, or null. */
    private static Place placeOf(Object parser) {
        String token = String.valueOf((Object) call(parser, "getCurrentToken"));
        if (token.startsWith("VALUE")) {
            return null;
        }
        Level innermost = LEVELS.get().peek();
        Object context = call(parser, "getParsingContext");
        // After the last token of an object, the parser is back in the context around it.
        context = token.startsWith("END") ? context : call(context, "getParent");
        Deque<String> steps = new ArrayDeque<>();
        for (; context != null; context = call(context, "getParent")) {
            if (Reflect.isA(context, ".NodeCursor")) {
                return Place.follow(Place.ORIGINS.get(call(context, "currentNode")), steps);
            } else if (Reflect.<Boolean>call(context, "inRoot")) {
                Place root = Reflect.<Integer>call(context, "getCurrentIndex") > 0 ? null : Place.ORIGINS.get(context);
                boolean isConverted = root == null && Reflect.isA(context, ".TokenBufferReadContext");
                return Place.follow(isConverted ? converted() : root, steps);
            }
            boolean isList = call(context, "inArray");
            steps.addFirst(String.valueOf((Object) call(context, isList ? "getCurrentIndex" : "getCurrentName")));
            if (innermost != null && innermost.context == context) {
                return Place.follow(innermost.place, steps);
            }
        }
        return null;
    }

    /** The place of the value that is being converted, or null. */
    private static Place converted() {
        return LEVELS.get().stream().filter(level -> Reflect.isA(level.call.receiver, ".ObjectMapper")).findFirst().map(level -> level.place).orElse(null);
    }

    private static void bind(Call call) {
        Level around = LEVELS.get().peek();
        Object context = call(call.arguments[0], "getParsingContext");
        // A buffer has no true position. It is made for an unwrapped object, and for one whose type is not its first key.
        boolean isBuffered = around != null && Reflect.isA(context, ".TokenBufferReadContext")
            && (Reflect.isA(around.call.receiver, ".UnwrappedPropertyHandler") || Reflect.isA(around.call.receiver, ".AsPropertyTypeDeserializer"));
        // Once a creator has made the bean, a second call fills in the rest.
        boolean goesOn = around != null && around.call.receiver == call.receiver && call.arguments.length > 2;
        Place place = isBuffered || goesOn ? around.place : placeOf(call.arguments[0]);
        LEVELS.get().push(new Level(call, place, context));
        // A creator that delegates takes the whole object, and none of its keys.
        if (place != null && Reflect.get(call.receiver, "_delegateDeserializer") == null) {
            Model.of(call.receiver, model -> describe(call.receiver, call(call.arguments[1], "getConfig"), model)).bind(place, call);
        }
    }

    private static void leave(Call call) {
        LEVELS.get().removeIf(level -> level.call == call);
        Model.finish(call);
    }

    private static void describe(Object deserializer, Object config, Model model) {
        model.ignoresCase = Boolean.TRUE.equals(Reflect.get(Reflect.get(deserializer, "_beanProperties"), "_caseInsensitive"));
        for (Iterator<?> properties = call(deserializer, "properties"); properties.hasNext();) {
            Object property = properties.next();
            Object annotated = call(property, "getMember");
            List<String> keys = new ArrayList<>(List.of(Reflect.<String>call(property, "getName")));
            if (annotated == null || Reflect.hasMethod(property, "isInjectionOnly") && Reflect.<Boolean>call(property, "isInjectionOnly")) {
                continue;
            }
            if (Reflect.hasMethod(property, "findAliases", config)) {
                Reflect.<List<?>>call(property, "findAliases", config).forEach(alias -> keys.add(call(alias, "getSimpleName")));
            }
            Member member = call(annotated, "getMember");
            String name = nameOf(annotated, member, keys.get(0));
            keys.forEach(key -> model.add(member.getDeclaringClass(), name, key));
        }
    }

    /** The name of a field, a setter's property or a creator's parameter. A class file may lack the last, which then goes by its key. */
    private static String nameOf(Object annotated, Member member, String key) {
        if (Reflect.isA(annotated, ".AnnotatedParameter")) {
            Parameter parameter = ((Executable) member).getParameters()[Reflect.<Integer>call(annotated, "getIndex")];
            return parameter.isNamePresent() ? parameter.getName() : key;
        }
        String name = member.getName();
        String property = member instanceof Field ? name : name.replaceFirst("^(set|get|with)(?=\\p{Lu})", "");
        return property.equals(name) ? name : Character.toLowerCase(property.charAt(0)) + property.substring(1);
    }

    @Override
    public Object member(Object node, String step, boolean isElement) {
        return isElement ? call(node, "get", Integer.parseInt(step)) : call(node, "get", step);
    }

    @Override
    public Object parse(Object neighbour, String json) {
        return call(Reflect.make(Reflect.type(neighbour, "com.fasterxml.jackson.databind.ObjectMapper")), "readTree", json);
    }
}
