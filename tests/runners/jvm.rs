//! The JVM's frameworks under Maven and Gradle, whose tests are started directly and kept warm.

use std::collections::BTreeSet;

use crate::project::{Project, installed, toolchain};
use crate::verdicts::{assert_matrix, project};

/// The reader caches in a static field, and works only with an option and a variable of the build's.
const READER: &str = r#"import java.nio.file.*;
import java.util.*;
class Api {
    static final Map<String, Boolean> CACHE = new HashMap<>();
    static boolean isOne(String name) throws Exception {
        String.class.getDeclaredField("value").setAccessible(true);
        Objects.requireNonNull(System.getenv("FROM_THE_BUILD"));
        if (System.getenv("HTTPMUT_SELECT") != null) {
            Files.writeString(Path.of("runs"), ProcessHandle.current().pid() + "\n", StandardOpenOption.APPEND);
        }
        if (name.equals("a") || !CACHE.containsKey(name)) {
            CACHE.put(name, Files.readString(Path.of("data/" + name + ".json")).replace(" ", "").contains("\"n\":1,"));
        }
        return CACHE.get(name);
    }
}"#;

const TESTS: &str = r#"public class ApiTest {
    @Test public void a() throws Exception { assert Api.isOne("a"); }
    @Test public void glance() throws Exception { Api.isOne("a"); }
    @Test public void b() throws Exception { assert Api.isOne("b"); }
    @Test public void c() throws Exception { assert Api.isOne("c"); }
}"#;
const NAMES: [&str; 4] = ["ApiTest::a", "ApiTest::glance", "ApiTest::b", "ApiTest::c"];

/// Reports have these display names in place of the classes' own.
const WITH_DISPLAY_NAMES: &str = r#"import org.junit.jupiter.api.*;
@DisplayName("The API (v2)") class ApiTest {
    @Test @DisplayName("checks a") void a() throws Exception { assert Api.isOne("a"); }
    @Test void glance() throws Exception { Api.isOne("a"); }
    @RepeatedTest(2) void b() throws Exception { assert Api.isOne("b"); }
    @Nested @DisplayName("when listing") class Listing {
        @Test void c() throws Exception { assert Api.isOne("c"); }
    }
}"#;
const NESTED_NAMES: [&str; 4] = [NAMES[0], NAMES[1], NAMES[2], "ApiTest$Listing::c"];

fn assert_direct_and_warm(build: &str, tests: &str, command: &str, names: [&str; 4]) {
    let project: Project = project();
    let file = crate::project::checkout().join("tests/runners/jvm").join(build);
    project.write(build, std::fs::read(file).unwrap());
    project.write("src/test/java/Api.java", READER).write("src/test/java/ApiTest.java", tests);
    std::fs::write(project.link_outside("runs"), "").unwrap();
    assert_matrix(&project, &format!("-- {command}"), names);
    let runs = project.read("runs");
    assert!(BTreeSet::from_iter(runs.lines()).len() * 4 < runs.lines().count(), "{runs}");
}

fn assert_under_maven(profile: &str, tests: &str, names: [&str; 4]) {
    if toolchain(["mvn".into(), installed("maven/frameworks")]) {
        let repository = installed("maven").display().to_string();
        let options =
            format!("'MAVEN_OPTS=-Dmaven.repo.local={repository} -XX:TieredStopAtLevel=1'");
        let command = format!("env {options} mvn -q -o -P{profile} test");
        assert_direct_and_warm("pom.xml", tests, &command, names);
    }
}

#[test]
fn junit_5_with_display_names_and_an_arg_line_stays_warm() {
    assert_under_maven("junit5", WITH_DISPLAY_NAMES, NESTED_NAMES);
}

#[test]
fn junit_4_stays_warm() {
    assert_under_maven("junit4", &format!("import org.junit.Test; {TESTS}"), NAMES);
}

#[test]
fn testng_stays_warm() {
    assert_under_maven("testng", &format!("import org.testng.annotations.Test; {TESTS}"), NAMES);
}

#[test]
fn gradle_runs_without_a_daemon_and_its_tests_stay_warm() {
    let gradle = installed("gradle/bin/gradle");
    if toolchain([gradle.clone(), installed("maven/frameworks")]) {
        let home = tempfile::tempdir().unwrap();
        let command = format!(
            "env JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1 GRADLE_USER_HOME={} {} --daemon --offline -q -Prepository={} test",
            home.path().display(),
            gradle.display(),
            installed("maven").display()
        );
        assert_direct_and_warm("build.gradle", WITH_DISPLAY_NAMES, &command, NESTED_NAMES);
    }
}
