package shop;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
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

    @Test
    public void waitsForAnotherThread() throws InterruptedException {
        Shop shop = given(200, "{'items': []}");
        CountDownLatch done = new CountDownLatch(1);
        new Thread(() -> {
            try {
                shop.items();
                done.countDown();
            } catch (IOException error) {
                throw new UncheckedIOException(error);
            }
        }).start();
        assertTrue(done.await(10, TimeUnit.MINUTES));
    }

    @Test(expected = IOException.class)
    public void refuses() throws IOException {
        given(404, "{}").items();
    }

    @Ignore
    @Test
    public void isLeftOut() {}
}
