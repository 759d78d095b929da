package shop

import com.fasterxml.jackson.annotation.JsonIgnoreProperties
import com.fasterxml.jackson.annotation.JsonProperty
import com.fasterxml.jackson.module.kotlin.jacksonObjectMapper
import com.fasterxml.jackson.module.kotlin.readValue
import com.google.gson.Gson
import com.squareup.moshi.Json
import com.squareup.moshi.JsonClass
import com.squareup.moshi.Moshi
import com.squareup.moshi.kotlin.reflect.KotlinJsonAdapterFactory

@JsonClass(generateAdapter = true)
data class Generated(
    val name: String, // checked
    @Json(name = "unit_price") val price: Int, // unchecked
    val reflected: Reflected, // checked
)

data class Reflected(
    @Json(name = "shelf_mark") val mark: String, // checked
    val depth: Int = 0, // unchecked
)

@JsonIgnoreProperties(ignoreUnknown = true)
data class ByJackson(
    @JsonProperty("star_count") val stars: Int, // checked
    val title: String, // unchecked
)

data class ByGson(
    val colour: String, // checked
    val weigth: Int?, // never-present
)

/** Its transport is a function, so that only the parsers show its responses. */
class Shop(private val get: (String) -> String) {
    private val moshi = Moshi.Builder().addLast(KotlinJsonAdapterFactory()).build()

    fun generated(): Generated = moshi.adapter(Generated::class.java).fromJson(get("/generated"))!!

    fun byJackson(): ByJackson = jacksonObjectMapper().readValue(get("/jackson"))

    fun byGson(): ByGson = Gson().fromJson(get("/gson"), ByGson::class.java)
}
