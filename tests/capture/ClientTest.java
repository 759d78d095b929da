import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.net.httpserver.HttpServer;
import java.net.InetSocketAddress;
import java.net.URI;
import org.junit.jupiter.api.Test;

class ClientTest {
    private static String fetch() throws Exception {
        HttpServer server = HttpServer.create(new InetSocketAddress("localhost", 0), 0);
        server.createContext("/", exchange -> {
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write("{\"count\": 1}".getBytes());
            exchange.close();
        });
        server.start();
        try {
            URI uri = URI.create("http://localhost:" + server.getAddress().getPort() + "/thing");
            return new String(uri.toURL().openStream().readAllBytes());
        } finally {
            server.stop(0);
        }
    }

    @Test
    void strong() throws Exception {
        assertTrue(fetch().contains("\"count\": 1}"));
    }

    @Test
    void weak() throws Exception {
        assertTrue(fetch().contains("count"));
    }
}
