package httpmut.plugin;

import static httpmut.Reflect.call;

import httpmut.Reflect;
import httpmut.rewriting.Rewriter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Follows and runs tests under TestNG. */
final class TestNg implements Framework {
    /** The tests that have begun, by their results. */
    private static final Map<Object, Notes.Test> RUNNING = Collections.synchronizedMap(new IdentityHashMap<>());
    /** The class whose methods or set-up ran last. TestNG's own events for classes leave out some of their set-up. */
    private static String enteredClass;

    static void install() {
        Rewriter.around("org/testng/TestNG", "run()", call -> {
            if (!Notes.isInTest() && !JUnitPlatform.isInUse) {
                Record.begin(TestNg.class);
                call.kept = Reflect.implement(TestNg::onEvent, type(call.receiver, "ITestListener"), type(call.receiver, "IInvokedMethodListener"));
                call(call.receiver, "addListener", call.kept);
            }
        }, call -> {
            if (call.kept != null) {
                moveTo(null);
            }
        });
    }

    private static Class<?> type(Object neighbour, String name) {
        return Reflect.type(neighbour, "org.testng." + name);
    }

    private static Object onEvent(String event, Object[] arguments) {
        if (event.equals("onTestStart")) {
            moveTo(className(call(arguments[0], "getMethod")));
            RUNNING.put(arguments[0], Notes.start(name(call(arguments[0], "getMethod"))));
        } else if (event.startsWith("onTest")) {
            finished(event, arguments[0]);
        } else if (event.endsWith("Invocation") && arguments.length == 2 && Reflect.<Boolean>call(arguments[0], "isConfigurationMethod")) {
            Object method = call(arguments[0], "getTestMethod");
            Throwable error = call(arguments[1], "getThrowable");
            if (event.equals("beforeInvocation")) {
                moveTo(className(method));
            } else if (error != null && !Reflect.isA(error, ".SkipException")) {
                Notes.broken(name(method), error);
            }
        }
        return null;
    }

    private static void finished(String event, Object result) {
        Notes.Test test = RUNNING.remove(result);
        test = test != null ? test : new Notes.Test(name(call(result, "getMethod")));
        test.isSkipped = event.equals("onTestSkipped");
        if (event.equals("onTestFailure") || event.equals("onTestFailedWithTimeout")) {
            test.fail(call(result, "getThrowable"));
        }
        Notes.finish(test);
    }

    private static synchronized void moveTo(String className) {
        if (enteredClass != null && !enteredClass.equals(className)) {
            Notes.leave();
        }
        if (className != null && !className.equals(enteredClass)) {
            Notes.enter(className);
        }
        enteredClass = className;
    }

    private static String className(Object method) {
        Object testClass = call(method, "getTestClass");
        return testClass != null ? call(testClass, "getName") : Reflect.<Class<?>>call(method, "getRealClass").getName();
    }

    private static String name(Object method) {
        return Framework.testName(className(method), call(method, "getMethodName"));
    }

    @Override
    public void run(List<Class<?>> classes, Set<String> tests) {
        Object filter = Reflect.implement((name, arguments) -> {
            if (!name.equals("intercept")) {
                return null;
            }
            List<Object> kept = new ArrayList<>((List<?>) arguments[0]);
            kept.removeIf(instance -> !tests.contains(name(call(instance, "getMethod"))));
            return kept;
        }, type(this, "IMethodInterceptor"));
        // Each class is run by itself, so that what its constructor opens belongs to its tests.
        for (Class<?> testClass : classes) {
            Object testNg = Reflect.make(type(this, "TestNG"), false);
            call(testNg, "setVerbose", 0);
            call(testNg, "setTestClasses", (Object) new Class<?>[] {testClass});
            call(testNg, "addListener", filter);
            moveTo(testClass.getName());
            call(testNg, "run");
        }
    }
}
