import com.google.gson.Gson;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.HttpURLConnection;
import java.net.URI;

/** A client with the JDK's oldest HTTP library. */
final class Item {
    String name; // checked
    long count; // unchecked

    static Item fetch(URI uri) throws IOException {
        HttpURLConnection connection = (HttpURLConnection) uri.toURL().openConnection();
        if (connection.getResponseCode() != 200) { // unchecked
            throw new IOException("refused");
        }
        return new Gson().fromJson(new InputStreamReader(connection.getInputStream()), Item.class);
    }
}
