// An agent that records how Surefire or Failsafe has started a JVM, in the way that `docs/agent.md`
// describes. Their reports have neither the JVM's own options nor its environment.

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;

public final class HttpmutRecorder {
    private HttpmutRecorder() {}

    public static void premain(String records) throws IOException {
        String command = System.getProperty("sun.java.command", "");
        boolean runsTests = command.contains("surefirebooter") || command.contains("ForkedBooter");
        if (!runsTests || !Files.isDirectory(Paths.get(records))) {
            return;
        }
        List<String> start = new ArrayList<>();
        start.add(System.getProperty("user.dir"));
        start.add(Paths.get(System.getProperty("java.home"), "bin", "java").toString());
        start.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        List<String> environment = new ArrayList<>();
        System.getenv().forEach((name, value) -> environment.add(name + "=" + value));

        Path folder = Files.createTempDirectory(Paths.get(records), "surefire.");
        Files.write(folder.resolve("start"), (String.join("\0", start) + "\0").getBytes(UTF_8));
        Files.write(folder.resolve("environment"), (String.join("\0", environment) + "\0").getBytes(UTF_8));
    }
}
