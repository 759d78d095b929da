package httpmut.rewriting;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A class file, whose methods can be replaced and whose constants can be added to. Chapter 4 of the JVM's specification has the format. */
public final class ClassFile {
    private static final int TEXT = 1;
    private static final int LONG = 5;
    private static final int DOUBLE = 6;
    private static final int CLASS = 7;
    static final int FIELD = 9;
    static final int METHOD = 10;
    static final int INTERFACE_METHOD = 11;
    private static final int NAME_AND_TYPE = 12;
    /** The size of a constant after its tag, by that tag. A text states its own. */
    private static final int[] SIZES = {0, 2, 0, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, 0, 0, 3, 2, 4, 4, 2, 2};
    private static final int CONSTANTS_START = 10;

    final List<Method> methods = new ArrayList<>();

    private final byte[] bytes;
    /** Where each of the original constants starts. */
    private final int[] constants;
    private final int constantsEnd;
    private final int methodsStart;
    private final int methodsEnd;
    private final Bytes addedConstants = new Bytes();
    private int constantCount;

    /** A method. Each of its attributes is whole, with its name and its length. */
    static final class Method {
        int access;
        int name;
        int descriptor;
        List<byte[]> attributes = new ArrayList<>();
    }

    /** Writes numbers with the highest byte first. */
    static final class Bytes extends ByteArrayOutputStream {
        Bytes u1(int... values) {
            for (int value : values) {
                write(value);
            }
            return this;
        }

        Bytes u2(int... values) {
            for (int value : values) {
                u1(value >> 8, value);
            }
            return this;
        }

        Bytes all(byte[] more) {
            write(more, 0, more.length);
            return this;
        }

        /** Writes the length of {@code inner} in four bytes, and then its contents. */
        Bytes measured(Bytes inner) {
            return u2(inner.size() >> 16, inner.size()).all(inner.toByteArray());
        }
    }

    /** Null if the class was not loaded from a file. */
    public static ClassFile of(Class<?> type) {
        try (InputStream file = type.getResourceAsStream("/" + type.getName().replace('.', '/') + ".class")) {
            Bytes all = new Bytes();
            byte[] chunk = new byte[8192];
            for (int count; file != null && (count = file.read(chunk)) > 0;) {
                all.write(chunk, 0, count);
            }
            return file == null ? null : new ClassFile(all.toByteArray());
        } catch (IOException unreadable) {
            return null;
        }
    }

    ClassFile(byte[] file) {
        this(file, true);
    }

    private ClassFile(byte[] file, boolean readsMethods) {
        bytes = file;
        constantCount = u2(CONSTANTS_START - 2);
        constants = new int[constantCount];
        int at = CONSTANTS_START;
        for (int number = 1; number < constantCount; number++) {
            int tag = file[at];
            constants[number] = at;
            at += 1 + SIZES[tag] + (tag == TEXT ? u2(at + 1) : 0);
            number += tag == LONG || tag == DOUBLE ? 1 : 0;
        }
        constantsEnd = at;
        int interfaces = at + 6;
        // Fields have the same layout as methods.
        methodsStart = readsMethods ? readMembers(interfaces + 2 + 2 * u2(interfaces), new ArrayList<>()) : 0;
        methodsEnd = readsMethods ? readMembers(methodsStart, methods) : 0;
    }

    /** Reads no more of the file than it must, since this is asked of every class. */
    static String superclassIn(byte[] file) {
        ClassFile head = new ClassFile(file, false);
        return head.className(head.u2(head.constantsEnd + 4));
    }

    /** Gives the offset after them. */
    private int readMembers(int start, List<Method> members) {
        int at = start + 2;
        for (int left = u2(start); left > 0; left--) {
            Method member = new Method();
            member.access = u2(at);
            member.name = u2(at + 2);
            member.descriptor = u2(at + 4);
            at = readAttributes(at + 6, member.attributes);
            members.add(member);
        }
        return at;
    }

    private int readAttributes(int start, List<byte[]> attributes) {
        int at = start + 2;
        for (int left = u2(start); left > 0; left--) {
            int end = at + 6 + (u2(at + 2) << 16 | u2(at + 4));
            attributes.add(Arrays.copyOfRange(bytes, at, end));
            at = end;
        }
        return at;
    }

    private int u2(int at) {
        return (bytes[at] & 0xff) << 8 | bytes[at + 1] & 0xff;
    }

    /** One of the original constants. */
    String text(int constant) {
        return new String(bytes, constants[constant] + 3, u2(constants[constant] + 1), UTF_8);
    }

    private String className(int constant) {
        return text(u2(constants[constant] + 1));
    }

    String name() {
        return className(u2(constantsEnd + 2));
    }

    /** Whether a constant was in the file as it was read. */
    boolean isOriginal(int constant) {
        return constant < constants.length;
    }

    /** Whether the file had a method of this name as it was read. */
    boolean hasMethod(String name) {
        for (Method method : methods) {
            if (isOriginal(method.name) && text(method.name).equals(name)) {
                return true;
            }
        }
        return false;
    }

    boolean isInterface() {
        return java.lang.reflect.Modifier.isInterface(u2(constantsEnd));
    }

    /** The name of the source file without its folder, or null. */
    public String sourceFile() {
        byte[] found = classAttribute("SourceFile");
        return found == null ? null : text(ByteBuffer.wrap(found).getChar(6));
    }

    /** What the compiler has left for debuggers. It may be empty. */
    String debugText() {
        byte[] found = classAttribute("SourceDebugExtension");
        return found == null ? "" : new String(found, 6, found.length - 6, UTF_8);
    }

    private byte[] classAttribute(String name) {
        List<byte[]> attributes = new ArrayList<>();
        readAttributes(methodsEnd, attributes);
        return attribute(attributes, name);
    }

    /** Null if there is none of that name. */
    byte[] attribute(List<byte[]> attributes, String name) {
        for (byte[] attribute : attributes) {
            if (text(ByteBuffer.wrap(attribute).getChar(0)).equals(name)) {
                return attribute;
            }
        }
        return null;
    }

    /** The number of the constant that refers to this method, or 0. */
    int findMethod(String owner, String name, String descriptor) {
        for (int number = 1; number < constants.length; number++) {
            int at = constants[number];
            if (at > 0 && (bytes[at] == METHOD || bytes[at] == INTERFACE_METHOD) && className(u2(at + 1)).equals(owner)
                    && text(u2(constants[u2(at + 3)] + 1)).equals(name)
                    && text(u2(constants[u2(at + 3)] + 3)).equals(descriptor)) {
                return number;
            }
        }
        return 0;
    }

    int addText(String text) {
        byte[] encoded = text.getBytes(UTF_8);
        addedConstants.u1(TEXT).u2(encoded.length).all(encoded);
        return constantCount++;
    }

    int addClass(String name) {
        return add(CLASS, addText(name));
    }

    int addMember(int tag, String owner, String name, String descriptor) {
        return add(tag, addClass(owner), add(NAME_AND_TYPE, addText(name), addText(descriptor)));
    }

    private int add(int tag, int... references) {
        addedConstants.u1(tag).u2(references);
        return constantCount++;
    }

    /** Null if nothing was added, or more than a class can hold. */
    byte[] toBytes() {
        if (constantCount == constants.length || constantCount > Character.MAX_VALUE) {
            return null;
        }
        Bytes file = new Bytes();
        file.write(bytes, 0, CONSTANTS_START - 2);
        file.u2(constantCount).write(bytes, CONSTANTS_START, constantsEnd - CONSTANTS_START);
        file.all(addedConstants.toByteArray()).write(bytes, constantsEnd, methodsStart - constantsEnd);
        file.u2(methods.size());
        for (Method method : methods) {
            file.u2(method.access, method.name, method.descriptor, method.attributes.size());
            method.attributes.forEach(file::all);
        }
        file.write(bytes, methodsEnd, bytes.length - methodsEnd);
        return file.toByteArray();
    }
}
