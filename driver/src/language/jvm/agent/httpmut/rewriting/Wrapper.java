package httpmut.rewriting;

import httpmut.rewriting.ClassFile.Bytes;
import httpmut.rewriting.ClassFile.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;

/**
 * Puts a hook around a method. The method's own code moves, unchanged, into a new private method, and this takes its place:
 *
 * <pre>
 * Call call = Hooks.enter(hook, this, new Object[] {arguments});
 * try { result = original(call.arguments); } catch (Throwable error) { throw Hooks.fail(error, call); }
 * return Hooks.leave(result, call);
 * </pre>
 */
final class Wrapper {
    static final String HOOKS = "httpmut/hooks/Hooks";
    private static final String CALL = "httpmut/hooks/Call";

    private static final int SYNTHETIC = 0x1000;
    private static final int FULL_FRAME = 255;
    private static final int UNUSED_VARIABLE = 0;
    private static final int OBJECT_VARIABLE = 7;

    private static final int ACONST_NULL = 1;
    private static final int SIPUSH = 17;
    private static final int ILOAD = 21;
    private static final int ALOAD = 25;
    private static final int AALOAD = 50;
    private static final int ASTORE = 58;
    private static final int AASTORE = 83;
    private static final int DUP = 89;
    private static final int IRETURN = 172;
    private static final int RETURN = 177;
    private static final int GETFIELD = 180;
    private static final int INVOKEVIRTUAL = 182;
    private static final int INVOKESPECIAL = 183;
    static final int INVOKESTATIC = 184;
    private static final int ANEWARRAY = 189;
    private static final int ATHROW = 191;
    private static final int CHECKCAST = 192;

    private static final String PRIMITIVES = "ZBCSIJFD";
    private static final String[] BOXES = {"Boolean", "Byte", "Character", "Short", "Integer", "Long", "Float", "Double"};
    private static final String[] UNBOXED = {"boolean", "byte", "char", "short", "int", "long", "float", "double"};

    private final ClassFile file;
    private final Bytes code = new Bytes();
    private final boolean isStatic;
    private final String descriptor;
    private final List<String> parameters = new ArrayList<>();
    private final String result;
    /** The variable that holds the call. It follows the parameters. */
    private int call;

    Wrapper(ClassFile file, Method method) {
        this.file = file;
        isStatic = Modifier.isStatic(method.access);
        descriptor = file.text(method.descriptor);
        int start = 1;
        for (int at = start; descriptor.charAt(at) != ')'; at++) {
            at = descriptor.charAt(at) == 'L' ? descriptor.indexOf(';', at) : at;
            if (descriptor.charAt(at) != '[') {
                parameters.add(descriptor.substring(start, at + 1));
                start = at + 1;
            }
        }
        result = descriptor.substring(start + 1);
    }

    /** Leaves a method without code as it is. */
    void wrap(Method method, int hook) {
        byte[] ownCode = file.attribute(method.attributes, "Code");
        if (ownCode == null) {
            return;
        }
        String movedName = file.text(method.name) + Rewriter.MOVED + hook;
        Method moved = new Method();
        moved.access = Modifier.PRIVATE | SYNTHETIC | (method.access & Modifier.STATIC);
        moved.name = file.addText(movedName);
        moved.descriptor = method.descriptor;
        moved.attributes.add(ownCode);
        file.methods.add(moved);

        enter(hook);
        int tryStart = code.size();
        callMoved(movedName);
        int tryEnd = code.size();
        leave();
        int handler = code.size();
        code.u1(ALOAD, call);
        invoke(INVOKESTATIC, HOOKS, "fail", "(Ljava/lang/Throwable;L" + CALL + ";)Ljava/lang/Throwable;");
        code.u1(ATHROW);

        Bytes body = new Bytes().u2(call + 8, call + 1).measured(code).u2(1, tryStart, tryEnd, handler, 0);
        body.u2(1, file.addText("StackMapTable")).measured(frameAt(handler));
        // The original name of the attribute lets a further hook find this code.
        Bytes attribute = new Bytes().u1(ownCode[0], ownCode[1]).measured(body);
        method.attributes.set(method.attributes.indexOf(ownCode), attribute.toByteArray());
    }

    private void enter(int hook) {
        code.u1(SIPUSH).u2(hook);
        if (isStatic) {
            code.u1(ACONST_NULL);
        } else {
            code.u1(ALOAD, call++);
        }
        code.u1(SIPUSH).u2(parameters.size()).u1(ANEWARRAY).u2(file.addClass("java/lang/Object"));
        for (int position = 0; position < parameters.size(); position++) {
            String type = parameters.get(position);
            code.u1(DUP, SIPUSH).u2(position).u1(ILOAD + opcodeOffset(type), call);
            box(type);
            code.u1(AASTORE);
            call += type.equals("J") || type.equals("D") ? 2 : 1;
        }
        invoke(INVOKESTATIC, HOOKS, "enter", "(ILjava/lang/Object;[Ljava/lang/Object;)L" + CALL + ";");
        code.u1(ASTORE, call);
    }

    private void callMoved(String name) {
        if (!isStatic) {
            code.u1(ALOAD, 0);
        }
        for (int position = 0; position < parameters.size(); position++) {
            code.u1(ALOAD, call, GETFIELD).u2(file.addMember(ClassFile.FIELD, CALL, "arguments", "[Ljava/lang/Object;"));
            code.u1(SIPUSH).u2(position).u1(AALOAD);
            cast(parameters.get(position));
        }
        invoke(isStatic ? INVOKESTATIC : INVOKESPECIAL, file.name(), name, descriptor);
    }

    private void leave() {
        boolean isVoid = result.equals("V");
        if (isVoid) {
            code.u1(ACONST_NULL);
        }
        box(result);
        code.u1(ALOAD, call);
        invoke(INVOKESTATIC, HOOKS, "leave", "(Ljava/lang/Object;L" + CALL + ";)Ljava/lang/Object;");
        if (!isVoid) {
            cast(result);
        }
        code.u1(isVoid ? RETURN : IRETURN + opcodeOffset(result));
    }

    /** Tells the verifier that the handler has the call in its variable, and the error on the stack. */
    private Bytes frameAt(int handler) {
        Bytes table = new Bytes().u2(1).u1(FULL_FRAME).u2(handler, call + 1);
        for (int variable = 0; variable < call; variable++) {
            table.u1(UNUSED_VARIABLE);
        }
        table.u1(OBJECT_VARIABLE).u2(file.addClass(CALL));
        return table.u2(1).u1(OBJECT_VARIABLE).u2(file.addClass("java/lang/Throwable"));
    }

    /** How far the opcode that loads or returns this type is from that for an int. */
    private static int opcodeOffset(String type) {
        return type.length() > 1 ? 4 : "JFD".indexOf(type) + 1;
    }

    private void box(String type) {
        int kind = PRIMITIVES.indexOf(type.charAt(0));
        if (kind >= 0) {
            String box = "java/lang/" + BOXES[kind];
            invoke(INVOKESTATIC, box, "valueOf", "(" + type + ")L" + box + ";");
        }
    }

    private void cast(String type) {
        int kind = PRIMITIVES.indexOf(type.charAt(0));
        if (kind < 0) {
            code.u1(CHECKCAST).u2(file.addClass(type.startsWith("L") ? type.substring(1, type.length() - 1) : type));
        } else {
            code.u1(CHECKCAST).u2(file.addClass("java/lang/" + BOXES[kind]));
            invoke(INVOKEVIRTUAL, "java/lang/" + BOXES[kind], UNBOXED[kind] + "Value", "()" + type);
        }
    }

    private void invoke(int opcode, String owner, String name, String type) {
        code.u1(opcode).u2(file.addMember(ClassFile.METHOD, owner, name, type));
    }
}
