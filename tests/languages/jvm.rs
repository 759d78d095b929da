//! Clients on the JVM. In their sources, a comment at the end of a line has the state of each of its uses,
//! or the kind of its bug.

use std::path::Path;

use itertools::Itertools;
use serde_json::Value;
use walkdir::WalkDir;

use crate::project::{DRIVER, Project, Ran, installed, toolchain};

/// The tests' own JDK, where the other one is that of the machine.
const NEWER_JDK: &str = "gradle/lib/jvm";

struct Client {
    project: Project,
    /// The variables for every command.
    environment: String,
}

impl Client {
    /// None if the test must be skipped.
    fn of(folder: &str, jdk: Option<&str>) -> Option<Self> {
        let needs = ["mvn".into(), installed("maven/clients"), installed(NEWER_JDK)];
        let repository = installed("maven").display().to_string();
        let home = jdk.map(|jdk| format!("JAVA_HOME={}", installed(jdk).display()));
        toolchain(needs).then(|| Self {
            project: Project::copy_of(folder),
            environment: format!(
                "{} MAVEN_OPTS=-Dmaven.repo.local={repository} JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1",
                home.unwrap_or_default()
            ),
        })
    }

    fn shell(&self, line: &str) -> Ran {
        self.project.shell(&format!("export {}; {line}", self.environment))
    }

    /// Makes a quick run, checks it against the comments, and gives its report.
    fn judge(&self, command: &str) -> Value {
        let ran = self.shell(&format!("{DRIVER} --quick --jobs 1 -- {command}")).success();
        assert!(!ran.stderr.contains("Every probe runs the whole command"), "{}", ran.stderr);
        let report = self.project.drive("report --format json").success().json();
        let place = |row: &Value, word: &str| {
            let file = Path::new(row["file"].as_str().unwrap()).file_name().unwrap();
            format!("{}:{} {}", file.display(), row["line"], row[word].as_str().unwrap())
        };
        let uses = report["uses"].as_array().unwrap().iter().map(|used| place(used, "state"));
        let bugs = ["crash", "error-ignored"].into_iter().flat_map(|kind| findings(&report, kind));
        let bugs = bugs.map(|finding| place(finding, "kind"));
        assert_eq!(Vec::from_iter(uses.chain(bugs).sorted()), self.comments());
        assert_eq!(report["checked"]["unseen"], 0);
        report
    }

    fn comments(&self) -> Vec<String> {
        let mut comments = Vec::new();
        for file in WalkDir::new(self.project.path("src/main")).into_iter().flatten() {
            let text = std::fs::read_to_string(file.path()).unwrap_or_default();
            for (line, number) in text.lines().zip(1..) {
                let words = line.trim().split_once(" // ").unwrap_or_default().1.split_whitespace();
                let name = file.file_name().display();
                comments.extend(words.map(|word| format!("{name}:{number} {word}")));
            }
        }
        comments.into_iter().sorted().collect()
    }

    /// `suggest` has run the tests with its patch, so the `expected` lines compile and pass.
    fn assert_patch(&self, expected: &[&str]) {
        let patch = self.shell(&format!("{DRIVER} suggest")).success().stdout;
        let added = patch.lines().filter_map(|line| line.strip_prefix("+ ")).map(str::trim);
        assert_eq!(Vec::from_iter(added.sorted()), expected, "{patch}");
    }
}

fn findings<'a>(report: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    report["findings"].as_array().unwrap().iter().filter(move |finding| finding["kind"] == kind)
}

fn tests_with(report: &Value, kind: &str) -> Vec<String> {
    findings(report, kind).map(|finding| finding["test"].as_str().unwrap().to_owned()).collect()
}

fn judge_modern(jdk: Option<&str>) -> Option<Client> {
    let client = Client::of("tests/languages/jvm/modern", jdk)?;
    let report = client.judge("mvn -q -o test");
    let misspelt = Vec::from_iter(findings(&report, "never-present").map(|it| &it["about"]));
    assert_eq!(misspelt, ["client"]);
    Some(client)
}

#[test]
fn three_decoders_are_traced_above_an_interceptor_and_tls() {
    judge_modern(None);
}

#[test]
fn a_newer_jdk_gives_the_same_and_the_patch_is_in_each_tests_library() {
    if let Some(client) = judge_modern(Some(NEWER_JDK)) {
        client.assert_patch(&[
            "assertEquals(1, order.payments.size());",
            "assertEquals(40, card.cents());",
            "assertEquals(5000000000L, order.getTotal().longValue());",
            "assertThat(review.authors().get(0).nickname).isEqualTo(\"kit\");",
            "assertThat(review.authors().size()).isEqualTo(1);",
            "assertThat(stock.price()).isEqualTo(2.7f);",
            "assertThat(stock.shelves().get(\"top.left\").row).isEqualTo((short) 12);",
        ]);
    }
}

#[test]
fn a_client_for_java_8_is_patched_under_junit_4_and_mavens_default_surefire() {
    if let Some(client) = Client::of("tests/languages/jvm/legacy", None) {
        client.judge("mvn -q -o test");
        let rows = client.project.drive("report --format jsonl").success().rows();
        let of_latch = |row: &&Value| row["killed_by"][0] == "shop.ShopTest::waitsForAnotherThread";
        let reasons = rows.iter().filter(of_latch).map(|row| row["reason"].as_str().unwrap());
        assert_eq!(Vec::from_iter(reasons.dedup()), ["assertion"]);
        client.assert_patch(&[
            "assertEquals(19.5, page.getItems().get(0).price, 0);",
            "assertEquals(7, page.getTotal().intValue());",
        ]);
    }
}

#[test]
fn kotlins_data_classes_are_traced_in_text_that_the_client_parses() {
    if let Some(client) = Client::of("target/test-libraries/clients/kotlin", None) {
        client.judge("mvn -q -o surefire:test");
    }
}

#[test]
fn testng_under_gradle_names_the_test_of_each_response() {
    let Some(mut client) = Client::of("tests/languages/jvm/testng", None) else { return };
    let home = tempfile::tempdir().unwrap();
    client.environment += &format!(" GRADLE_USER_HOME={}", home.path().display());
    let [gradle, repository] = ["gradle/bin/gradle", "maven"].map(installed);
    let command =
        format!("{} --offline -q -Prepository={} test", gradle.display(), repository.display());
    let report = client.judge(&command);
    assert_eq!(tests_with(&report, "no-value-checked"), ["ItemTest::weak"]);
    client.assert_patch(&["assertEquals(item.count, 3L);"]);
}
