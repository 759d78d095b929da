//! The report as one row a mutant.

use std::borrow::Cow;
use std::io::Write;

use anyhow::Result;
use serde::Serialize;

use super::Results;
use crate::finding::mask;
use crate::mutation::Row;
use crate::schedule::{Reason, Status, TestName};

#[derive(Serialize)]
struct Judged<'a> {
    #[serde(flatten)]
    row: Row,
    status: Status,
    pooled: bool,
    killed_by: &'a [TestName],
    #[serde(skip_serializing_if = "Option::is_none")]
    missed_by: Option<&'a [TestName]>,
    reason: Option<Why<'a>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Why<'a> {
    Killed(Reason),
    Error(Cow<'a, str>),
}

pub(super) fn write(results: &Results, out: &mut dyn Write) -> Result<()> {
    let ledger = results.ledger;
    let mut line = Vec::new();
    for number in ledger.census.mutants() {
        let kill = ledger.kills().get(&number);
        let judged = Judged {
            row: results.row(number),
            status: ledger.status(number),
            pooled: ledger.is_pooled(number),
            killed_by: kill.map_or(&[], |kill| &kill.tests),
            missed_by: ledger.missed_by(number),
            reason: kill
                .map(|kill| Why::Killed(kill.reason))
                .or(ledger.error(number).map(mask::text).map(Why::Error)),
        };
        line.clear();
        serde_json::to_writer(&mut line, &judged)?;
        line.push(b'\n');
        out.write_all(&line)?;
    }
    Ok(())
}
