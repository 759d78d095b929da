package shop;

import static io.restassured.RestAssured.given;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.notNullValue;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import org.junit.jupiter.api.Test;
import org.springframework.web.client.RestClient;

class ServerTest {
    @Test
    void restAssured() throws Exception {
        given().baseUri(Server.url()).contentType("application/json").body(new Users.User("Bo", "bo@example.com"))
            .post("/users") // => POST /api/users: name checked, email unchecked
            .then().statusCode(201).body("name", equalTo("Bo")).body("email", notNullValue());
    }

    @Test
    void jdk() throws Exception {
        var request = HttpRequest.newBuilder(URI.create(Server.url() + "/users/ann")).build();
        var response = HttpClient.newHttpClient().send(request, BodyHandlers.ofString()); // => GET /api/users/{login}: name checked, email unchecked
        assertThat(response.statusCode()).isEqualTo(200);
        assertThat(response.body()).contains("\"Ann\"");
    }

    @Test
    void okHttp() throws Exception {
        var request = new Request.Builder().url(Server.url() + "/users/ann/manager").build();
        try (var response = new OkHttpClient().newCall(request).execute()) { // => GET /api/users/{login}/manager: name unchecked, email checked
            assertThat(response.code()).isEqualTo(200);
            assertThat(response.body().string()).contains("\"di@example.com\"");
        }
    }

    @Test
    void restClient() throws Exception {
        var request = RestClient.create(Server.url()).get().uri("/owners/tea");
        var owner = request.retrieve().body(Users.User.class); // => GET /api/owners/{team}: name checked, email unchecked
        assertThat(owner.name()).isEqualTo("Cy");
    }
}
