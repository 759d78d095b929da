import static org.testng.Assert.assertEquals;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import org.testng.annotations.AfterClass;
import org.testng.annotations.BeforeClass;
import org.testng.annotations.Test;

public class ItemTest {
    private HttpServer server;

    @BeforeClass
    public void start() throws IOException {
        server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        server.createContext("/", exchange -> {
            byte[] body = "{\"name\": \"kettle\", \"count\": 3}".getBytes();
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
            exchange.close();
        });
        server.start();
    }

    @AfterClass
    public void stop() {
        server.stop(0);
    }

    private Item fetch() throws IOException {
        return Item.fetch(URI.create("http://127.0.0.1:" + server.getAddress().getPort() + "/item"));
    }

    @Test
    public void strong() throws IOException {
        Item item = fetch();
        assertEquals(item.name, "kettle");
    }

    @Test
    public void weak() throws IOException {
        fetch();
    }
}
