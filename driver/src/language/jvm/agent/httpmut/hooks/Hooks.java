package httpmut.hooks;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** What rewritten classes call. This package is on the boot class path, where every class can see it. */
public final class Hooks {
    /** A rewritten method knows its hook by the position here. */
    public static final List<Hook> ALL = new CopyOnWriteArrayList<>();
    /** The hook of the user's calls of {@link Map#get}. It has no {@code before}. */
    public static volatile Hook afterMapGet;
    /** Says whether this thread's wait for a latch may be cut short. */
    public static volatile BooleanSupplier isWaitInVain;

    /** How often a waiting thread asks whether its wait is in vain, and how long it still waits then. */
    private static final long SLICE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    /** A hook calls the libraries too, and those calls must set off no further hooks. */
    private static final ThreadLocal<Boolean> IS_IN_HOOK = new ThreadLocal<>();

    private Hooks() {}

    public static Call enter(int hook, Object receiver, Object[] arguments) {
        Call call = new Call(receiver, arguments);
        if (IS_IN_HOOK.get() == null) {
            call.hook = ALL.get(hook);
            run(call, true);
        }
        return call;
    }

    public static Object leave(Object result, Call call) {
        call.result = result;
        run(call, false);
        return call.result;
    }

    public static Throwable fail(Throwable error, Call call) {
        call.error = error;
        run(call, false);
        return error;
    }

    public static Object get(Map<?, ?> map, Object key) {
        return afterGet(map, key, map.get(key));
    }

    public static Object getOrDefault(Map<Object, Object> map, Object key, Object fallback) {
        return afterGet(map, key, map.getOrDefault(key, fallback));
    }

    public static boolean await(CountDownLatch latch, long timeout, TimeUnit unit) throws InterruptedException {
        long left = unit.toNanos(timeout);
        for (; left > SLICE_NANOS && !isWaitInVain.getAsBoolean(); left -= SLICE_NANOS) {
            if (latch.await(SLICE_NANOS, TimeUnit.NANOSECONDS)) {
                return true;
            }
        }
        return latch.await(Math.min(left, SLICE_NANOS), TimeUnit.NANOSECONDS);
    }

    private static Object afterGet(Map<?, ?> map, Object key, Object value) {
        Call call = new Call(map, new Object[] {key});
        call.hook = IS_IN_HOOK.get() == null ? afterMapGet : null;
        return leave(value, call);
    }

    /** Does some of the agent's own work outside a hook. */
    public static <T> T unhooked(Supplier<T> work) {
        Boolean earlier = IS_IN_HOOK.get();
        IS_IN_HOOK.set(true);
        try {
            return work.get();
        } finally {
            IS_IN_HOOK.set(earlier);
        }
    }

    private static void run(Call call, boolean isBefore) {
        if (call.hook == null) {
            return;
        }
        IS_IN_HOOK.set(true);
        try {
            if (isBefore) {
                call.hook.before(call);
            } else {
                call.hook.after(call);
            }
        } catch (Exception | LinkageError | StackOverflowError error) {
            // This version of the library differs from those that the hook knows. The driver finds by
            // itself that a response was not accounted for.
            call.hook = null;
            if (System.getenv("HTTPMUT_JVM_DEBUG") != null) {
                error.printStackTrace();
            }
        } finally {
            IS_IN_HOOK.set(null);
        }
    }
}
