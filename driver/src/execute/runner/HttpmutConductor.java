// Runs the JUnit tests that httpmut names, and tells it what each did.

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

public final class HttpmutConductor implements TestExecutionListener {
    private static final int MESSAGE_LIMIT = 1500;

    private final String log = System.getenv("HTTPMUT_LOG");
    /** The test method that each node belongs to: its own, or that of the node that made it. */
    private final Map<String, String> methods = new HashMap<>();
    private long started;
    private String raised;
    private boolean failed;

    /** The one argument is a file with all the tests that Maven ran. */
    public static void main(String[] args) throws IOException {
        String ordered = System.getenv("HTTPMUT_TESTS");
        Set<String> tests = new TreeSet<>(
                ordered == null ? Files.readAllLines(Paths.get(args[0])) : Arrays.asList(ordered.split("\n")));
        Set<String> classes = new TreeSet<>();
        for (String test : tests) {
            classes.add(test.split("::")[0]);
        }
        LauncherDiscoveryRequestBuilder request = LauncherDiscoveryRequestBuilder.request();
        for (String name : classes) {
            request.selectors(DiscoverySelectors.selectClass(name));
        }
        request.filters((PostDiscoveryFilter) node -> {
            String method = method(node.getSource());
            return FilterResult.includedIf(method == null || tests.contains(method));
        });
        request.configurationParameter("junit.jupiter.execution.parallel.enabled", "false");
        HttpmutConductor conductor = new HttpmutConductor();
        LauncherFactory.create().execute(request.build(), conductor);
        System.exit(conductor.failed ? 1 : 0);
    }

    private static String method(Optional<TestSource> source) {
        if (!(source.orElse(null) instanceof MethodSource)) {
            return null;
        }
        MethodSource method = (MethodSource) source.get();
        return method.getClassName().concat("::").concat(method.getMethodName());
    }

    private String inherited(TestIdentifier node) {
        return methods.get(node.getParentId().orElse(""));
    }

    @Override
    public void executionStarted(TestIdentifier node) {
        String method = inherited(node) == null ? method(node.getSource()) : inherited(node);
        methods.put(node.getUniqueId(), method);
        if (method == null && node.getSource().orElse(null) instanceof ClassSource) {
            note("enter", 0);
        } else if (method != null && inherited(node) == null) {
            started = System.nanoTime();
            raised = null;
            note("start", 0, "test", method);
        }
    }

    @Override
    public void executionFinished(TestIdentifier node, TestExecutionResult result) {
        String method = methods.get(node.getUniqueId());
        if (result.getStatus() == TestExecutionResult.Status.FAILED) {
            failed = true;
            String text = String.valueOf(result.getThrowable().orElse(null));
            raised = text.substring(0, Math.min(text.length(), MESSAGE_LIMIT));
            if (method == null) {
                note("broken", 0, "group", node.getLegacyReportingName(), "raised", raised);
            }
        }
        if (method == null && node.getSource().orElse(null) instanceof ClassSource) {
            note("leave", 0);
        } else if (method != null && inherited(node) == null) {
            note("result", (System.nanoTime() - started) / 1e9, "test", method, "raised", raised);
        }
    }

    /** Writes a line of JSON. {@code fields} has names and texts in turn. */
    private void note(String kind, double seconds, String... fields) {
        StringBuilder line = new StringBuilder("N {\"note\":\"").append(kind);
        line.append("\",\"seconds\":").append(seconds);
        for (int at = 0; at < fields.length; at += 2) {
            if (fields[at + 1] != null) {
                line.append(",\"").append(fields[at]).append("\":\"");
                for (char letter : fields[at + 1].toCharArray()) {
                    line.append(letter == '"' || letter == '\\' ? "\\" : "").append(letter < ' ' ? ' ' : letter);
                }
                line.append('"');
            }
        }
        try (FileOutputStream out = new FileOutputStream(log, true)) {
            out.write(line.append("}\n").toString().getBytes(UTF_8));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
