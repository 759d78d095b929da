package httpmut.tracer;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;

/**
 * Reads the first JSON value of a stream before its parser does, and then gives the parser the same bytes. It waits for
 * no more than that value, since the stream may stay open.
 */
final class Lookahead {
    private static final int CHUNK = 8192;

    private int depth;
    private int length;
    private boolean isInString;
    private boolean isEscaped;
    private boolean isDone;
    /** The parser gets this once it has had what came before it. */
    private IOException error;

    private Lookahead() {}

    private void take(int letter) {
        if (isDone) {
            return;
        } else if (isInString) {
            isInString = isEscaped || letter != '"';
            isEscaped = !isEscaped && letter == '\\';
        } else if (letter == '{' || letter == '[') {
            depth++;
        } else if (letter == '}' || letter == ']') {
            isDone = --depth <= 0;
        } else {
            isInString = letter == '"';
            // A byte order mark may come first.
            isDone = depth == 0 && letter > ' ' && letter < 0x7f;
        }
        isDone |= ++length > Tracer.largestBody;
    }

    private void throwError() throws IOException {
        if (error != null) {
            throw error;
        }
    }

    static final class OfBytes extends InputStream {
        /** It may be null. */
        final Place root;
        private final Lookahead lookahead = new Lookahead();
        private final InputStream rest;
        private final byte[] start;
        private int given;

        OfBytes(InputStream input) {
            rest = input;
            ByteArrayOutputStream read = new ByteArrayOutputStream();
            byte[] chunk = new byte[CHUNK];
            try {
                for (int count; !lookahead.isDone && (count = input.read(chunk)) > 0;) {
                    read.write(chunk, 0, count);
                    for (int at = 0; at < count; at++) {
                        lookahead.take(chunk[at] & 0xff);
                    }
                }
            } catch (IOException error) {
                lookahead.error = error;
            }
            start = read.toByteArray();
            root = Document.rootOf(new String(start, 0, lookahead.length, UTF_8));
        }

        @Override
        public int read(byte[] target, int offset, int length) throws IOException {
            if (given == start.length) {
                lookahead.throwError();
                return rest.read(target, offset, length);
            }
            int count = Math.min(length, start.length - given);
            System.arraycopy(start, given, target, offset, count);
            given += count;
            return count;
        }

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
        }

        @Override
        public void close() throws IOException {
            rest.close();
        }
    }

    static final class OfText extends Reader {
        /** It may be null. */
        final Place root;
        /** How many characters the parser has had. */
        int given;
        private final Lookahead lookahead = new Lookahead();
        private final Reader rest;
        private final StringBuilder start = new StringBuilder();

        OfText(Reader input) {
            rest = input;
            char[] chunk = new char[CHUNK];
            try {
                for (int count; !lookahead.isDone && (count = input.read(chunk)) > 0;) {
                    start.append(chunk, 0, count);
                    for (int at = 0; at < count; at++) {
                        lookahead.take(chunk[at]);
                    }
                }
            } catch (IOException error) {
                lookahead.error = error;
            }
            root = Document.rootOf(start.substring(0, lookahead.length));
        }

        @Override
        public int read(char[] target, int offset, int length) throws IOException {
            int count = Math.min(length, start.length() - given);
            if (given < start.length()) {
                start.getChars(given, given + count, target, offset);
            } else {
                lookahead.throwError();
                count = rest.read(target, offset, length);
            }
            given += Math.max(count, 0);
            return count;
        }

        @Override
        public void close() throws IOException {
            rest.close();
        }
    }
}
