import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

class UnitTest {
    @Test
    void checks() throws Exception {
        String body = new String(getClass().getResourceAsStream("/a.json").readAllBytes());
        assertTrue(body.matches("(?s).*\"n\": 1[,}].*"));
    }
}
