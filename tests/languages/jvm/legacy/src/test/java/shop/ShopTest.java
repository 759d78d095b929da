package shop;

import static org.junit.Assert.assertEquals;

import java.io.IOException;
import okhttp3.mockwebserver.MockResponse;
import okhttp3.mockwebserver.MockWebServer;
import org.junit.Ignore;
import org.junit.Rule;
import org.junit.Test;

public class ShopTest {
    @Rule public final MockWebServer server = new MockWebServer();

    private Shop given(int status, String body) {
        server.enqueue(new MockResponse().setResponseCode(status).setBody(body.replace('\'', '"')));
        return new Shop(server.url("/").toString());
    }

    @Test
    public void lists() throws IOException {
        Shop.Page<Shop.Item> page = given(200, "{'total': 7, 'items': [{'name': 'kettle', 'unit_price': 19.5}]}").items();
        assertEquals(1, page.getItems().size());
        assertEquals("kettle", page.getItems().get(0).name);
    }

    @Test(expected = IOException.class)
    public void refuses() throws IOException {
        given(404, "{}").items();
    }

    @Ignore
    @Test
    public void isLeftOut() {}
}
