package shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.get;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.post;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.content;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.jsonPath;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.status;

import org.junit.jupiter.api.Test;
import org.springframework.test.web.servlet.MockMvc;
import org.springframework.test.web.servlet.assertj.MockMvcTester;
import org.springframework.test.web.servlet.setup.MockMvcBuilders;

class MockMvcTest {
    static final MockMvc MVC = MockMvcBuilders.standaloneSetup(new Users()).build();

    @Test
    void getsUser() throws Exception {
        MVC.perform(get("/users/ann")) // => GET /users/{login}: name checked, email unchecked
            .andExpect(status().isOk())
            .andExpect(content().contentType("application/json"))
            .andExpect(jsonPath("$.name").value("Ann"));
    }

    @Test
    void addsUser() throws Exception {
        var request = post("/users").contentType("application/json").content("{\"name\":\"Bo\",\"email\":\"bo@example.com\"}");
        var response = MVC.perform(request).andReturn().getResponse(); // => POST /users: name unchecked, email checked
        assertThat(response.getStatus()).isEqualTo(201);
        assertThat(response.getContentAsString()).contains("\"bo@example.com\"");
    }

    @Test
    void waitsForOwner() {
        var result = MockMvcTester.create(MVC).get().uri("/owners/tea").exchange(); // => GET /owners/{team}: name checked, email unchecked
        assertThat(result).hasStatusOk().bodyJson().extractingPath("$.name").isEqualTo("Cy");
    }
}
