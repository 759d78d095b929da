//! The results that a runner without a plugin has printed, or has written as JUnit XML.

#[derive(Default)]
pub(crate) struct Report {
    pub tests: Vec<ReportedTest>,
    /// The test that was running when the process ended.
    pub unfinished: Option<String>,
}

pub(crate) struct ReportedTest {
    pub name: String,
    pub outcome: TestOutcome,
    pub seconds: f64,
}

#[derive(PartialEq, Eq)]
pub(crate) enum TestOutcome {
    Passed,
    Skipped,
    /// This has what the runner said of the failure.
    Failed(String),
}

impl Report {
    pub(crate) fn add(&mut self, name: &str, outcome: TestOutcome, seconds: f64) {
        self.tests.push(ReportedTest { name: name.to_owned(), outcome, seconds });
    }
}
