package httpmut.taps;

import static java.nio.charset.StandardCharsets.UTF_8;

import httpmut.Json;
import java.io.File;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.util.Map;

/** Sends the driver the messages of the taps. */
final class Driver {
    static final File FOLDER = new File(System.getenv("HTTPMUT_SLOT"), "tap");
    private static final SocketAddress ADDRESS = address();

    private Driver() {}

    private static SocketAddress address() {
        try {
            Class<?> type = Class.forName("java.net.UnixDomainSocketAddress");
            return (SocketAddress) type.getMethod("of", String.class).invoke(null, new File(FOLDER, "socket").getPath());
        } catch (ReflectiveOperationException tooOld) {
            return null;
        }
    }

    /** Java has Unix sockets from version 16. */
    static boolean isReachable() {
        return ADDRESS != null;
    }

    /** Gives the reply, which is empty if no driver listens. {@code members} alternates between names and values. */
    static Map<String, Object> ask(Object... members) {
        // An interrupt that is meant for the client would close the channel.
        boolean wasInterrupted = Thread.interrupted();
        try (SocketChannel channel = SocketChannel.open(ADDRESS)) {
            channel.write(ByteBuffer.wrap((Json.write(Json.object(members)) + "\n").getBytes(UTF_8)));
            byte[] reply = Channels.newInputStream(channel).readAllBytes();
            return reply.length == 0 ? Json.object() : Json.parse(new String(reply, UTF_8));
        } catch (IOException unheard) {
            return Json.object();
        } finally {
            if (wasInterrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
