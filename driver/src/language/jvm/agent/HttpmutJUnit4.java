// Runs tests with JUnit 4, and notes what each did.

import java.util.List;
import java.util.Set;
import org.junit.runner.Description;
import org.junit.runner.JUnitCore;
import org.junit.runner.Request;
import org.junit.runner.manipulation.Filter;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;

public final class HttpmutJUnit4 extends RunListener implements HttpmutMain.Framework {
    // These describe the test that is running.
    private long started;
    private Throwable raised;
    private boolean isSkipped;

    @Override
    public void run(List<Class<?>> classes, Set<String> tests) {
        Filter filter = new Filter() {
            @Override
            public boolean shouldRun(Description node) {
                return isMethod(node) ? tests.contains(name(node)) : node.getChildren().stream().anyMatch(this::shouldRun);
            }

            @Override
            public String describe() {
                return "the requested tests";
            }
        };
        JUnitCore core = new JUnitCore();
        core.addListener(this);
        for (Class<?> testClass : classes) {
            Request request = Request.aClass(testClass);
            // JUnit takes a class of which nothing is left for an error.
            if (filter.shouldRun(request.getRunner().getDescription())) {
                HttpmutNotes.enter(testClass.getName());
                core.run(request.filterWith(filter));
                HttpmutNotes.leave();
            }
        }
    }

    private static boolean isMethod(Description node) {
        return node.getMethodName() != null;
    }

    private static String name(Description test) {
        return HttpmutMain.testName(test.getClassName(), test.getMethodName());
    }

    @Override
    public void testStarted(Description test) {
        raised = null;
        isSkipped = false;
        started = HttpmutNotes.start(name(test));
    }

    @Override
    public void testFailure(Failure failure) {
        if (!isMethod(failure.getDescription())) {
            HttpmutNotes.broken(failure.getDescription().getDisplayName(), failure.getException());
        } else if (raised == null) {
            raised = failure.getException();
        }
    }

    @Override
    public void testAssumptionFailure(Failure failure) {
        isSkipped = true;
        failure.getDescription().getChildren().forEach(this::testIgnored);
    }

    @Override
    public void testIgnored(Description node) {
        if (isMethod(node)) {
            HttpmutNotes.skipped(name(node));
        }
        node.getChildren().forEach(this::testIgnored);
    }

    @Override
    public void testFinished(Description test) {
        HttpmutNotes.result(name(test), started, isSkipped, raised);
    }
}
