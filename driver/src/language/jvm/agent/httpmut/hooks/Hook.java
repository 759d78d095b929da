package httpmut.hooks;

/** Code that runs around a method. What it throws never reaches the tests. */
public interface Hook {
    default void before(Call call) throws Exception {}

    /** Runs whether the method has returned or thrown. */
    void after(Call call) throws Exception;
}
