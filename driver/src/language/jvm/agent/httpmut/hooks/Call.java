package httpmut.hooks;

/** One call of a method that has a hook. A hook may replace the arguments and the result. */
public final class Call {
    /** Null for a static method. */
    public final Object receiver;
    public final Object[] arguments;
    public Object result;
    /** What the method has thrown, if anything. */
    public Throwable error;
    /** What the hook keeps from before the call until after it. */
    public Object kept;

    /** Null if the call is left alone. */
    Hook hook;

    Call(Object receiver, Object[] arguments) {
        this.receiver = receiver;
        this.arguments = arguments;
    }
}
