package httpmut.watcher;

import httpmut.Json;
import httpmut.plugin.Notes;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.security.CodeSource;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalAmount;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Date;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Set;

/** Notes the values that a test's variables hold, by way of expressions that the compiler takes in that test. */
public final class Watcher {
    private static final int MOST_NODES = 3000;
    private static final int MOST_ELEMENTS = 4;
    private static final int DEEPEST = 9;

    private final Class<?> test;
    private final List<Object> nodes = new ArrayList<>();
    /** The shortest expressions are visited first. */
    private final PriorityQueue<Node> waiting = new PriorityQueue<>(Comparator.<Node>comparingInt(node -> node.cost).thenComparingInt(node -> node.position));
    private final Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());

    private static final class Node {
        int position;
        int cost;
        Object value;
        StaticType type;
    }

    private Watcher(Class<?> test) {
        this.test = test;
    }

    /** {@code variables} has, for each, its name, its type as the source spells it, and its value. */
    public static void watch(int file, int point, Class<?> test, Object[] variables) {
        Watcher watcher = new Watcher(test);
        for (int at = 0; at < variables.length; at += 3) {
            watcher.add(null, 0, Json.object("variable", variables[at]), variables[at + 2], StaticType.spelt((String) variables[at + 1]));
        }
        while (!watcher.waiting.isEmpty() && watcher.nodes.size() < MOST_NODES) {
            Node node = watcher.waiting.remove();
            if (watcher.seen.add(node.value)) {
                watcher.visit(node);
            }
        }
        Notes.log("N watched " + Json.write(Json.object("file", file, "point", point, "test", Notes.runningTest(), "nodes", watcher.nodes)));
    }

    private void add(Node parent, int cost, Object step, Object value, StaticType type) {
        Object scalar = scalar(value, type);
        Node node = new Node();
        node.position = nodes.size();
        node.cost = parent == null ? 0 : parent.cost + cost;
        node.value = value;
        node.type = type;
        nodes.add(Arrays.asList(parent == null ? null : parent.position, step, scalar));
        if (scalar == null && node.cost < DEEPEST) {
            waiting.add(node);
        }
    }

    /** The value as the note has it, or null if it is no scalar. A number is spelt as a literal of its own type. */
    private static Object scalar(Object value, StaticType type) {
        if (value == null) {
            return "null";
        } else if (value instanceof String) {
            return Json.object("string", value);
        } else if (value instanceof Boolean) {
            return !type.isPrimitive() && type.of(value) != Boolean.class ? null : Json.object("bool", value);
        }
        boolean isWhole = value instanceof Integer || value instanceof Long || value instanceof Short || value instanceof Byte;
        boolean isFraction = (value instanceof Double || value instanceof Float) && Double.isFinite(((Number) value).doubleValue());
        String suffix = value instanceof Long ? "L" : value instanceof Float ? "f" : "";
        String cast = value instanceof Short ? "(short) " : value instanceof Byte ? "(byte) " : "";
        return (isWhole || isFraction) && type.isPrimitive() ? Json.object("number", cast + value + suffix) : null;
    }

    private void visit(Node node) {
        Object value = node.value;
        Class<?> type = node.type.of(value);
        if (value instanceof Number && Number.class.isAssignableFrom(type) && !(value instanceof BigDecimal || value instanceof BigInteger)) {
            // A boxed number fits several of JUnit's assertions, and its primitive value only one.
            String primitive = value instanceof Integer ? "int" : value.getClass().getSimpleName().toLowerCase(Locale.ROOT);
            addCall(node, primitive + "Value");
        } else if (isShownAsText(value)) {
            add(node, 0, Json.object("call", "toString"), value.toString(), StaticType.spelt("String"));
        } else if (type.isArray()) {
            add(node, 1, Json.object("attribute", "length"), Array.getLength(value), StaticType.spelt("int"));
            for (int at = 0; at < Math.min(Array.getLength(value), MOST_ELEMENTS); at++) {
                add(node, at, Json.object("index", at), Array.get(value, at), node.type.element());
            }
        } else if (Collection.class.isAssignableFrom(type) || Map.class.isAssignableFrom(type)) {
            visitCollection(node, type);
        } else if (type == Optional.class || type == Date.class) {
            addCall(node, type == Date.class ? "getTime" : "get");
        } else if (isData(type) && isData(value.getClass())) {
            visitMembers(node, type);
        }
    }

    private static boolean isShownAsText(Object value) {
        return value instanceof Enum || value instanceof Number || value instanceof Boolean || value instanceof Character
            || value instanceof TemporalAccessor || value instanceof TemporalAmount
            || value instanceof java.net.URI || value instanceof java.net.URL || value instanceof java.util.UUID;
    }

    private void visitCollection(Node node, Class<?> type) {
        Object value = node.value;
        // Another collection may fetch its pages as it is read.
        if (isData(value.getClass())) {
            return;
        }
        add(node, 1, "length", value instanceof Map ? ((Map<?, ?>) value).size() : ((Collection<?>) value).size(), StaticType.spelt("int"));
        if (List.class.isAssignableFrom(type)) {
            for (int at = 0; at < Math.min(((List<?>) value).size(), MOST_ELEMENTS); at++) {
                add(node, at, Json.object("element", at), ((List<?>) value).get(at), node.type.argument(value, List.class, 0));
            }
        } else if (value instanceof Map) {
            ((Map<?, ?>) value).forEach((key, member) -> {
                if (key instanceof String) {
                    add(node, 1, Json.object("key", key), member, node.type.argument(value, Map.class, 1));
                }
            });
        }
    }

    /** Whether the class is the user's. Libraries are in jars, and their objects are mocks, servers and connections. */
    private static boolean isData(Class<?> type) {
        CodeSource source = type.getProtectionDomain().getCodeSource();
        return source != null && source.getLocation() != null && source.getLocation().getPath().endsWith("/") && !type.getName().contains("$Mock");
    }

    private void visitMembers(Node node, Class<?> type) {
        List<Member> members = new ArrayList<>();
        for (Class<?> owner = type; owner != null && isData(owner); owner = owner.getSuperclass()) {
            List<Member> own = new ArrayList<>(Arrays.asList(owner.getDeclaredMethods()));
            own.addAll(Arrays.asList(owner.getDeclaredFields()));
            // The JVM lists methods in no fixed order.
            own.sort(Comparator.comparing(member -> (member instanceof Field) + member.getName()));
            members.addAll(own);
        }
        Set<String> shown = new HashSet<>();
        for (Member member : isVisible(type, type.getModifiers()) ? members : Collections.<Member>emptyList()) {
            String field = member instanceof Field ? member.getName() : fieldBehind((Method) member, node.value.getClass());
            boolean isUsable = field != null && !member.isSynthetic() && !Modifier.isStatic(member.getModifiers());
            if (isUsable && isVisible(member.getDeclaringClass(), member.getModifiers()) && shown.add(field)) {
                addMember(node, member, field);
            }
        }
    }

    /** The field that a getter is named after, or null. Any other method may make a request. */
    private static String fieldBehind(Method method, Class<?> type) {
        if (method.getParameterCount() + method.getTypeParameters().length + method.getExceptionTypes().length > 0 || method.getReturnType() == void.class) {
            return null;
        }
        String name = plainName(method.getName().replaceFirst("^get(?=\\p{Lu})", ""));
        for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
            for (Field field : owner.getDeclaredFields()) {
                if (plainName(field.getName()).equals(name)) {
                    return field.getName();
                }
            }
        }
        return null;
    }

    private static String plainName(String name) {
        return name.replaceFirst("^([iI]s|m)(?=\\p{Lu})", "").replace("_", "").toLowerCase(Locale.ROOT);
    }

    private boolean isVisible(Class<?> owner, int modifiers) {
        return Modifier.isPublic(modifiers) || !Modifier.isPrivate(modifiers) && packageOf(owner).equals(packageOf(test));
    }

    private static String packageOf(Class<?> type) {
        return type.getName().substring(0, type.getName().lastIndexOf('.') + 1);
    }

    private void addCall(Node node, String name) {
        try {
            addMember(node, node.type.of(node.value).getMethod(name), null);
        } catch (NoSuchMethodException missing) {
            return;
        }
    }

    /** {@code name} is that of the field which the member gives, if any. */
    private void addMember(Node node, Member member, String name) {
        try {
            ((AccessibleObject) member).setAccessible(true);
            if (member instanceof Field) {
                Field field = (Field) member;
                StaticType type = node.type.member(node.value, field.getGenericType(), field.getType());
                add(node, 1, Json.object("attribute", field.getName()), field.get(node.value), type);
            } else {
                Method method = (Method) member;
                StaticType type = node.type.member(node.value, method.getGenericReturnType(), method.getReturnType());
                Object step = name == null ? Json.object("call", method.getName()) : Json.object("getter", Arrays.asList(name, method.getName()));
                add(node, 1, step, method.invoke(node.value), type);
            }
        } catch (ReflectiveOperationException | RuntimeException failed) {
            // An assertion can't use this expression either.
            return;
        }
    }
}
