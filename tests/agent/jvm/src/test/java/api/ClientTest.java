package api;

import static org.junit.Assert.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Map;
import org.junit.Before;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.TestName;

public class ClientTest {
    @Rule public final TestName name = new TestName();

    @Before
    public void noteRun() throws IOException {
        Files.writeString(Path.of("runs"), name.getMethodName() + "\n", StandardOpenOption.APPEND);
    }

    @Test
    public void objects() throws IOException {
        assertEquals("1", Client.load("objects"));
    }

    @Test
    public void stumbles() throws IOException {
        Map.of("1", "one").get(Client.load("stumbles")).length();
    }

    @Test
    public void refuses() throws IOException {
        Client.refuses();
    }

    @Test
    public void crashes() throws IOException {
        Client.crashes();
    }

    @Test
    public void idles() {}
}
