// httpmut's plugin for the JUnit Platform. It runs the requested tests and notes what each did.
// `runner/protocol.rs` describes its requests and notes.

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.HashMap;
import java.util.HashSet;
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
import org.junit.platform.launcher.TestPlan;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

public final class HttpmutSelector implements TestExecutionListener {
    private static final int MESSAGE_LIMIT = 1500;
    private static final String LOG = System.getenv("HTTPMUT_LOG");
    private static final boolean IS_TAPPING = System.getenv("HTTPMUT_TAPS") != null;

    /** The test method that each node belongs to. The cases of a parameterised test belong to its method. */
    private final Map<String, String> methodOfNode = new HashMap<>();
    private final Set<String> reportedMethods = new HashSet<>();
    private TestPlan plan;
    private boolean anyFailed;

    // These describe the method that is running.
    private long started;
    private String raised;
    private boolean anyCasePassed;

    /** The only argument is a file that names all the tests that Maven ran, which run if there is no request. */
    public static void main(String[] args) throws IOException {
        Path request = Paths.get(LOG).resolveSibling("tests.json");
        Set<String> tests = Files.exists(request)
                ? testsOfStep(Files.readAllLines(request).get(0))
                : new TreeSet<>(Files.readAllLines(Paths.get(args[0])));
        Set<String> classes = new TreeSet<>();
        for (String test : tests) {
            classes.add(test.split("::")[0]);
        }
        LauncherDiscoveryRequestBuilder discovery = LauncherDiscoveryRequestBuilder.request();
        for (String name : classes) {
            discovery.selectors(DiscoverySelectors.selectClass(name));
        }
        discovery.filters((PostDiscoveryFilter) node -> {
            String method = methodName(node.getSource());
            return FilterResult.includedIf(method == null || tests.contains(method));
        });
        discovery.configurationParameter("junit.jupiter.execution.parallel.enabled", "false");
        HttpmutSelector selector = new HttpmutSelector();
        LauncherFactory.create().execute(discovery.build(), selector);
        System.exit(selector.anyFailed ? 1 : 0);
    }

    /**
     * Gives all the strings after the key {@code lists}, which is a step's last. The JDK has no JSON parser. The
     * names came from {@link #note}, so they have no escapes but those of quotes and backslashes.
     */
    private static Set<String> testsOfStep(String step) {
        String key = "\"lists\":";
        Set<String> tests = new TreeSet<>();
        StringBuilder name = null;
        for (int at = step.indexOf(key) + key.length(); at < step.length(); at++) {
            char letter = step.charAt(at);
            if (name == null) {
                name = letter == '"' ? new StringBuilder() : null;
            } else if (letter == '"') {
                tests.add(name.toString());
                name = null;
            } else {
                name.append(letter == '\\' ? step.charAt(++at) : letter);
            }
        }
        return tests;
    }

    private static String methodName(Optional<TestSource> source) {
        if (!(source.orElse(null) instanceof MethodSource)) {
            return null;
        }
        MethodSource method = (MethodSource) source.get();
        return method.getClassName().concat("::").concat(method.getMethodName());
    }

    private static boolean isClass(TestIdentifier node) {
        return node.getSource().orElse(null) instanceof ClassSource;
    }

    private String methodOfParent(TestIdentifier node) {
        return methodOfNode.get(node.getParentId().orElse(""));
    }

    @Override
    public void testPlanExecutionStarted(TestPlan plan) {
        this.plan = plan;
    }

    @Override
    public void executionStarted(TestIdentifier node) {
        String enclosing = methodOfParent(node);
        String method = enclosing == null ? methodName(node.getSource()) : enclosing;
        methodOfNode.put(node.getUniqueId(), method);
        if (method == null && isClass(node)) {
            note("enter", 0);
            noteOwner(((ClassSource) node.getSource().get()).getClassName());
        } else if (method != null && enclosing == null) {
            started = System.nanoTime();
            raised = null;
            anyCasePassed = false;
            note("start", 0, "test", method);
        }
    }

    @Override
    public void executionSkipped(TestIdentifier node, String reason) {
        if (methodOfParent(node) == null) {
            noteSkippedMethods(node);
        }
    }

    @Override
    public void executionFinished(TestIdentifier node, TestExecutionResult result) {
        String method = methodOfNode.get(node.getUniqueId());
        TestExecutionResult.Status status = result.getStatus();
        if (status == TestExecutionResult.Status.FAILED) {
            anyFailed = true;
            String text = String.valueOf(result.getThrowable().orElse(null));
            raised = text.substring(0, Math.min(text.length(), MESSAGE_LIMIT));
            if (method == null) {
                note("broken", 0, "group", node.getLegacyReportingName(), "raised", raised);
            }
        } else if (status == TestExecutionResult.Status.ABORTED && method == null) {
            // An assumption failed in the set-up of a class, so none of its methods ran.
            noteSkippedMethods(node);
        } else if (status == TestExecutionResult.Status.SUCCESSFUL && node.isTest()) {
            anyCasePassed = true;
        }

        if (method == null && isClass(node)) {
            noteOwner(null);
            note("leave", 0);
        } else if (method != null && methodOfParent(node) == null) {
            String outcome = anyCasePassed ? "passed" : "skipped";
            if (raised != null) {
                outcome = "failed";
            }
            reportedMethods.add(method);
            note("result", (System.nanoTime() - started) / 1e9, "test", method, "outcome", outcome, "raised", raised);
        }
    }

    /** Notes that the methods at or below a node were skipped, except for those that have a result. */
    private void noteSkippedMethods(TestIdentifier node) {
        String method = methodName(node.getSource());
        if (method == null) {
            plan.getChildren(node).forEach(this::noteSkippedMethods);
        } else if (reportedMethods.add(method)) {
            note("result", 0, "test", method, "outcome", "skipped");
        }
    }

    /** Says that a class owns the captured responses outside its tests, or with null that it has ended. */
    private static void noteOwner(String name) {
        if (IS_TAPPING) {
            note("owner", 0, "name", name);
        }
    }

    /** Writes a note. {@code fields} alternates between names and values, and a null value is left out. */
    private static void note(String kind, double seconds, String... fields) {
        StringBuilder line = new StringBuilder("N {\"plugin\":\"junit\",\"note\":\"").append(kind);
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
        try (FileOutputStream out = new FileOutputStream(LOG, true)) {
            line.append(",\"process\":").append(new File("/proc/self").getCanonicalFile().getName());
            out.write(line.append("}\n").toString().getBytes(UTF_8));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
