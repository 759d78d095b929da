package httpmut.plugin;

import httpmut.Json;
import httpmut.Reflect;
import httpmut.rewriting.InlinedLines;
import httpmut.rewriting.Rewriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Gives the facts of a failure. */
final class Failures {
    private static final int MESSAGE_LIMIT = 4000;
    private static final int MOST_FRAMES = 60;
    private static final int MOST_CAUSES = 8;
    /** How Retrofit, Apache's client, Spring, Feign and JAX-RS object to a status. */
    private static final Pattern STATUS_CHECK =
        Pattern.compile("(Http|HttpResponse|(Rest|Web)ClientResponse|FeignClient|FeignServer|WebApplication)Exception");
    /** How {@code HttpURLConnection} does. */
    private static final Pattern STATUS_MESSAGE = Pattern.compile("Server returned HTTP response code.*|https?://\\S+");
    /** The JVM throws these by itself. Any other exception was made in its innermost frame. */
    private static final Pattern FROM_THE_JVM = Pattern.compile(
        "java\\.lang\\.((NullPointer|ClassCast|Arithmetic|ArrayIndexOutOfBounds|NegativeArraySize)Exception|\\w+Error)");
    /** These only carry another error out of a thread, or past a signature that doesn't declare it. */
    private static final Pattern CARRIER = Pattern.compile(
        "java\\.util\\.concurrent\\.(Execution|Completion)Exception|java\\.lang\\.reflect\\..*|java\\.io\\.UncheckedIOException");
    /** What decoders say of a body that is not JSON, or is empty. A client may rightly refuse that. */
    private static final Pattern NOT_JSON = Pattern.compile("(?s).*(No content to map|[Mm]alformed|End of input|but was STRING.* path \\$(\\s|$)).*");
    private static final Pattern MOCK = Pattern.compile("(org\\.mockito|io\\.mockk|okhttp3\\.mock\\w*|mockwebserver3|okreplay)\\..*");
    /** No answer depends on the frames of these, unless one is the innermost. */
    private static final Pattern PLUMBING =
        Pattern.compile("(javax?|jdk|sun|httpmut|okhttp3|com\\.(fasterxml|google\\.gson|squareup\\.moshi)|org\\.junit|io\\.reactivex"
            + "|(org\\.codehaus\\.)?groovy)\\..*");

    /** How JUnit and AssertJ complain of an exception where a test has asserted that there is none. */
    private static final Pattern UNWANTED = Pattern.compile("Unexpected exception thrown|Expecting code not to raise a throwable");

    private Failures() {}

    /** Makes the unwanted exception the cause of AssertJ's complaint, as it is of JUnit's. */
    static void install() {
        Rewriter.around("org/assertj/core/api/AbstractThrowableAssert", "doesNotThrowAnyException(", null, call -> {
            if (call.error != null && call.error.getCause() == null) {
                call.error.initCause(Reflect.get(call.receiver, "actual"));
            }
        });
    }

    static Map<String, Object> describe(Throwable error) {
        if (error.getCause() != null && UNWANTED.matcher(String.valueOf(error.getMessage())).find()) {
            return describe(error.getCause());
        }
        boolean displacesExpected = displacesExpected(error);
        Throwable inner = meant(displacesExpected ? error.getCause() : error);
        List<Object> frames = new ArrayList<>();
        addFrames(inner, false, frames);
        if (inner != error && !displacesExpected) {
            // The work of another thread has none of the lines that waited for it.
            addFrames(error, true, frames);
        }
        String text = inner == error ? error.toString() : inner + "\n" + error;
        Map<String, Object> thrown =
            Json.object("type", inner.getClass().getName(), "by", thrownBy(inner), "displaces_expected", displacesExpected, "frames", frames);
        return Json.object("raised", text.substring(0, Math.min(text.length(), MESSAGE_LIMIT)), "thrown", thrown);
    }

    /** Whether a framework complains that the test threw another exception than the expected one. */
    private static boolean displacesExpected(Throwable error) {
        String message = String.valueOf(error.getMessage());
        return error.getCause() != null && message.matches("(?is)(.*unexpected exception|\\s*expected (exception|.* to be thrown)).*");
    }

    /** The error that {@code outer} only passes on, or else itself. A failed decode counts however it is wrapped. */
    private static Throwable meant(Throwable outer) {
        Throwable meant = outer;
        Throwable cause = outer.getCause();
        for (int depth = 0; cause != null && depth < MOST_CAUSES && !(meant instanceof AssertionError) && !isMisfit(meant); depth++) {
            boolean isCarried = meant.getCause() == cause && (CARRIER.matcher(meant.getClass().getName()).matches()
                || meant.getClass() == RuntimeException.class && cause.toString().equals(meant.getMessage()));
            meant = isCarried || isMisfit(cause) ? cause : meant;
            cause = cause.getCause();
        }
        return meant;
    }

    /** Whether a decoder has got JSON that doesn't fit the client's model. */
    private static boolean isMisfit(Throwable error) {
        boolean isOfDecoder = Reflect.isA(error, "databind.JsonMappingException") || Reflect.isA(error, "exc.InputCoercionException")
            || Reflect.isA(error, "gson.JsonSyntaxException") || Reflect.isA(error, "moshi.JsonDataException");
        return isOfDecoder && !NOT_JSON.matcher(String.valueOf(error.getMessage())).matches();
    }

    private static void addFrames(Throwable error, boolean awaits, List<Object> frames) {
        boolean isInnermost = frames.isEmpty();
        int limit = frames.size() + MOST_FRAMES;
        String previous = "";
        for (StackTraceElement frame : error.getStackTrace()) {
            String type = frame.getClassName();
            // A hooked method has two frames, of which the first has the line.
            boolean isWrapper = previous.contains(Rewriter.MOVED);
            previous = frame.getMethodName();
            if (frames.size() < limit && !isWrapper && !type.startsWith("httpmut.") && (isInnermost || !PLUMBING.matcher(type).matches())) {
                int name = type.lastIndexOf('.') + 1;
                String file = type.substring(0, name).replace('.', '/') + frame.getFileName();
                String function = type.substring(name).replace('$', '.') + "." + Rewriter.unmoved(frame.getMethodName());
                frames.add(Json.object("file", file, "line", lineOf(frame), "function", function, "awaits", awaits));
                isInnermost = false;
            }
        }
    }

    private static int lineOf(StackTraceElement frame) {
        int line = Math.max(frame.getLineNumber(), 0);
        if (!String.valueOf(frame.getFileName()).endsWith(".kt")) {
            return line;
        }
        try {
            return InlinedLines.inSource(Class.forName(frame.getClassName(), false, Thread.currentThread().getContextClassLoader()), line);
        } catch (ClassNotFoundException elsewhere) {
            return line;
        }
    }

    private static String thrownBy(Throwable error) {
        StackTraceElement[] stack = error.getStackTrace();
        String innermost = stack.length == 0 ? "" : stack[0].getClassName();
        if (error instanceof AssertionError || Reflect.isA(error, ".TestTimedOutException") || Reflect.isA(error, ".ThreadTimeoutException")) {
            return "assertion";
        } else if (MOCK.matcher(innermost).matches()) {
            return "mock";
        } else if (error instanceof java.io.IOException && STATUS_MESSAGE.matcher(String.valueOf(error.getMessage())).matches()) {
            return "status-check";
        }
        for (Class<?> type = error.getClass(); type != null; type = type.getSuperclass()) {
            if (STATUS_CHECK.matcher(type.getSimpleName()).matches()) {
                return "status-check";
            }
        }
        return FROM_THE_JVM.matcher(error.getClass().getName()).matches() ? null : "statement";
    }
}
