// Runs tests with TestNG, and notes what each did.

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.testng.IMethodInstance;
import org.testng.IMethodInterceptor;
import org.testng.ITestNGListener;
import org.testng.ITestNGMethod;
import org.testng.ITestResult;
import org.testng.TestListenerAdapter;
import org.testng.TestNG;

public final class HttpmutTestNG implements HttpmutMain.Framework {
    @Override
    public void run(List<Class<?>> classes, Set<String> tests) {
        IMethodInterceptor filter = (methods, context) -> {
            List<IMethodInstance> kept = new ArrayList<>(methods);
            kept.removeIf(instance -> !tests.contains(name(instance.getMethod())));
            return kept;
        };
        // Each class is run by itself, so that what its set-up opens belongs to its tests.
        for (Class<?> testClass : classes) {
            TestNG testNg = new TestNG(false);
            testNg.setVerbose(0);
            testNg.setTestClasses(new Class<?>[] {testClass});
            testNg.addListener((ITestNGListener) filter);
            testNg.addListener((ITestNGListener) new Listener());
            HttpmutNotes.enter(testClass.getName());
            testNg.run();
            HttpmutNotes.leave();
        }
    }

    private static String name(ITestNGMethod method) {
        return HttpmutMain.testName(method.getTestClass().getName(), method.getMethodName());
    }

    private static final class Listener extends TestListenerAdapter {
        private long started = System.nanoTime();

        @Override
        public void onTestStart(ITestResult test) {
            started = HttpmutNotes.start(name(test.getMethod()));
        }

        @Override
        public void onTestSuccess(ITestResult test) {
            HttpmutNotes.result(name(test.getMethod()), started, false, null);
        }

        @Override
        public void onTestFailure(ITestResult test) {
            Throwable error = test.getThrowable() == null ? new AssertionError("failed") : test.getThrowable();
            HttpmutNotes.result(name(test.getMethod()), started, false, error);
        }

        @Override
        public void onTestSkipped(ITestResult test) {
            HttpmutNotes.skipped(name(test.getMethod()));
        }

        @Override
        public void onConfigurationFailure(ITestResult setUp) {
            HttpmutNotes.broken(name(setUp.getMethod()), setUp.getThrowable());
        }
    }
}
