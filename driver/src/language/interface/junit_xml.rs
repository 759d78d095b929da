//! Reads results from the JUnit XML that a runner has written.

use std::path::PathBuf;

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::{Report, TestOutcome};

/// Report files, and folders of them, relative to the working folder.
#[derive(Clone)]
pub(crate) struct ReportPaths(pub Vec<PathBuf>);

/// A `testcase` element whose end has not been read yet.
#[derive(Default)]
struct TestCase {
    name: String,
    seconds: f64,
    is_skipped: bool,
    failure: Option<String>,
    error: Option<String>,
}

impl TestCase {
    fn new(tag: &BytesStart) -> Self {
        let mut names = vec![attribute(tag, "classname"), attribute(tag, "name")];
        names.retain(|name| !name.is_empty());
        Self {
            name: names.join("::"),
            seconds: attribute(tag, "time").parse().unwrap_or_default(),
            // GoogleTest marks a disabled test in this way, without a `skipped` element.
            is_skipped: attribute(tag, "status") == "notrun",
            ..Self::default()
        }
    }

    /// A test that is expected to fail may have both `skipped` and `failure`, and counts as
    /// skipped. An `error`, as in the teardown of a skipped test, always counts.
    fn outcome(&self) -> TestOutcome {
        match (&self.error, &self.failure) {
            (Some(error), _) => TestOutcome::Failed(error.clone()),
            _ if self.is_skipped => TestOutcome::Skipped,
            (None, Some(failure)) => TestOutcome::Failed(format!("AssertionError {failure}")),
            (None, None) => TestOutcome::Passed,
        }
    }
}

impl Report {
    /// Reads one document, or several in a row, up to the first syntax error.
    pub(crate) fn of_xml(xml: &[u8]) -> Self {
        let xml = String::from_utf8_lossy(xml);
        let (mut reader, mut report) = (Reader::from_str(&xml), Self::default());
        reader.config_mut().expand_empty_elements = true;
        let mut open_case = None;
        loop {
            match reader.read_event() {
                Ok(Event::Start(tag)) => match (tag.local_name().as_ref(), &mut open_case) {
                    ("testcase", _) => open_case = Some(TestCase::new(&tag)),
                    ("skipped", Some(case)) => case.is_skipped = true,
                    ("failure", Some(case)) => case.failure = Some(message(&tag)),
                    ("error", Some(case)) => case.error = Some(message(&tag)),
                    _ => {}
                },
                Ok(Event::End(tag)) if tag.local_name().as_ref() == "testcase" => {
                    if let Some(case) = open_case.take() {
                        report.add(&case.name, case.outcome(), case.seconds);
                    }
                }
                Ok(Event::Eof) | Err(_) => return report,
                Ok(_) => {}
            }
        }
    }
}

fn message(tag: &BytesStart) -> String {
    format!("{}: {}", attribute(tag, "type"), attribute(tag, "message"))
}

/// The value of an attribute, which is empty if the attribute is missing or malformed.
fn attribute(tag: &BytesStart, name: &str) -> String {
    let Ok(Some(attribute)) = tag.try_get_attribute(name) else { return String::new() };
    attribute.normalized_value(Default::default()).unwrap_or_default().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_skipped_case_is_reported_as_skipped_unless_it_has_an_error() {
        let xml = r#"<testsuite>
            <testcase name="passes"/>
            <testcase name="fails"><failure/></testcase>
            <testcase name="skips"><skipped/></testcase>
            <testcase name="disabled" status="notrun"/>
            <testcase name="to do"><skipped type="todo"/><failure/></testcase>
            <testcase name="teardown"><skipped/><error/></testcase>
        </testsuite>"#;
        let tests = Report::of_xml(xml.as_bytes()).tests;
        let skipped = tests
            .iter()
            .filter(|test| test.outcome == TestOutcome::Skipped)
            .map(|test| &*test.name);
        assert_eq!(Vec::from_iter(skipped), ["skips", "disabled", "to do"]);
        let failed = tests
            .iter()
            .filter(|test| matches!(test.outcome, TestOutcome::Failed(_)))
            .map(|test| &*test.name);
        assert_eq!(Vec::from_iter(failed), ["fails", "teardown"]);
    }
}
