package httpmut.plugin;

import java.util.List;
import java.util.Set;

/** Runs tests with one test framework. */
interface Framework {
    /** Runs those tests of the classes that are among {@code tests}, which are named {@code class::method}. */
    void run(List<Class<?>> classes, Set<String> tests) throws Exception;

    /** A framework adds the arguments of a parameterised test to its method's name. */
    static String testName(String className, String method) {
        return className + "::" + method.split("[(\\[]", -1)[0];
    }
}
