package shop;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.net.http.HttpClient;
import okhttp3.mockwebserver.MockResponse;
import okhttp3.mockwebserver.MockWebServer;
import okhttp3.tls.HandshakeCertificates;
import okhttp3.tls.HeldCertificate;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Its server speaks TLS and HTTP/2, which only a library tap can see into. */
class JacksonTest {
    private static final MockWebServer SERVER = new MockWebServer();
    private static WithJackson client;

    @BeforeAll
    static void start() throws IOException {
        HeldCertificate own = new HeldCertificate.Builder().addSubjectAlternativeName(SERVER.getHostName()).build();
        HandshakeCertificates tls = new HandshakeCertificates.Builder().heldCertificate(own).addTrustedCertificate(own.certificate()).build();
        SERVER.useHttps(tls.sslSocketFactory(), false);
        client = new WithJackson(HttpClient.newBuilder().sslContext(tls.sslContext()).build(), SERVER.url("/").uri());
    }

    @AfterAll
    static void stop() throws IOException {
        SERVER.close();
    }

    private static void serve(int status, String body) {
        SERVER.enqueue(new MockResponse().setResponseCode(status).setBody(body.replace('\'', '"')));
    }

    @Test
    void order() throws Exception {
        serve(200, "{'id': 'a7', 'is_listed': 'yes', 'total': 5000000000, 'city': 'Bergen',"
            + "'payments': [{'bank': {'bank_name': 'Fjord'}, 'kind': 'card', 'cents': 40}]}");
        WithJackson.Order order = client.order();
        assertEquals("a7", order.id);
        assertEquals("Bergen", order.address.city);
        WithJackson.Card card = (WithJackson.Card) order.payments.get(0);
        assertEquals("Fjord", card.bank().title);
    }

    @Test
    void version() throws Exception {
        serve(200, "{'tag': 'new'}");
        assertEquals("new", client.version().tag());
    }

    @Test
    void owner() throws Exception {
        serve(200, "{'owner': 'Ada', 'seat': {'city': 'Oslo'}}");
        assertEquals("AdaOslo", client.owner());
    }

    @Test
    void lanes() throws Exception {
        serve(200, "{'lanes': [4, 6]}");
        assertEquals(2, client.lanes());
    }

    @Test
    void door() {
        serve(200, "{'side': 'LEFT'}");
        assertDoesNotThrow(client::door);
    }

    @Test
    void colour() throws Exception {
        serve(200, "{'colour': 'teal', 'font': 'serif'}");
        assertEquals("teal", client.colour());
    }

    @Test
    void refuses() {
        serve(404, "{}");
        assertThrows(IOException.class, client::colour);
    }
}
