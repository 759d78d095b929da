package httpmut.tracer;

import static httpmut.Reflect.call;

import httpmut.Reflect;
import httpmut.hooks.Call;
import httpmut.rewriting.Rewriter;
import httpmut.taps.ParserTap;
import java.io.IOException;
import java.io.Reader;
import java.lang.reflect.Field;
import java.util.Map;

/** Follows what Gson decodes. */
final class Gson implements Tree {
    private static final String READ = "read(Lcom/google/gson/stream/JsonReader;)";
    private static final String BIND = "com/google/gson/internal/bind/";
    private static final String OBJECT = "com/google/gson/JsonObject";
    private static final Tree TREE = new Gson();

    static void install() {
        Rewriter.Action locate = call -> call.kept = placeOf(call.arguments[0]);
        Rewriter.around(BIND + "ReflectiveTypeAdapterFactory$Adapter", READ + "Ljava/lang/Object;", Gson::bind, Model::finish);
        Rewriter.around(BIND + "*", READ + "Lcom/google/gson/JsonElement;", locate, call -> Reads.madeTree(call.result, (Place) call.kept, TREE));
        for (String adapter : new String[] {"MapTypeAdapterFactory$Adapter", "ObjectTypeAdapter"}) {
            Rewriter.around(BIND + adapter, READ + "Ljava/lang/Object;", locate, call -> Reads.madeMaps(call.result, (Place) call.kept));
        }
        // The client may read the stream by itself.
        Rewriter.before("com/google/gson/stream/JsonReader", "fillBuffer(", call -> input(call.receiver));

        String byKey = "get( remove( getAsJsonObject(Ljava getAsJsonArray(Ljava getAsJsonPrimitive(Ljava";
        Rewriter.onReturn(OBJECT, byKey, call -> Reads.value(call, TREE));
        Rewriter.onReturn(OBJECT, "has(", Reads::presence);
        Rewriter.onReturn(OBJECT, "entrySet( asMap(", Reads::listing);
        for (String type : new String[] {OBJECT, "com/google/gson/JsonArray"}) {
            Rewriter.onReturn(type, "deepCopy(", call -> TREE.remember(call.result, Place.ORIGINS.get(call.receiver)));
            Rewriter.onReturn(type, "equals(", Reads::look);
        }
        Rewriter.onReturn("com/google/gson/JsonElement", "toString(", Reads::look);
    }

    private static Lookahead.OfText input(Object reader) throws IOException, IllegalAccessException {
        if (!(Reflect.get(reader, "in") instanceof Lookahead.OfText)) {
            ParserTap.tapGson(reader);
            Reflect.set(reader, "in", new Lookahead.OfText(Reflect.<Reader>get(reader, "in")));
        }
        return Reflect.get(reader, "in");
    }

    /** The object or list that the reader is about to give, or null. */
    private static Place placeOf(Object reader) throws IOException, IllegalAccessException {
        if (Reflect.isA(reader, ".JsonTreeReader")) {
            return Place.ORIGINS.get(call(reader, "peekStack"));
        }
        Lookahead.OfText input = input(reader);
        if (input.root == null) {
            return null;
        }
        int offset = input.given - Reflect.<Integer>get(reader, "limit") + Reflect.<Integer>get(reader, "pos");
        if (Reflect.<Integer>get(reader, "peeked") != 0) {
            // The reader has looked at the next token, and so is past its bracket.
            return input.root.document.startingAt(offset - 1);
        }
        String text = input.root.document.text;
        while (offset < text.length() && " \t\r\n:,\uFEFF".indexOf(text.charAt(offset)) >= 0) {
            offset++;
        }
        return input.root.document.startingAt(offset);
    }

    private static void bind(Call call) throws IOException, IllegalAccessException {
        Place place = placeOf(call.arguments[0]);
        if (place != null) {
            Model.of(call.receiver, model -> describe(call.receiver, model)).bind(place, call);
        }
    }

    private static void describe(Object adapter, Model model) {
        Object data = Reflect.get(adapter, "fieldsData");
        Map<String, ?> byKey = data != null ? Reflect.get(data, "deserializedFields") : Reflect.get(adapter, "boundFields");
        byKey.forEach((key, bound) -> {
            // Before version 2.10 the field is a variable of an anonymous class.
            Field field = Reflect.get(bound, Reflect.get(bound, "field") != null ? "field" : "val$field");
            if (!Boolean.FALSE.equals(Reflect.get(bound, "deserialized"))) {
                model.add(field.getDeclaringClass(), field.getName(), key);
            }
        });
    }

    @Override
    public Object member(Object node, String step, boolean isElement) {
        if (!Reflect.isA(node, isElement ? ".JsonArray" : ".JsonObject")) {
            return null;
        }
        return isElement ? call(node, "get", Integer.parseInt(step)) : call(node, "get", step);
    }

    @Override
    public Object parse(Object neighbour, String json) {
        return call(Reflect.make(Reflect.type(neighbour, "com.google.gson.JsonParser")), "parse", json);
    }
}
