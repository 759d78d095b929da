package forge;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.time.Instant;

/** A repository of a code-hosting API. */
public record Repository(String name, int forks, int watchers, Instant created) {
    public static Repository parse(String response) {
        JsonObject body = JsonParser.parseString(response).getAsJsonObject();
        return new Repository(
                body.get("name").getAsString(),
                body.get("forks_count").getAsInt(),
                body.get("watchers_count").getAsInt(),
                Instant.parse(body.get("created_at").getAsString()));
    }
}
