//! Any command that writes JUnit XML, which gives its tests' names but no way to choose among them.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::framework::absorb;
use super::results::{Results, result};
use super::{Orders, Runner, Survey};
use crate::execute::build::through_shell;
use crate::execute::command::{Program, TestCommand};
use crate::execute::launcher::{Launch, Launcher};
use crate::execute::serving::Serving;
use crate::execute::system::{Execution, Invocation};
use crate::execute::transcript::Transcript;
use crate::exit::Exit;

/// The files are gone with their sandbox, so the execution itself hands over those that it wrote.
const COLLECT: &str = r#"out=$1 paths=$2; shift 2; "$@"; code=$?
set -f; IFS='
'
for path in $paths; do
  find -H "$path" -type f \( -name '*.xml' -o -samefile "$path" \) -newer "$out" -exec cat {} +
done >"$out.xml" 2>/dev/null
mv "$out.xml" "$out"; exit $code"#;

/// Files, and folders of them, from the working folder.
#[derive(Clone)]
pub(super) struct Reports(pub Vec<PathBuf>);

impl Reports {
    pub(super) fn run(
        &self,
        launcher: &mut Launcher,
        launch: Launch,
    ) -> Result<(Execution, Results)> {
        let out = tempfile::NamedTempFile::new_in(launcher.stage().dir())?;
        let paths: Vec<_> =
            self.0.iter().map(|it| PathBuf::from(".").join(it).into_os_string()).collect();
        let words = [out.path().into(), paths.join("\n".as_ref() as &std::ffi::OsStr)];
        let invocation: Invocation = through_shell(COLLECT, words, launch.invocation);
        let execution = launcher.run(&Launch { invocation: &invocation, ..launch })?;
        Ok((execution, Report::parse(&std::fs::read(out.path())?).results))
    }
}

#[derive(Default)]
pub(super) struct Report {
    pub results: Results,
    pub properties: Vec<(String, String)>,
}

impl Report {
    /// Reads one document, or several in a row, up to the first flaw.
    pub(super) fn parse(xml: &[u8]) -> Self {
        let xml = String::from_utf8_lossy(xml);
        let (mut reader, mut report) = (Reader::from_str(&xml), Self::default());
        reader.config_mut().expand_empty_elements = true;
        let mut case = None;
        loop {
            match reader.read_event() {
                Ok(Event::Start(tag)) => match (tag.local_name().as_ref(), &mut case) {
                    ("property", _) => {
                        report.properties.push((value(&tag, "name"), value(&tag, "value")))
                    }
                    ("testcase", _) => {
                        let parts = [value(&tag, "classname"), value(&tag, "name")];
                        let parts: Vec<_> = parts.into_iter().filter(|it| !it.is_empty()).collect();
                        case = Some((parts.join("::"), None, value(&tag, "time")));
                    }
                    ("skipped", _) => case = None,
                    (kind @ ("failure" | "error"), Some((_, raised, _))) => {
                        let kind = if kind == "failure" { "AssertionError" } else { "" };
                        let text =
                            format!("{kind} {}: {}", value(&tag, "type"), value(&tag, "message"));
                        *raised = Some(text);
                    }
                    _ => {}
                },
                Ok(Event::End(tag)) if tag.local_name().as_ref() == "testcase" => {
                    let ended = case.take().map(|(name, raised, time)| {
                        result(name.into(), raised, time.parse().unwrap_or_default())
                    });
                    report.results.ended.extend(ended);
                }
                Ok(Event::Eof) | Err(_) => return report,
                Ok(_) => {}
            }
        }
    }
}

fn value(tag: &BytesStart, name: &str) -> String {
    let attribute = tag.try_get_attribute(name).ok().flatten();
    let value =
        attribute.and_then(|it| Some(it.normalized_value(Default::default()).ok()?.into_owned()));
    value.unwrap_or_default()
}

struct Reported {
    programs: Vec<Program>,
    reports: Reports,
    /// A limit for some tests has to allow for all the others too.
    slack: Duration,
}

pub(super) fn survey(
    command: &TestCommand,
    reports: Reports,
    launcher: &mut Launcher,
) -> Result<Survey> {
    let mut runner =
        Reported { programs: command.programs.clone(), reports, slack: Duration::ZERO };
    let transcript = runner.exact(launcher, &Serving::nothing(), command.timeout)?;
    if transcript.passed() && transcript.tests.is_empty() {
        return Err(Exit::Usage.because(format!(
            "the tests pass, but wrote no JUnit XML with a test case in it to {}. Give them the \
             flag that makes them write it there, or leave out --junit.",
            runner.reports.0[0].display()
        )));
    }
    runner.slack = transcript.wall * 3;
    Ok(Survey { runner: Box::new(runner), transcript })
}

impl Runner for Reported {
    fn name(&self) -> &'static str {
        "the whole command, with names from its JUnit XML"
    }

    fn exact(
        &self,
        launcher: &mut Launcher,
        serving: &Serving,
        timeout: Option<Duration>,
    ) -> Result<Transcript> {
        let mut transcript = Transcript::default();
        for program in &self.programs {
            let launch = Launch::fresh(&program.invocation, serving, timeout);
            let (execution, results) = self.reports.run(launcher, launch)?;
            absorb(&mut transcript, results.transcribe(&program.name, &execution), |_| true);
        }
        Ok(transcript)
    }

    fn some(
        &self,
        launcher: &mut Launcher,
        serving: &Serving,
        orders: &Orders,
    ) -> Result<Transcript> {
        let mut transcript = self.exact(launcher, serving, Some(orders.timeout + self.slack))?;
        let passed = transcript.passed();
        transcript.tests.retain(|test| orders.jobs.iter().any(|job| job.contains(&test.name)));
        transcript.opened.iter_mut().for_each(|opening| opening.by = None);
        // Only other tests failed, which the exact command will show.
        if transcript.passed() && !passed {
            transcript.tests.clear();
        }
        Ok(transcript)
    }

    fn shares(&self) -> bool {
        false
    }
}
