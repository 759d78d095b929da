package httpmut.rewriting;

import java.nio.ByteBuffer;

/** Sends a class's calls of {@code Map.get} through the hooks. The JDK's maps are loaded too early to get hooks of their own. */
final class MapCalls {
    private static final int TABLESWITCH = 170;
    private static final int LOOKUPSWITCH = 171;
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

    private MapCalls() {}

    static void redirect(ClassFile file) {
        redirect(file, "get", "(Ljava/util/Map;Ljava/lang/Object;)Ljava/lang/Object;");
        redirect(file, "getOrDefault", "(Ljava/util/Map;Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;");
    }

    private static void redirect(ClassFile file, String name, String descriptor) {
        int original = file.findMember(ClassFile.INTERFACE_METHOD, "java/util/Map", name);
        if (original == 0) {
            return;
        }
        int hooked = file.addMember(ClassFile.METHOD, Wrapper.HOOKS, name, descriptor);
        for (ClassFile.Method method : file.methods) {
            byte[] attribute = file.attribute(method.attributes, "Code");
            if (attribute == null) {
                continue;
            }
            int length = ByteBuffer.wrap(attribute).getInt(CODE_START - 4);
            ByteBuffer code = ByteBuffer.wrap(attribute, CODE_START, length).slice();
            for (int at = 0; at < length; at = after(code, at)) {
                if ((code.get(at) & 0xff) == INVOKEINTERFACE && code.getChar(at + 1) == original) {
                    // Two instructions that do nothing keep all offsets as they are.
                    code.put(at, (byte) Wrapper.INVOKESTATIC).putChar(at + 1, (char) hooked).putChar(at + 3, '\0');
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
