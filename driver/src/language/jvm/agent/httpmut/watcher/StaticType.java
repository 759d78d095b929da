package httpmut.watcher;

import java.lang.reflect.GenericArrayType;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.lang.reflect.WildcardType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The type that the compiler gives an expression. What can't be told is taken for {@code Object}. */
final class StaticType {
    private static final StaticType UNKNOWN = new StaticType(Object.class, null);
    private static final List<String> PRIMITIVES = Arrays.asList("byte", "short", "int", "long", "float", "double", "boolean");

    /** Null if only the name is known. */
    private final Class<?> raw;
    private final String simpleName;
    private final List<StaticType> arguments = new ArrayList<>();
    /** Null unless this is an array. */
    private StaticType element;

    private StaticType(Class<?> raw, String simpleName) {
        this.raw = raw;
        this.simpleName = simpleName;
    }

    /** Reads a type as a source file has it, such as {@code Page<Item>[]}. */
    static StaticType spelt(String text) {
        String type = text.trim().replaceFirst("^\\? +extends +", "");
        if (type.endsWith("]")) {
            return arrayOf(spelt(type.substring(0, type.lastIndexOf('['))));
        }
        int open = type.indexOf('<');
        String name = open < 0 ? type : type.substring(0, open);
        StaticType spelt = new StaticType(null, name.substring(name.lastIndexOf('.') + 1).trim());
        int depth = 0;
        for (int at = open + 1, start = at; open >= 0 && at < type.length(); at++) {
            depth += type.charAt(at) == '<' ? 1 : type.charAt(at) == '>' ? -1 : 0;
            if (depth < 0 || depth == 0 && type.charAt(at) == ',') {
                spelt.arguments.add(spelt(type.substring(start, at)));
                start = at + 1;
            }
        }
        return spelt;
    }

    private static StaticType arrayOf(StaticType element) {
        StaticType array = new StaticType(null, null);
        array.element = element;
        return array;
    }

    /** {@code known} has what the type variables stand for. */
    private static StaticType from(Type type, Map<Type, StaticType> known) {
        if (type instanceof Class) {
            Class<?> own = (Class<?>) type;
            return own.isArray() ? arrayOf(from(own.getComponentType(), known)) : new StaticType(own, own.getSimpleName());
        } else if (type instanceof GenericArrayType) {
            return arrayOf(from(((GenericArrayType) type).getGenericComponentType(), known));
        } else if (type instanceof WildcardType) {
            return from(((WildcardType) type).getUpperBounds()[0], known);
        } else if (type instanceof TypeVariable) {
            return known.getOrDefault(type, UNKNOWN);
        }
        StaticType generic = from(((ParameterizedType) type).getRawType(), known);
        for (Type argument : ((ParameterizedType) type).getActualTypeArguments()) {
            generic.arguments.add(from(argument, known));
        }
        return generic;
    }

    boolean isPrimitive() {
        return PRIMITIVES.contains(simpleName);
    }

    StaticType element() {
        return element;
    }

    /** The class of an expression of this type that has this {@code value}. All arrays give one class. */
    Class<?> of(Object value) {
        if (element != null) {
            return Object[].class;
        }
        Class<?> found = raw != null ? raw : named(value.getClass());
        return found != null ? found : Object.class;
    }

    private Class<?> named(Class<?> type) {
        Class<?> found = type.getSimpleName().equals(simpleName) ? type : null;
        for (Type parent : parents(type)) {
            found = found != null ? found : named(from(parent, new HashMap<>()).raw);
        }
        return found;
    }

    private static List<Type> parents(Class<?> type) {
        List<Type> parents = new ArrayList<>(Arrays.asList(type.getGenericInterfaces()));
        if (type.getGenericSuperclass() != null) {
            parents.add(0, type.getGenericSuperclass());
        }
        return parents;
    }

    /** The type of a member that is {@code declared} so. */
    StaticType member(Object value, Type declared, Class<?> erased) {
        Map<Type, StaticType> known = new HashMap<>();
        // All the members of a raw type are raw.
        return bind(of(value), known) ? from(declared, known) : from(erased, known);
    }

    /** The argument at this {@code position} that the type gives a {@code generic} class which it extends. */
    StaticType argument(Object value, Class<?> generic, int position) {
        return member(value, generic.getTypeParameters()[position], Object.class);
    }

    /** Adds what the variables of {@code type} and of its parents stand for. Says whether it has its arguments. */
    private boolean bind(Class<?> type, Map<Type, StaticType> known) {
        if (type.getTypeParameters().length != arguments.size()) {
            return false;
        }
        for (int at = 0; at < arguments.size(); at++) {
            known.put(type.getTypeParameters()[at], arguments.get(at));
        }
        for (Type parent : parents(type)) {
            StaticType own = from(parent, known);
            own.bind(own.raw, known);
        }
        return true;
    }
}
