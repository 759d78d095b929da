package shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import java.io.IOException;
import okhttp3.MediaType;
import okhttp3.OkHttpClient;
import okhttp3.Protocol;
import okhttp3.Response;
import okhttp3.ResponseBody;
import org.junit.jupiter.api.Test;

/** An interceptor makes its responses, which never reach a socket. */
class OkHttpTest {
    private static WithOkHttp given(String body) {
        ResponseBody json = ResponseBody.create(body.replace('\'', '"'), MediaType.get("application/json"));
        Response.Builder response = new Response.Builder().protocol(Protocol.HTTP_1_1).code(200).message("OK").body(json);
        response.header("ETag", "v1").header("X-Left", "9");
        return new WithOkHttp(new OkHttpClient.Builder().addInterceptor(chain -> response.request(chain.request()).build()).build());
    }

    @Test
    void stock() throws IOException {
        var stock = given("{'shelves': {'top.left': {'count': 3, 'row': 12}}, 'cost': 2.7}").stock();
        assertThat(stock.shelves().get("top.left").count).isEqualTo(3);
    }

    @Test
    void review() throws IOException {
        WithOkHttp.Review review = given("{'star_count': 4, 'authors': [{'nickname': 'kit'}]}").review();
        assertThat(review.stars()).isEqualTo(4);
    }

    @Test
    void label() throws IOException {
        assertThat(given("{'text': 'sale', 'unread': 1}").label()).isEqualTo("v1sale");
    }

    @Test
    void weight() throws IOException {
        assertThat(given("{'grams': 250, 'ounces': 9}").weight()).isEqualTo(250);
    }

    @Test
    void floor() {
        assertThatCode(given("{'floor': '2'}")::floor).doesNotThrowAnyException();
    }

    @Test
    void ping() throws IOException {
        given("{}").ping();
    }
}
