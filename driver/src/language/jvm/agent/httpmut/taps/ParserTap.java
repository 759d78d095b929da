package httpmut.taps;

import static httpmut.Reflect.call;
import static java.nio.charset.StandardCharsets.UTF_8;

import httpmut.Reflect;
import httpmut.code.Callers;
import httpmut.code.Line;
import httpmut.code.WeakIdentityMap;
import httpmut.hooks.Call;
import httpmut.plugin.Notes;
import httpmut.rewriting.Rewriter;
import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/** The tap on JSON parsers. It sees the text that a test hands to the client past every HTTP library. */
public final class ParserTap {
    private static final File MARK = new File(Driver.FOLDER, "wants-text");
    private static final int LARGEST_TEXT = 32 << 20;
    /** These parse for their caller. Any other library parses for itself, or has a tap of its own. */
    private static final Pattern PARSERS = Pattern.compile("(com\\.(fasterxml\\.jackson|google\\.gson|squareup\\.moshi)|kotlin)\\..*");
    private static final Pattern CONTAINER = Pattern.compile("\\s*[\\[{]");
    private static final WeakIdentityMap<Boolean> SEEN_READERS = new WeakIdentityMap<>();
    /** The JSON that the client has written itself since the last test ended, perhaps for a request. */
    private static final Set<String> WRITTEN = ConcurrentHashMap.newKeySet();

    private static boolean isInstalled;

    private ParserTap() {}

    static void install() {
        isInstalled = true;
        Notes.AT_EACH_END.add(WRITTEN::clear);
        String fromText = "createParser(Ljava/lang/String;) createParser([B) createParser([BII) createParser(Ljava/io/InputStream;)";
        Rewriter.before("com/fasterxml/jackson/core/JsonFactory", fromText, ParserTap::tapJackson);
        Rewriter.before("com/google/gson/stream/JsonReader", "fillBuffer(", call -> tapGson(call.receiver));
        Rewriter.before("com/squareup/moshi/JsonReader", "of(", ParserTap::tapMoshi);

        Rewriter.Action remember = call -> {
            if (MARK.exists() && Line.ofClient(Callers.nearest()) != null) {
                WRITTEN.add(call.result instanceof byte[] ? new String((byte[]) call.result, UTF_8) : (String) call.result);
            }
        };
        Rewriter.onReturn("com/fasterxml/jackson/databind/Object*er", "writeValueAsString( writeValueAsBytes(", remember);
        Rewriter.onReturn("com/fasterxml/jackson/databind/node/BaseJsonNode", "toString(", remember);
        Rewriter.onReturn("com/google/gson/JsonElement", "toString(", remember);
        Rewriter.onReturn("com/google/gson/Gson", "toJson(Ljava/lang/Object;) toJson(Ljava/lang/Object;Ljava/lang/reflect/Type;) "
            + "toJson(Lcom/google/gson/JsonElement;)", remember);
        Rewriter.onReturn("com/squareup/moshi/JsonAdapter", "toJson(Ljava/lang/Object;)", remember);
    }

    /** The client's line that is parsing, if the driver may want its text. */
    private static Line parser() {
        Line line = MARK.exists() ? Line.ofClient(Callers.direct(frame -> PARSERS.matcher(frame.getClassName()).matches())) : null;
        return line == null || Callers.isInStaticInitialiser() ? null : line;
    }

    /** What the client is to get in place of {@code text}, or null if that stays. */
    private static String served(Line parser, String text) {
        boolean isWanted = text.length() <= LARGEST_TEXT && CONTAINER.matcher(text).lookingAt() && !WRITTEN.contains(text);
        return isWanted ? (String) Driver.ask("message", "text", "parser", parser.source.path, "text", text).get("text") : null;
    }

    private static void tapJackson(Call call) throws IOException {
        Object[] arguments = call.arguments;
        boolean isInMemory = arguments[0] instanceof String || arguments[0] instanceof byte[] || arguments[0] instanceof ByteArrayInputStream;
        Line parser = isInMemory ? parser() : null;
        if (parser == null) {
            return;
        }
        if (arguments[0] instanceof String) {
            String served = served(parser, (String) arguments[0]);
            arguments[0] = served == null ? arguments[0] : served;
            return;
        }
        byte[] bytes = arguments[0] instanceof byte[] ? (byte[]) arguments[0] : peek((ByteArrayInputStream) arguments[0]);
        if (arguments.length > 1) {
            bytes = Arrays.copyOfRange(bytes, (int) arguments[1], (int) arguments[1] + (int) arguments[2]);
        }
        String served = served(parser, new String(bytes, UTF_8));
        if (served != null) {
            bytes = served.getBytes(UTF_8);
            Object[] changed = {arguments[0] instanceof byte[] ? bytes : new ByteArrayInputStream(bytes), 0, bytes.length};
            System.arraycopy(changed, 0, arguments, 0, arguments.length);
        }
    }

    private static byte[] peek(ByteArrayInputStream stream) {
        byte[] bytes = stream.readAllBytes();
        // This puts the stream back without moving its mark.
        stream.reset();
        stream.skip(stream.available() - bytes.length);
        return bytes;
    }

    /** Gson's reader may be traced before it first reads, so the tracer calls this too. */
    public static void tapGson(Object reader) throws IOException, IllegalAccessException {
        Object input = isInstalled ? Reflect.get(reader, "in") : null;
        if (!(input instanceof StringReader) || SEEN_READERS.get(reader) != null) {
            return;
        }
        SEEN_READERS.put(reader, true);
        Line parser = parser();
        if (parser != null) {
            StringWriter text = new StringWriter();
            ((StringReader) input).transferTo(text);
            String served = served(parser, text.toString());
            Reflect.set(reader, "in", new StringReader(served == null ? text.toString() : served));
        }
    }

    private static void tapMoshi(Call call) {
        Line parser = Reflect.isA(call.arguments[0], "okio.Buffer") ? parser() : null;
        String served = parser == null ? null : served(parser, call(call(call.arguments[0], "clone"), "readUtf8"));
        if (served != null) {
            call(call.arguments[0], "clear");
            call(call.arguments[0], "writeUtf8", served);
        }
    }
}
