package forge;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.io.InputStream;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class RepositoryTest {
    private static Repository load(String resource) throws IOException {
        try (InputStream body = RepositoryTest.class.getResourceAsStream(resource)) {
            return Repository.parse(new String(body.readAllBytes(), UTF_8));
        }
    }

    @Test
    void weak() throws IOException {
        assertEquals("kettle", load("/weak.json").name());
    }

    @Test
    void strong() throws IOException {
        Instant created = Instant.parse("2021-03-14T09:26:53Z");
        assertEquals(new Repository("teapot", 12, 87, created), load("/strong.json"));
    }
}
