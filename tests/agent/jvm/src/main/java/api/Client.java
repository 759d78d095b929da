package api;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

final class Client {
    private Client() {}

    static String load(String name) throws IOException {
        return Files.readString(Path.of("data", name + ".json")).replaceAll("[^-0-9]", "");
    }

    static void refuses() throws IOException {
        if (!load("refuses").equals("1")) {
            throw new IllegalStateException("no /things?token=8f3a9c1d7e"); // refuses
        }
    }

    static int crashes() throws IOException {
        return Map.of("1", "one").get(load("crashes")).length(); // crashes
    }
}
