//! What each language's copy of the scenario must show.
//!
//! Each test but `idles` has the client read the number 1 from the fixture of the test's name, and
//! writes its name to the file `runs`. With another number:
//!
//! | Test | Does this |
//! |---|---|
//! | `objects` | fails its assertion |
//! | `stumbles` | has an error in its own code |
//! | `refuses` | has the client raise its own error |
//! | `crashes` | has the client trip over the number |
//! | `retries` | has the client back off for a minute, twice, and then give up |
//! | `waits` | passes, provided that the pause which its client always makes is waited out |
//!
//! The client's lines that an answer must name end in a comment with the test's name.

use serde_json::{Value, json};

use crate::project::Project;

/// A minute's back-off would pass this limit, and the test would then have no answer of its own.
pub const FLAGS: &str = "--operators NPR --skip-operators NNR --schedule pooled --timeout 50";

pub struct Scenario {
    pub project: Project,
    pub command: String,
    /// The client's file.
    pub client: &'static str,
    /// The full name of a test, with `{}` for its short one.
    pub test_name: &'static str,
    /// The type of the client's own error, if the agent tells a refusal.
    pub refusal: Option<&'static str>,
    pub crash: &'static str,
    pub shortens_pauses: bool,
    pub is_traced: bool,
}

/// A copy of the scenario in the `language`'s folder.
pub fn project(language: &str) -> Project {
    let project = Project::copy_of(&format!("tests/agent/{language}"));
    std::fs::write(project.link_outside("runs"), "").unwrap();
    for name in ["objects", "stumbles", "refuses", "crashes", "retries", "waits"] {
        project.write(&format!("data/{name}.json"), r#"{"n": 1}"#);
    }
    project
}

pub fn rows(project: &Project) -> Vec<Value> {
    project.drive("report --format jsonl").success().rows()
}

/// The row of the mutant in the fixture of that `name`.
pub fn row_of<'a>(rows: &'a [Value], name: &str) -> &'a Value {
    rows.iter().find(|row| row["file"] == format!("data/{name}.json")).unwrap()
}

impl Scenario {
    fn line_of(&self, test: &str) -> usize {
        let text = self.project.read(self.client);
        1 + text
            .lines()
            .position(|line| {
                ["#", "//"].iter().any(|start| line.ends_with(&format!("{start} {test}")))
            })
            .unwrap()
    }

    pub fn check(&self) {
        self.project.drive(&format!("--fixtures data {FLAGS} -- {}", self.command)).success();
        let rows = rows(&self.project);
        let answer = |test: &str, kind: &str| {
            let row = row_of(&rows, test);
            assert_eq!(row["killed_by"], json!([self.test_name.replace("{}", test)]), "{row}");
            assert_eq!(row["answer"]["kind"], kind, "{row}");
            &row["answer"]
        };
        let from_client = |test: &str, kind: &str, exception: &str| {
            let answer = answer(test, kind);
            let innermost = &answer["lines"][0];
            assert_eq!(answer["exception"], exception, "{answer}");
            assert_eq!(innermost["file"], self.client, "{answer}");
            assert_eq!(innermost["line"], self.line_of(test), "{answer}");
            assert!(innermost["function"].as_str().unwrap().contains(test), "{answer}");
            answer["message"].as_str().unwrap()
        };
        for test in ["objects", "stumbles"] {
            assert_eq!(answer(test, "objected")["lines"], json!([]));
        }
        assert_ne!(from_client("crashes", "crashed", self.crash), "");
        if let Some(refusal) = self.refusal {
            assert_eq!(from_client("refuses", "refused", refusal), "no /things?token=***");
        }
        if self.shortens_pauses {
            from_client("retries", "retried", self.refusal.unwrap());
            assert_eq!(row_of(&rows, "waits")["status"], "survived");
        }

        // Only a run of the whole suite takes the test that reads nothing.
        let runs =
            |test: &str| self.project.read("runs").lines().filter(|ran| *ran == test).count();
        assert!(runs("objects") > runs("idles") && runs("idles") > 0);

        if self.is_traced {
            let report = self.project.drive("report --format json").success().json();
            let uses = report["uses"].as_array().unwrap();
            let read = uses.iter().find(|used| used["line"] == self.line_of("objects")).unwrap();
            assert_eq!((&read["file"], &read["state"]), (&json!(self.client), &json!("checked")));
            assert_eq!(read["tests"], json!([self.test_name.replace("{}", "objects")]));
        }
    }

    /// The scenario's test `fetches` gets its response from a mock, and only runs if `TAPPED` is set.
    pub fn check_taps(&self) {
        let flags = FLAGS.replace("NPR", "NPR,R5XX");
        self.project
            .drive(&format!("--capture {flags} -- env TAPPED=1 {}", self.command))
            .success();
        let rows = rows(&self.project);
        let tapped = rows.iter().filter(|row| row["origin"] == "library");
        let found = Vec::from_iter(
            tapped.map(|row| json!([row["part"], row["answer"]["kind"], row["killed_by"]])),
        );
        let test = [self.test_name.replace("{}", "fetches")];
        assert_eq!(found, [json!(["status", "refused", test]), json!(["body", "objected", test])]);
    }
}
