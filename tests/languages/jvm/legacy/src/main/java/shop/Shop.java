package shop;

import com.google.gson.annotations.SerializedName;
import java.io.IOException;
import java.util.List;
import retrofit2.Call;
import retrofit2.Response;
import retrofit2.Retrofit;
import retrofit2.converter.gson.GsonConverterFactory;
import retrofit2.http.GET;

/** A client for Java 8, with Retrofit over OkHttp 3 and an old Gson. */
public final class Shop {
    private final Api api;

    interface Api {
        @GET("items")
        Call<Page<Item>> items();
    }

    public static final class Page<T> {
        private List<T> items; // checked checked
        private Integer total; // unchecked

        public List<T> getItems() {
            return items;
        }

        public Integer getTotal() {
            return total;
        }
    }

    public static final class Item {
        public String name; // checked
        @SerializedName("unit_price") // unchecked
        public double price;
    }

    public Shop(String url) {
        api = new Retrofit.Builder().baseUrl(url).addConverterFactory(GsonConverterFactory.create()).build().create(Api.class);
    }

    public Page<Item> items() throws IOException {
        Response<Page<Item>> response = api.items().execute();
        if (!response.isSuccessful()) { // checked
            throw new IOException("refused");
        }
        return response.body();
    }
}
