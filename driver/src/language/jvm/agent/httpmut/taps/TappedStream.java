package httpmut.taps;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;

/** A body that passes through the driver as the client reads it. */
final class TappedStream extends InputStream {
    private static final int CHUNK = 64 << 10;

    private final Exchange exchange;
    private final InputStream original;
    private final Deque<ByteBuffer> ready = new ArrayDeque<>();
    private boolean hasEnded;
    /** The client gets this once it has had the bytes before it. */
    private IOException error;

    TappedStream(Exchange exchange, InputStream original) {
        this.exchange = exchange;
        this.original = original;
    }

    /** Takes all of the body now, and gives the length that the client will get, or -1 if reading fails. */
    long readAhead() {
        while (!hasEnded) {
            fetch();
        }
        return error == null ? ready.stream().mapToLong(ByteBuffer::remaining).sum() : -1;
    }

    private void fetch() {
        byte[] chunk = new byte[CHUNK];
        int count = -1;
        try {
            count = original.read(chunk);
        } catch (IOException failed) {
            error = failed;
        }
        hasEnded = count < 0;
        exchange.pieces(Arrays.copyOf(chunk, Math.max(count, 0)), hasEnded).forEach(piece -> ready.add(ByteBuffer.wrap(piece)));
    }

    @Override
    public int read(byte[] target, int offset, int length) throws IOException {
        while (length > 0 && ready.isEmpty() && !hasEnded) {
            fetch();
        }
        if (length > 0 && ready.isEmpty() && error != null) {
            throw error;
        } else if (ready.isEmpty()) {
            return length == 0 ? 0 : -1;
        }
        int count = Math.min(length, ready.peek().remaining());
        if (!ready.peek().get(target, offset, count).hasRemaining()) {
            ready.remove();
        }
        return count;
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
    }

    @Override
    public void close() throws IOException {
        if (!hasEnded) {
            hasEnded = true;
            exchange.pieces(new byte[0], true);
        }
        original.close();
    }
}
