package shop

import org.junit.Assert.assertEquals
import org.junit.Test

class ShopTest {
    @Test
    fun `reads with Moshi`() {
        val item = Shop { """{"name": "kettle", "unit_price": 20, "reflected": {"shelf_mark": "top", "depth": 3}}""" }.generated()
        assertEquals("kettle", item.name)
        assertEquals("top", item.reflected.mark)
    }

    @Test
    fun `reads with Jackson`() {
        assertEquals(4, Shop { """{"star_count": 4, "title": "good"}""" }.byJackson().stars)
    }

    @Test
    fun `reads with Gson`() {
        assertEquals("teal", Shop { """{"colour": "teal", "weight": 250}""" }.byGson().colour)
    }
}
