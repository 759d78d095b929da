package httpmut.taps;

import httpmut.code.Source;
import java.io.File;

/** The part of the agent that passes responses through the driver, above any mock of their HTTP library. */
public final class Taps {
    private Taps() {}

    public static void install(File folder) {
        if (Driver.isReachable()) {
            Source.settingsFolder = folder.getParentFile();
            OkHttpTap.install();
            EmptyQueues.install();
            JdkTap.install();
            ParserTap.install();
            MockMvcTap.install();
            SpringRoutes.install();
            RestAssured.install();
            Karate.install();
        }
    }
}
