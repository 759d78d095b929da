//! Reads results from the JUnit XML that an execution writes.

use std::path::PathBuf;

use anyhow::Result;
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::results::{Results, result};
use crate::execute::build::through_shell;
use crate::execute::launcher::{Launch, Launcher};
use crate::execute::system::Execution;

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
        let invocation = through_shell(COLLECT, words, launch.invocation);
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
