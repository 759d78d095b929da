package httpmut.rewriting;

import httpmut.hooks.Call;
import httpmut.hooks.Hook;
import httpmut.hooks.Hooks;
import java.lang.instrument.ClassFileTransformer;
import java.net.URL;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Adds hooks to classes as they are loaded. */
public final class Rewriter implements ClassFileTransformer {
    /** What follows the name of a hooked method in that of the method which has its code. */
    public static final String MOVED = "$httpmut";

    private static final List<Rule> RULES = new CopyOnWriteArrayList<>();

    /** One half of a hook. */
    public interface Action {
        void run(Call call) throws Exception;
    }

    private static final class Rule {
        String start;
        /** Null unless the class's name has a gap. */
        String end;
        String[] methods;
        boolean isOfSuperclass;
        int hook;

        boolean fits(String name) {
            return end == null ? name.equals(start) : name.startsWith(start) && name.endsWith(end);
        }
    }

    /**
     * Puts a hook around methods. {@code type} is the name of a class, with slashes, in which one {@code *} may stand
     * for anything. After {@code extends}, it names the superclass. Each of the {@code methods} is a name with the start
     * of a descriptor, such as {@code get(I}. Spaces part them.
     */
    public static void around(String type, String methods, Action before, Action after) {
        Rule rule = new Rule();
        rule.isOfSuperclass = type.startsWith("extends ");
        String name = type.substring(type.indexOf(' ') + 1);
        int gap = name.indexOf('*');
        rule.start = gap < 0 ? name : name.substring(0, gap);
        rule.end = gap < 0 ? null : name.substring(gap + 1);
        rule.methods = methods.split(" ");
        rule.hook = Hooks.ALL.size();
        Hooks.ALL.add(new Hook() {
            @Override
            public void before(Call call) throws Exception {
                if (before != null) {
                    before.run(call);
                }
            }

            @Override
            public void after(Call call) throws Exception {
                if (after != null) {
                    after.run(call);
                }
            }
        });
        RULES.add(rule);
    }

    /** The name that a method has in its source. A lambda has that of the method around it. */
    public static String unmoved(String method) {
        return method.indexOf('$') < 0 ? method : method.replaceAll("^lambda\\$|\\$(httpmut|lambda|\\d).*", "");
    }

    public static void before(String type, String methods, Action action) {
        around(type, methods, action, null);
    }

    /** The {@code action} doesn't run if the method throws. */
    public static void onReturn(String type, String methods, Action action) {
        around(type, methods, null, call -> {
            if (call.error == null) {
                action.run(call);
            }
        });
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> redefined, ProtectionDomain domain, byte[] bytes) {
        // The rewriter itself needs the JDK's core classes, so it can't look at those as they load.
        if (name == null || loader == null && !name.startsWith("sun/net/www/")) {
            return null;
        }
        ClassFile file = null;
        String superclass = null;
        for (Rule rule : RULES) {
            superclass = superclass == null && rule.isOfSuperclass ? ClassFile.superclassIn(bytes) : superclass;
            if (rule.fits(rule.isOfSuperclass ? superclass : name)) {
                file = file == null ? new ClassFile(bytes) : file;
                apply(rule, file);
            }
        }
        if ((Hooks.afterMapGet != null || Hooks.isWaitInVain != null) && isFromFolder(domain)) {
            file = file == null ? new ClassFile(bytes) : file;
            if (Hooks.afterMapGet != null) {
                CallSites.redirectMapReads(file);
            }
            if (Hooks.isWaitInVain != null) {
                CallSites.redirectWaits(file);
            }
        }
        byte[] rewritten = file == null ? null : file.toBytes();
        return rewritten != null && seesHooks(loader) ? rewritten : null;
    }

    private static void apply(Rule rule, ClassFile file) {
        if (file.isInterface()) {
            return;
        }
        for (ClassFile.Method method : new ArrayList<>(file.methods)) {
            String signature = file.isOriginal(method.name) ? file.text(method.name) + file.text(method.descriptor) : MOVED;
            for (String wanted : rule.methods) {
                // A class that is redefined from its own rewritten form has its hooks already.
                if (signature.startsWith(wanted) && !file.hasMethod(file.text(method.name) + MOVED + rule.hook)) {
                    new Wrapper(file, method).wrap(method, rule.hook);
                }
            }
        }
    }

    /** The user's classes are in folders, and libraries are in jars. */
    private static boolean isFromFolder(ProtectionDomain domain) {
        URL location = domain == null || domain.getCodeSource() == null ? null : domain.getCodeSource().getLocation();
        return location != null && location.getPath().endsWith("/");
    }

    /** A loader that isolates its classes may hide the hooks, or load a copy of them. */
    private static boolean seesHooks(ClassLoader loader) {
        try {
            return Class.forName(Hooks.class.getName(), false, loader) == Hooks.class;
        } catch (ClassNotFoundException | LinkageError hidden) {
            return false;
        }
    }
}
