// Runs tests on the JUnit Platform, and notes what each did. It also listens in a build tool's own JVM.

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

public final class HttpmutPlatform implements HttpmutMain.Framework, TestExecutionListener {
    /** The test method that each node belongs to. The cases of a parameterised test belong to its method. */
    private final Map<String, String> methodOfNode = new HashMap<>();
    private final Set<String> reportedMethods = new HashSet<>();
    private TestPlan plan;

    // These describe the method that is running.
    private long started;
    private Throwable raised;
    private boolean anyCasePassed;

    @Override
    public void run(List<Class<?>> classes, Set<String> tests) {
        LauncherDiscoveryRequestBuilder discovery = LauncherDiscoveryRequestBuilder.request();
        for (Class<?> testClass : classes) {
            discovery.selectors(DiscoverySelectors.selectClass(testClass));
        }
        discovery.filters((PostDiscoveryFilter) node -> FilterResult.includedIf(isAmong(node, tests)));
        discovery.configurationParameter("junit.jupiter.execution.parallel.enabled", "false");
        Launcher launcher = LauncherFactory.create();
        launcher.execute(discovery.build(), new HttpmutPlatform());
    }

    /** A build tool's report may have display names in place of the class's and the method's own. */
    private static boolean isAmong(TestDescriptor node, Set<String> tests) {
        String method = methodName(node.getSource());
        boolean isNamed = method == null || tests.contains(method);
        if (isNamed || HttpmutMain.hasRequest) {
            return isNamed;
        }
        String[] own = method.split("::", 2);
        List<String> classNames = new ArrayList<>();
        classNames.add(own[0]);
        String nested = "";
        for (TestDescriptor outer = node.getParent().orElse(null); outer != null; outer = outer.getParent().orElse(null)) {
            if (outer.getSource().orElse(null) instanceof ClassSource) {
                nested = (outer.getDisplayName() + " " + nested).trim();
                classNames.add(nested);
            }
        }
        for (String className : classNames) {
            for (String name : new String[] {own[1], node.getDisplayName()}) {
                if (tests.contains(HttpmutMain.testName(className, name))) {
                    HttpmutNotes.alias(method, HttpmutMain.testName(className, name));
                    return true;
                }
            }
        }
        // Gradle names the cases of a parameterised test without their method. So such a test is taken to
        // have run if the report has a name in its class that is no method's.
        Set<String> others = new HashSet<>(tests);
        others.removeIf(test -> !test.startsWith(own[0] + "::"));
        for (TestDescriptor sibling : node.getParent().get().getChildren()) {
            others.remove(HttpmutMain.testName(own[0], sibling.getDisplayName()));
            others.remove(methodName(sibling.getSource()));
        }
        return !node.isTest() && !others.isEmpty();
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
            HttpmutNotes.enter(((ClassSource) node.getSource().get()).getClassName());
        } else if (method != null && enclosing == null) {
            raised = null;
            anyCasePassed = false;
            started = HttpmutNotes.start(method);
        } else if (method != null) {
            HttpmutNotes.alias(method, HttpmutMain.testName(method.split("::")[0], node.getDisplayName()));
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
            raised = result.getThrowable().orElse(new AssertionError("failed"));
            if (method == null) {
                HttpmutNotes.broken(node.getLegacyReportingName(), raised);
            }
        } else if (status == TestExecutionResult.Status.ABORTED && method == null) {
            // An assumption failed in the set-up of a class, so none of its methods ran.
            noteSkippedMethods(node);
        } else if (status == TestExecutionResult.Status.SUCCESSFUL && node.isTest()) {
            anyCasePassed = true;
        }

        if (method == null && isClass(node)) {
            HttpmutNotes.leave();
        } else if (method != null && methodOfParent(node) == null) {
            reportedMethods.add(method);
            HttpmutNotes.result(method, started, !anyCasePassed, raised);
        }
    }

    /** Notes that the methods at or below a node were skipped, except for those that have a result. */
    private void noteSkippedMethods(TestIdentifier node) {
        String method = methodName(node.getSource());
        if (method == null) {
            plan.getChildren(node).forEach(this::noteSkippedMethods);
        } else if (reportedMethods.add(method)) {
            HttpmutNotes.skipped(method);
        }
    }
}
