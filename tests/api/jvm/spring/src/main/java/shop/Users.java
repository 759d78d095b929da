package shop;

import java.util.concurrent.Callable;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
public class Users {
    public record User(String name, String email) {}

    @GetMapping("/users/{login}")
    public User get(@PathVariable String login) {
        return new User("Ann", login + "@example.com");
    }

    @GetMapping("/users/{login}/manager")
    public User manager() {
        return new User("Di", "di@example.com");
    }

    @PostMapping("/users")
    @ResponseStatus(HttpStatus.CREATED)
    public User add(@RequestBody User user) {
        return user;
    }

    @GetMapping("/owners/{team}")
    public Callable<User> owner(@PathVariable String team) {
        return () -> new User("Cy", team + "@example.com");
    }
}
