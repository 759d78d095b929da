//! The report as a spreadsheet, one row a mutant.

use std::borrow::Cow;
use std::io::{self, Write};

use anyhow::Result;

use super::{Results, wording};
use crate::formula::disarmed;
use crate::printable::without_controls;

const COLUMNS: [&str; 16] = [
    "id",
    "file",
    "line",
    "column",
    "exchange",
    "request",
    "endpoint",
    "part",
    "path",
    "operator",
    "before",
    "after",
    "status",
    "pooled",
    "killed_by",
    "reason",
];

pub(super) fn write(results: &Results, out: &mut dyn Write) -> Result<()> {
    let verdicts = results.verdicts;
    let mut sheet = csv::Writer::from_writer(out);
    sheet.write_record(COLUMNS).map_err(cause)?;
    for mutant in verdicts.listed() {
        let row = results.row(mutant);
        let cells: [&str; COLUMNS.len()] = [
            &row.id.to_string(),
            &row.file,
            &row.line.to_string(),
            &row.column.to_string(),
            &row.exchange.to_string(),
            row.request.as_deref().unwrap_or_default(),
            &row.endpoint,
            &row.part.to_string(),
            &row.path,
            &row.operator,
            row.before.get(),
            if row.removed { "" } else { row.after.get() },
            verdicts.status(mutant).name(),
            if verdicts.is_pooled(mutant) { "true" } else { "false" },
            &wording::killers(verdicts, mutant).join("\n"),
            &wording::reason(verdicts, mutant).unwrap_or_default(),
        ];
        cells.into_iter().try_for_each(|it| sheet.write_field(&*inert(it))).map_err(cause)?;
        sheet.write_record(None::<&str>).map_err(cause)?;
    }
    Ok(sheet.flush()?)
}

/// A negative number stays a number.
fn inert(text: &str) -> Cow<'_, str> {
    let is_negative = text.starts_with('-') && serde_json::from_str::<f64>(text).is_ok();
    if is_negative { without_controls(text) } else { disarmed(without_controls(text)) }
}

/// Keeps the kind of an I/O error, by which a closed pipe is known.
fn cause(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(inner) => io::Error::new(inner.kind(), inner.to_string()),
        _ => io::Error::other(error),
    }
}
