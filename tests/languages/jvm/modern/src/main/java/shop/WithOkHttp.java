package shop;

import com.google.gson.Gson;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.gson.annotations.SerializedName;
import com.google.gson.stream.JsonReader;
import com.squareup.moshi.Json;
import com.squareup.moshi.Moshi;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import okhttp3.Response;

/** A client with Gson, Moshi and OkHttp. */
public record WithOkHttp(OkHttpClient http) {
    record Stock(
        Map<String, Shelf> shelves, // checked
        @SerializedName(value = "unit_price", alternate = "cost") float price) {} // unchecked

    static final class Shelf {
        int count; // checked
        short row; // unchecked
    }

    public record Review(
        @Json(name = "star_count") int stars, // checked
        List<Author> authors) {} // unchecked unchecked

    public static final class Author {
        String nickname; // unchecked
    }

    Response get(String path) throws IOException {
        return http.newCall(new Request.Builder().url("https://shop.test" + path).build()).execute();
    }

    private Response success(String path) throws IOException {
        Response response = get(path);
        if (!response.isSuccessful()) { // unchecked
            throw new IOException("refused");
        }
        return response;
    }

    Stock stock() throws IOException {
        return new Gson().fromJson(success("/stock").body().charStream(), Stock.class);
    }

    Review review() throws IOException {
        return new Moshi.Builder().build().adapter(Review.class).fromJson(success("/review").body().source());
    }

    String label() throws IOException {
        Response response = success("/label");
        String version = response.header("ETag"); // checked
        response.headers().toMultimap().get("x-left"); // unchecked
        JsonObject label = JsonParser.parseString(response.body().string()).getAsJsonObject();
        if (label.has("text")) {
            return version + label.get("text").getAsString(); // checked
        }
        return version;
    }

    /** The tracer can't tell what becomes of the values of a stream, so they all escape. */
    int weight() throws IOException {
        JsonReader reader = new JsonReader(success("/weight").body().charStream());
        reader.beginObject(); // checked unchecked
        reader.nextName();
        return reader.nextInt();
    }

    int floor() throws IOException {
        return Integer.parseInt(JsonParser.parseString(success("/floor").body().string()).getAsJsonObject().get("floor").getAsString()); // unchecked
    }

    void ping() throws IOException {
        get("/ping").close(); // error-ignored
    }
}
