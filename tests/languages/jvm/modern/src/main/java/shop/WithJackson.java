package shop;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;

/** A client with Jackson and the JDK's HTTP library. */
record WithJackson(HttpClient http, URI base) {
    private static final ObjectMapper STRICT = new ObjectMapper();
    private static final ObjectMapper JSON = new ObjectMapper().disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);

    static class Thing {
        public String id; // checked
    }

    static final class Order extends Thing {
        @JsonProperty("is_lsited") public String listed; // never-present
        public List<Payment> payments; // checked unchecked
        @JsonUnwrapped public Address address;
        private Long total; // unchecked

        public Long getTotal() {
            return total;
        }

        public void setTotal(Long total) {
            this.total = total;
        }
    }

    static final class Address {
        public String city; // checked
    }

    @JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "kind")
    @JsonSubTypes(@JsonSubTypes.Type(value = Card.class, name = "card"))
    interface Payment {}

    record Card(
        Bank bank, // checked
        int cents) implements Payment {} // unchecked

    @JsonIgnoreProperties(ignoreUnknown = true)
    static final class Bank {
        final String title;

        @JsonCreator
        Bank(@JsonProperty("bank_name") String title) { // checked
            this.title = title;
        }
    }

    record Door(Side side) {} // unchecked crash

    enum Side { LEFT, RIGHT }

    record Version(String tag) {} // checked

    private String get(String path) throws IOException, InterruptedException {
        HttpResponse<String> response = http.send(HttpRequest.newBuilder(base.resolve(path)).build(), HttpResponse.BodyHandlers.ofString());
        if (response.statusCode() >= 400) { // checked
            throw new IOException("refused");
        }
        return response.body();
    }

    Door door() throws Exception {
        return JSON.readValue(get("/door"), Door.class);
    }

    Order order() throws Exception {
        return JSON.readValue(get("/order"), Order.class);
    }

    Version version() throws Exception {
        return STRICT.readValue(get("/version"), Version.class); // crash
    }

    String owner() throws Exception {
        JsonNode shop = JSON.readTree(get("/shop"));
        String name = shop.path("owner").asText(); // checked
        // The test checks the value that the line above reads, and nothing of this one.
        shop.get("owner").asText(); // unchecked
        return name + JSON.convertValue(shop.get("seat"), Address.class).city; // checked
    }

    int lanes() throws Exception {
        return JSON.readTree(get("/lanes")).withArray("lanes").size(); // checked unchecked
    }

    Object colour() throws Exception {
        Map<?, ?> settings = JSON.readValue(get("/settings"), Map.class); // unchecked
        return settings.get("colour"); // checked
    }
}
