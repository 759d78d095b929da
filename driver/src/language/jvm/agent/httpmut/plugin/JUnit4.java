package httpmut.plugin;

import static httpmut.Reflect.call;

import httpmut.Reflect;
import httpmut.hooks.Call;
import httpmut.rewriting.Rewriter;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Follows and runs tests under JUnit 4. */
final class JUnit4 implements Framework {
    private static final String NOTIFIER = "org/junit/runner/notification/RunNotifier";

    /** The tests that have begun, by their descriptions. */
    private static final Map<Object, Notes.Test> RUNNING = new ConcurrentHashMap<>();
    /** JUnit's filters are classes, which the agent can't extend. So it answers for this one of JUnit's own. */
    private static Object filter;
    private static Set<String> requested;

    static void install() {
        Rewriter.around("org/junit/runners/ParentRunner", "run(", JUnit4::enter, JUnit4::leave);
        Rewriter.around("org/junit/internal/runners/JUnit38ClassRunner", "run(", JUnit4::enter, JUnit4::leave);
        Rewriter.before(NOTIFIER, "fireTestStarted(", call -> started(call.arguments[0]));
        Rewriter.before(NOTIFIER, "fireTestFailure(", call -> failed(call.arguments[0]));
        Rewriter.before(NOTIFIER, "fireTestAssumptionFailed(", call -> skipped(call(call.arguments[0], "getDescription")));
        Rewriter.before(NOTIFIER, "fireTestIgnored(", call -> skipped(call.arguments[0]));
        Rewriter.before(NOTIFIER, "fireTestFinished(", call -> {
            Notes.Test test = RUNNING.remove(call.arguments[0]);
            if (test != null) {
                Notes.finish(test);
            }
        });
        Rewriter.onReturn("org/junit/runner/manipulation/Filter$*", "shouldRun(", call -> {
            if (call.receiver == filter) {
                call.result = isRequested(call.arguments[0]);
            }
        });
    }

    /** Whether a test has started this runner, or the JUnit Platform has, which reports the tests itself. */
    private static boolean isNested() {
        return Notes.isInTest() || JUnitPlatform.isInUse;
    }

    private static void enter(Call call) throws Exception {
        if (!isNested()) {
            Record.begin(JUnit4.class);
            Object description = call(call.receiver, "getDescription");
            Notes.enter(call(description, "getClassName"));
            call.kept = description;
        }
    }

    private static void leave(Call call) {
        if (call.kept != null) {
            Notes.leave();
        }
    }

    private static void started(Object description) throws Exception {
        if (!isNested()) {
            Record.begin(JUnit4.class);
            RUNNING.put(description, Notes.start(name(description)));
        }
    }

    private static void failed(Object failure) {
        Object description = call(failure, "getDescription");
        Throwable error = call(failure, "getException");
        if (RUNNING.containsKey(description)) {
            RUNNING.get(description).fail(error);
        } else if (!isNested()) {
            Notes.broken(description.toString(), error);
        }
    }

    private static void skipped(Object description) {
        if (RUNNING.containsKey(description)) {
            RUNNING.get(description).isSkipped = true;
        } else if (!isNested() && isMethod(description)) {
            Notes.skipped(name(description));
        } else {
            children(description).forEach(JUnit4::skipped);
        }
    }

    private static List<Object> children(Object description) {
        return call(description, "getChildren");
    }

    private static boolean isMethod(Object description) {
        return call(description, "getMethodName") != null && children(description).isEmpty();
    }

    private static String name(Object description) {
        return isMethod(description)
            ? Framework.testName(call(description, "getClassName"), call(description, "getMethodName"))
            : description.toString();
    }

    private static boolean isRequested(Object description) {
        return requested.contains(name(description)) || children(description).stream().anyMatch(JUnit4::isRequested);
    }

    @Override
    public void run(List<Class<?>> classes, Set<String> tests) {
        Object nothing = Reflect.get(Reflect.type(this, "org.junit.runner.Description"), "EMPTY");
        filter = call(Reflect.type(this, "org.junit.runner.manipulation.Filter"), "matchMethodDescription", nothing);
        requested = tests;
        Object core = Reflect.make(Reflect.type(this, "org.junit.runner.JUnitCore"));
        for (Class<?> testClass : classes) {
            Object request = call(Reflect.type(this, "org.junit.runner.Request"), "aClass", testClass);
            Object runner = call(request, "getRunner");
            // JUnit takes a class of which nothing is left for an error.
            if (isRequested(call(runner, "getDescription"))) {
                call(filter, "apply", runner);
                call(core, "run", runner);
            }
        }
    }
}
