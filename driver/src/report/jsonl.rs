//! The report as one row a mutant.

use std::io::Write;

use anyhow::Result;
use serde::Serialize;

use super::{Results, wording};
use crate::model::{Answer, Status};
use crate::mutation::Row;

#[derive(Serialize)]
struct Judged<'a> {
    #[serde(flatten)]
    row: Row,
    status: Status,
    pooled: bool,
    killed_by: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    missed_by: Option<Vec<String>>,
    reason: Option<String>,
    answer: Option<&'a Answer>,
}

pub(super) fn write(results: &Results, out: &mut dyn Write) -> Result<()> {
    let verdicts = results.verdicts;
    let mut line = Vec::new();
    for number in verdicts.listed() {
        let judged = Judged {
            row: results.row(number),
            status: verdicts.status(number),
            pooled: verdicts.is_pooled(number),
            killed_by: wording::killers(verdicts, number),
            missed_by: wording::missed_by(verdicts, number),
            reason: wording::reason(verdicts, number),
            answer: verdicts.kills().get(&number).and_then(|kill| kill.answer.as_ref()),
        };
        line.clear();
        serde_json::to_writer(&mut line, &judged)?;
        line.push(b'\n');
        out.write_all(&line)?;
    }
    Ok(())
}
