package httpmut.plugin;

import httpmut.hooks.Hooks;

/**
 * Shortens a test's wait for a callback that will never come. If a changed response ends a thread with an exception, the
 * latch that the thread was to release stays shut. The test gets its usual timeout, only sooner.
 */
final class Latches {
    /** The turn of the test during which an exception last escaped a thread. */
    private static volatile int brokenTurn = -1;

    private Latches() {}

    static void install() {
        Thread.setDefaultUncaughtExceptionHandler((thread, error) -> {
            brokenTurn = Notes.turn;
            System.err.print("Exception in thread \"" + thread.getName() + "\" ");
            error.printStackTrace();
        });
        Hooks.isWaitInVain = () -> brokenTurn == Notes.turn && Notes.isInTest() && Notes.hasServedChange();
    }
}
