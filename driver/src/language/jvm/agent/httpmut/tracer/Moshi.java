package httpmut.tracer;

import static httpmut.Reflect.call;

import httpmut.Reflect;
import httpmut.hooks.Call;
import httpmut.rewriting.Rewriter;
import java.io.InputStream;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.List;

/** Follows what Moshi decodes. */
final class Moshi {
    private static final String FROM_JSON = "fromJson(Lcom/squareup/moshi/JsonReader;)Ljava/lang/Object;";
    /** The scopes of a reader inside a list. Those of an object follow them. */
    private static final int LAST_LIST_SCOPE = 2;

    private Moshi() {}

    static void install() {
        Rewriter.onReturn("com/squareup/moshi/JsonReader", "of(", call -> {
            InputStream ahead = call(call(call.arguments[0], "peek"), "inputStream");
            Place.ORIGINS.put(call.result, new Lookahead.OfBytes(ahead).root);
        });
        Rewriter.around("extends com/squareup/moshi/JsonAdapter", FROM_JSON, Moshi::enter, call -> {
            Model.finish(call);
            if (call.kept instanceof Place) {
                Reads.madeMaps(call.result, (Place) call.kept);
            }
        });
    }

    private static void enter(Call call) {
        Object adapter = call.receiver;
        if (Reflect.isA(adapter, "moshi.MapJsonAdapter") || Reflect.isA(adapter, "$ObjectJsonAdapter")) {
            call.kept = placeOf(call.arguments[0]);
        } else if (isOfModel(adapter)) {
            Place place = placeOf(call.arguments[0]);
            if (place != null) {
                Model.of(adapter, model -> describe(adapter, model)).bind(place, call);
            }
        }
    }

    private static boolean isOfModel(Object adapter) {
        String name = adapter.getClass().getName();
        return name.matches("com\\.squareup\\.moshi\\..*(Class|Record|Kotlin)JsonAdapter") || generatedFor(adapter) != null;
    }

    /** The class for which Moshi's code generator has written the adapter, or null. */
    private static Class<?> generatedFor(Object adapter) {
        Type base = adapter.getClass().getGenericSuperclass();
        Type target = base instanceof ParameterizedType ? ((ParameterizedType) base).getActualTypeArguments()[0] : null;
        target = target instanceof ParameterizedType ? ((ParameterizedType) target).getRawType() : target;
        boolean isNamedAfterIt = target instanceof Class && adapter.getClass().getName().equals(target.getTypeName().replace('$', '_') + "JsonAdapter");
        return isNamedAfterIt && Reflect.isA(Reflect.get(adapter, "options"), "$Options") ? (Class<?>) target : null;
    }

    /** The value that the reader is about to give, or null. */
    private static Place placeOf(Object reader) {
        int[] scopes = Reflect.get(reader, "scopes");
        int[] positions = Reflect.get(reader, "pathIndices");
        String[] names = Reflect.get(reader, "pathNames");
        List<String> steps = new ArrayList<>();
        for (int level = 1; level < Reflect.<Integer>get(reader, "stackSize"); level++) {
            steps.add(scopes[level] <= LAST_LIST_SCOPE ? String.valueOf(positions[level]) : names[level]);
        }
        return Place.follow(Place.ORIGINS.get(reader), steps);
    }

    private static void describe(Object adapter, Model model) {
        if (Reflect.isA(adapter, ".ClassJsonAdapter")) {
            for (Object binding : Reflect.<Object[]>get(adapter, "fieldsArray")) {
                Field field = Reflect.get(binding, "field");
                model.add(field.getDeclaringClass(), field.getName(), Reflect.get(binding, "name"));
            }
        } else if (Reflect.isA(adapter, ".RecordJsonAdapter")) {
            for (Object binding : Reflect.<Object[]>get(adapter, "componentBindingsArray")) {
                Object accessor = Reflect.get(binding, "accessor");
                Class<?> record = accessor instanceof Method ? ((Method) accessor).getDeclaringClass()
                    : ((java.lang.invoke.MethodHandle) accessor).type().parameterType(0);
                model.add(record, Reflect.get(binding, "componentName"), Reflect.get(binding, "jsonName"));
            }
        } else if (Reflect.isA(adapter, ".KotlinJsonAdapter")) {
            List<?> bindings = Reflect.get(adapter, Reflect.get(adapter, "nonIgnoredBindings") != null ? "nonIgnoredBindings" : "nonTransientBindings");
            Class<?> mapping = Reflect.type(adapter, "kotlin.reflect.jvm.ReflectJvmMapping");
            for (Object binding : bindings) {
                Object property = Reflect.get(binding, "property");
                Field field = call(mapping, "getJavaField", property);
                Class<?> owner = field != null ? field.getDeclaringClass() : Reflect.<Method>call(mapping, "getJavaGetter", property).getDeclaringClass();
                model.add(owner, call(property, "getName"), Reflect.get(binding, "jsonName"));
            }
        } else {
            for (String key : Reflect.<String[]>get(Reflect.get(adapter, "options"), "strings")) {
                model.addByKey(generatedFor(adapter), key);
            }
        }
    }
}
