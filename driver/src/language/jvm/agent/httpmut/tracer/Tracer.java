package httpmut.tracer;

import static java.nio.charset.StandardCharsets.UTF_8;

import httpmut.Json;
import httpmut.code.Line;
import httpmut.code.Source;
import httpmut.plugin.Notes;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** The part of the agent that notes which of the client's lines and fields take which part of a response. */
public final class Tracer {
    /** If so, the tracer is in a probe, where it hands values to lines and notes nothing. */
    static boolean isHanding;
    static int largestBody;

    private static final Set<String> NOTED = new HashSet<>();
    private static File folder;
    private static OutputStream notes;

    private Tracer() {}

    public static void install(File ownFolder) throws IOException {
        folder = ownFolder.getParentFile();
        Source.settingsFolder = folder;
        Map<String, Object> brief = Json.read(new File(folder, "brief.json"));
        isHanding = (Boolean) brief.get("is_handing");
        largestBody = ((Number) brief.get("largest_body")).intValue();
        Reads.install();
        Jackson.install();
        Gson.install();
        Moshi.install();
        Heads.install();
        Notes.AT_EACH_END.add(Document::accountForAll);
        Runtime.getRuntime().addShutdownHook(new Thread(Document::accountForAll));
    }

    /** The members that say who reads. A test's line, or a null one, gives only the test. */
    static Map<String, Object> reader(Line line, String test) {
        Map<String, Object> members = Line.ofClient(line) == null ? Json.object() : line.toJson();
        members.put("test", test);
        return members;
    }

    /** Writes a note with the {@code first} members and then the {@code others}, unless it has been written. */
    static void note(String kind, Map<String, Object> first, Object... others) {
        if (!isHanding) {
            first.putAll(Json.object(others));
            write(Json.write(Json.object(kind, first)), !kind.equals("requested"));
        }
    }

    private static synchronized void write(String note, boolean isOnce) {
        try {
            if (NOTED.add(note) || !isOnce) {
                notes = notes != null ? notes : new FileOutputStream(File.createTempFile("jvm", "", new File(folder, "notes")));
                notes.write((note + "\n").getBytes(UTF_8));
            }
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
