package httpmut.plugin;

import static httpmut.Reflect.call;

import httpmut.Reflect;
import httpmut.rewriting.Rewriter;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Follows and runs tests on the JUnit Platform. The cases of a parameterised test belong to its method. */
final class JUnitPlatform implements Framework {
    /** Every engine reports to the launcher through this class. */
    private static final String LISTENER = "org/junit/platform/launcher/core/ExecutionListenerAdapter";
    private static final String PARALLEL = "junit.jupiter.execution.parallel.enabled";

    static volatile boolean isInUse;

    /** The methods that have begun, by their nodes. */
    private static final Map<Object, Notes.Test> RUNNING = new ConcurrentHashMap<>();
    /** The listeners of the launchers that tests have started. */
    private static final Set<Object> NESTED = ConcurrentHashMap.newKeySet();

    static void install() {
        if (Notes.IS_TAPPING) {
            System.setProperty(PARALLEL, "false");
        }
        Rewriter.before(LISTENER, "executionStarted(", call -> {
            if (parent(call.arguments[0]) == null && Notes.isInTest()) {
                NESTED.add(call.receiver);
            } else if (!NESTED.contains(call.receiver)) {
                started(call.arguments[0]);
            }
        });
        Rewriter.before(LISTENER, "executionSkipped(", call -> {
            if (!NESTED.contains(call.receiver) && enclosingTest(call.arguments[0]) == null) {
                skipMethods(call.arguments[0]);
            }
        });
        Rewriter.before(LISTENER, "executionFinished(", call -> {
            if (!NESTED.contains(call.receiver)) {
                finished(call.arguments[0], call.arguments[1]);
            }
        });
    }

    private static void started(Object node) throws Exception {
        isInUse = true;
        Record.begin(JUnitPlatform.class);
        if (enclosingTest(node) != null) {
            return;
        }
        String method = methodName(node);
        if (method != null || Reflect.<Boolean>call(node, "isTest")) {
            Notes.Test test = Notes.start(method != null ? method : call(node, "getDisplayName"));
            // It stays so unless one of its cases passes.
            test.isSkipped = true;
            RUNNING.put(node, test);
        } else if (source(node, "ClassSource") != null) {
            Notes.enter(call(source(node, "ClassSource"), "getClassName"));
        }
    }

    private static void finished(Object node, Object result) {
        String status = call(result, "getStatus").toString();
        Throwable error = Reflect.<Optional<Throwable>>call(result, "getThrowable").orElse(null);
        Notes.Test test = enclosingTest(node);
        if (test == null) {
            if (status.equals("FAILED")) {
                Notes.broken(call(node, "getLegacyReportingName"), error);
            } else if (status.equals("ABORTED")) {
                // An assumption failed in the set-up of a class, so none of its methods ran.
                skipMethods(node);
            }
            if (source(node, "ClassSource") != null) {
                Notes.leave();
            }
            return;
        }
        if (status.equals("FAILED")) {
            test.fail(error);
        }
        test.isSkipped &= status.equals("ABORTED") || status.equals("SUCCESSFUL") && !Reflect.<Boolean>call(node, "isTest");
        if (RUNNING.remove(node) != null) {
            Notes.finish(test);
        }
    }

    private static void skipMethods(Object node) {
        if (methodName(node) != null) {
            Notes.skipped(methodName(node));
        } else {
            Reflect.<Collection<?>>call(node, "getChildren").forEach(JUnitPlatform::skipMethods);
        }
    }

    /** The running method that {@code node} is, or is a case of. It may be null. */
    private static Notes.Test enclosingTest(Object node) {
        return node == null ? null : RUNNING.containsKey(node) ? RUNNING.get(node) : enclosingTest(parent(node));
    }

    private static Object parent(Object node) {
        return Reflect.<Optional<?>>call(node, "getParent").orElse(null);
    }

    /** Null unless the node's source is of this kind. */
    private static Object source(Object node, String kind) {
        return Reflect.<Optional<?>>call(node, "getSource").filter(source -> Reflect.isA(source, "." + kind)).orElse(null);
    }

    private static String methodName(Object node) {
        Object method = source(node, "MethodSource");
        return method == null ? null : call(method, "getClassName") + "::" + call(method, "getMethodName");
    }

    private Class<?> type(String name) {
        return Reflect.type(this, "org.junit.platform." + name);
    }

    @Override
    public void run(List<Class<?>> classes, Set<String> tests) {
        List<Object> selectors = new ArrayList<>();
        for (Class<?> testClass : classes) {
            selectors.add(call(type("engine.discovery.DiscoverySelectors"), "selectClass", testClass));
        }
        Object filter = Reflect.implement((name, arguments) -> {
            String method = methodName(arguments[0]);
            return call(type("engine.FilterResult"), "includedIf", method == null || tests.contains(method));
        }, type("launcher.PostDiscoveryFilter"));

        Object request = call(type("launcher.core.LauncherDiscoveryRequestBuilder"), "request");
        call(request, "selectors", selectors);
        call(request, "filters", Reflect.array(type("engine.Filter"), filter));
        call(request, "configurationParameter", PARALLEL, "false");
        Object noListeners = java.lang.reflect.Array.newInstance(type("launcher.TestExecutionListener"), 0);
        Object launcher = call(type("launcher.core.LauncherFactory"), "create");
        call(launcher, "execute", call(request, "build"), noListeners);
    }
}
