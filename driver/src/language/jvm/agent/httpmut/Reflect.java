package httpmut;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Uses the libraries of the tests, against which the agent is not compiled. A receiver that is a class stands for its static members. */
public final class Reflect {
    private static final Map<List<Object>, Optional<Member>> FOUND = new ConcurrentHashMap<>();

    private Reflect() {}

    /** Answers the calls of an implemented interface. */
    public interface Answer {
        Object to(String method, Object[] arguments) throws Exception;
    }

    /** The class of this name that the class of {@code neighbour} sees. */
    public static Class<?> type(Object neighbour, String name) {
        try {
            return Class.forName(name, false, typeOf(neighbour).getClassLoader());
        } catch (ClassNotFoundException missing) {
            throw new IllegalStateException(missing);
        }
    }

    /** Whether the class of {@code object} or one that it extends has a name with this ending. */
    public static boolean isA(Object object, String ending) {
        Class<?> type = object == null ? null : object.getClass();
        while (type != null && !type.getName().endsWith(ending)) {
            type = type.getSuperclass();
        }
        return type != null;
    }

    @SuppressWarnings("unchecked")
    public static <T> T call(Object receiver, String name, Object... arguments) {
        Method method = (Method) find(typeOf(receiver), name, arguments);
        try {
            if (method == null) {
                throw new NoSuchMethodException(typeOf(receiver).getName() + "." + name);
            }
            return (T) method.invoke(receiver, arguments);
        } catch (ReflectiveOperationException error) {
            throw unchecked(error);
        }
    }

    public static boolean hasMethod(Object receiver, String name, Object... arguments) {
        return find(typeOf(receiver), name, arguments) != null;
    }

    public static Object make(Class<?> type, Object... arguments) {
        try {
            for (Constructor<?> constructor : type.getConstructors()) {
                if (takes(constructor, arguments)) {
                    return constructor.newInstance(arguments);
                }
            }
            throw new NoSuchMethodException(type.getName());
        } catch (ReflectiveOperationException error) {
            throw unchecked(error);
        }
    }

    /** Null if there is no such field. */
    @SuppressWarnings("unchecked")
    public static <T> T get(Object receiver, String name) {
        Field field = (Field) find(typeOf(receiver), name, null);
        try {
            return field == null ? null : (T) field.get(receiver);
        } catch (IllegalAccessException error) {
            throw unchecked(error);
        }
    }

    public static void set(Object receiver, String name, Object value) throws IllegalAccessException {
        ((Field) find(typeOf(receiver), name, null)).set(receiver, value);
    }

    public static Object array(Class<?> type, Object element) {
        Object array = Array.newInstance(type, 1);
        Array.set(array, 0, element);
        return array;
    }

    public static Object implement(Answer answer, Class<?>... types) {
        return Proxy.newProxyInstance(types[0].getClassLoader(), types, (proxy, method, arguments) -> {
            switch (method.getName()) {
                case "equals":
                    return proxy == arguments[0];
                case "hashCode":
                    return System.identityHashCode(proxy);
                case "toString":
                    return "httpmut";
                default:
                    Object result = answer.to(method.getName(), arguments);
                    // TestNG asks its listeners whether they are enabled.
                    return result == null && method.getReturnType() == boolean.class ? Boolean.TRUE : result;
            }
        });
    }

    private static RuntimeException unchecked(ReflectiveOperationException error) {
        return new IllegalStateException(error instanceof InvocationTargetException ? error.getCause() : error);
    }

    private static Class<?> typeOf(Object receiver) {
        return receiver instanceof Class ? (Class<?>) receiver : receiver.getClass();
    }

    /** The method that takes these {@code arguments} or, if they are null, the field. */
    private static Member find(Class<?> type, String name, Object[] arguments) {
        List<Object> key = new ArrayList<>(Arrays.asList(type, name, arguments == null));
        for (Object argument : arguments == null ? new Object[0] : arguments) {
            key.add(argument == null ? null : argument.getClass());
        }
        Optional<Member> found = FOUND.get(key);
        if (found == null) {
            found = Optional.ofNullable(search(type, name, arguments));
            found.ifPresent(Reflect::open);
            FOUND.put(key, found);
        }
        return found.orElse(null);
    }

    private static Member search(Class<?> type, String name, Object[] arguments) {
        for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
            for (Member member : arguments == null ? owner.getDeclaredFields() : owner.getDeclaredMethods()) {
                if (member.getName().equals(name) && (arguments == null || takes((Method) member, arguments))) {
                    return member;
                }
            }
        }
        // The default methods of interfaces are among these.
        for (Method method : arguments == null ? new Method[0] : type.getMethods()) {
            if (method.getName().equals(name) && takes(method, arguments)) {
                return method;
            }
        }
        return null;
    }

    private static boolean takes(Executable method, Object[] arguments) {
        Class<?>[] types = method.getParameterTypes();
        boolean fits = types.length == arguments.length;
        for (int at = 0; fits && at < types.length; at++) {
            Class<?> boxed = types[at].isPrimitive() ? Array.get(Array.newInstance(types[at], 1), 0).getClass() : types[at];
            fits = arguments[at] == null ? !types[at].isPrimitive() : boxed.isInstance(arguments[at]);
        }
        return fits;
    }

    /** A library on the module path is opened to the agent first. */
    private static void open(Member member) {
        try {
            ((AccessibleObject) member).setAccessible(true);
        } catch (RuntimeException closed) {
            try {
                Method moduleOf = Class.class.getMethod("getModule");
                String owner = member.getDeclaringClass().getName();
                Set<?> agent = Collections.singleton(moduleOf.invoke(Reflect.class));
                Map<?, ?> opens = Collections.singletonMap(owner.substring(0, owner.lastIndexOf('.')), agent);
                java.lang.instrument.Instrumentation.class
                    .getMethod("redefineModule", moduleOf.getReturnType(), Set.class, Map.class, Map.class, Set.class, Map.class)
                    .invoke(Agent.instrumentation, moduleOf.invoke(member.getDeclaringClass()), Collections.emptySet(),
                        Collections.emptyMap(), opens, Collections.emptySet(), Collections.emptyMap());
            } catch (ReflectiveOperationException error) {
                throw unchecked(error);
            }
            ((AccessibleObject) member).setAccessible(true);
        }
    }
}
