package shop;

import com.intuit.karate.junit5.Karate;

class UsersTest {
    @Karate.Test
    Karate users() throws Exception {
        return Karate.run("users").relativeTo(getClass()).systemProperty("server", Server.start());
    }
}
