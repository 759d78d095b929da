package httpmut.rewriting;

import java.nio.ByteBuffer;

/** Sends a class's calls of some of the JDK's methods through the hooks. The JDK's classes are loaded too early to get hooks of their own. */
final class CallSites {
    private static final int TABLESWITCH = 170;
    private static final int LOOKUPSWITCH = 171;
    private static final int INVOKEVIRTUAL = 182;
    private static final int INVOKEINTERFACE = 185;
    private static final int WIDE = 196;
    private static final int IINC = 132;
    /** The offset of the instructions in a Code attribute. */
    private static final int CODE_START = 14;
    /** The length of each instruction, by its opcode, with forty to a row. */
    private static final String LENGTHS =
        "1111111111111111232332222211111111111111"
        + "1111111111111122222111111111111111111111"
        + "1111111111111111111111111111111111111111"
        + "1111111111113111111111111111111113333333"
        + "3333333332001111113333333553231133110433"
        + "55";

    private CallSites() {}

    static void redirectMapReads(ClassFile file) {
        redirect(file, "java/util/Map", "get", "(Ljava/lang/Object;)Ljava/lang/Object;");
        redirect(file, "java/util/Map", "getOrDefault", "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;");
    }

    static void redirectWaits(ClassFile file) {
        redirect(file, "java/util/concurrent/CountDownLatch", "await", "(JLjava/util/concurrent/TimeUnit;)Z");
    }

    /** The hook has the name of the method, and takes its receiver as the first argument. */
    private static void redirect(ClassFile file, String owner, String name, String descriptor) {
        int original = file.findMethod(owner, name, descriptor);
        if (original == 0) {
            return;
        }
        int hooked = file.addMember(ClassFile.METHOD, Wrapper.HOOKS, name, "(L" + owner + ";" + descriptor.substring(1));
        for (ClassFile.Method method : file.methods) {
            byte[] attribute = file.attribute(method.attributes, "Code");
            if (attribute == null) {
                continue;
            }
            int length = ByteBuffer.wrap(attribute).getInt(CODE_START - 4);
            ByteBuffer code = ByteBuffer.wrap(attribute, CODE_START, length).slice();
            for (int at = 0; at < length; at = after(code, at)) {
                int opcode = code.get(at) & 0xff;
                if ((opcode == INVOKEVIRTUAL || opcode == INVOKEINTERFACE) && code.getChar(at + 1) == original) {
                    code.put(at, (byte) Wrapper.INVOKESTATIC).putChar(at + 1, (char) hooked);
                    if (opcode == INVOKEINTERFACE) {
                        // Two instructions that do nothing keep all offsets as they are.
                        code.putChar(at + 3, '\0');
                    }
                }
            }
        }
    }

    /** The offset of the next instruction. */
    private static int after(ByteBuffer code, int at) {
        int opcode = code.get(at) & 0xff;
        int aligned = (at + 4) & ~3;
        switch (opcode) {
            case TABLESWITCH:
                return aligned + 12 + 4 * (code.getInt(aligned + 8) - code.getInt(aligned + 4) + 1);
            case LOOKUPSWITCH:
                return aligned + 8 + 8 * code.getInt(aligned + 4);
            case WIDE:
                return at + ((code.get(at + 1) & 0xff) == IINC ? 6 : 4);
            default:
                return at + LENGTHS.charAt(opcode) - '0';
        }
    }
}
