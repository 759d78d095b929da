//! The leading findings as annotations for GitHub Actions.

use std::io::Write;

use anyhow::Result;

use super::Results;
use super::source::Survivor;
use super::wording::{self, count, one_line};

pub(super) fn write(results: &Results, out: &mut dyn Write) -> Result<()> {
    // These come first, because GitHub shows only a step's first ten annotations of each level.
    let leading = wording::leading(&results.findings);
    let (all, some) = (results.findings.len(), leading.len());
    let shown = if all > some { format!(", of which {some} follow") } else { String::new() };
    let summary = format!("{} Findings: {}{shown}.", wording::headline(results), count(all));
    let level = if results.is_conclusive() { "notice" } else { "warning" };
    writeln!(out, "::{level} title=httpmut::{}", message(&one_line(&summary)))?;
    for finding in leading {
        writeln!(
            out,
            "::{} file={},line={},col={},title={}::{}",
            wording::level(finding.kind, finding.about).replace("note", "notice"),
            property(&wording::in_checkout(&finding.file)),
            finding.line.max(1),
            finding.column.max(1),
            property(&format!("{}: {}", finding.kind.name(), wording::topic(finding))),
            message(&wording::details(finding)),
        )?;
    }
    for survivor in results.survivors().iter().take(crate::model::LEADING_FINDINGS) {
        let Survivor { file, line, column, .. } = survivor;
        let (file, text) = (property(&wording::in_checkout(file)), message(&survivor.message()));
        writeln!(
            out,
            "::warning file={file},line={line},col={column},title={}::{text}",
            Survivor::KIND
        )?;
    }
    Ok(())
}

/// A carriage return has been spelt out by now.
fn message(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    message(&one_line(text)).replace(':', "%3A").replace(',', "%2C")
}
