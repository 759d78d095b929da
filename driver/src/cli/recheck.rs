//! The `recheck` subcommand.

use std::io::{self, BufWriter, Write};

use anyhow::Result;

use super::Context;
use super::last_run::{FollowUpArgs, LastRun};
use crate::exit::Exit;
use crate::finding::Kind;
use crate::journal::{Folder, Purpose, rechecks};
use crate::printable::terminal_line;
use crate::recheck::{self, Standing};
use crate::report::{counted, printable, save_html};

pub(super) fn run(args: &FollowUpArgs, context: &Context) -> Result<Exit> {
    let last = LastRun::open(&args.output, context, Purpose::Serving)?;
    let folder = Folder::claim(&args.output)?;
    // The number of a cause is that in the report, which earlier rechecks have updated.
    let keeps_earlier = args.cause.is_some();
    let verdicts = if keeps_earlier { last.verdicts()? } else { last.own_verdicts()? };
    let before = last.results(&verdicts);
    let findings: Vec<_> =
        before.findings_by_cause(args.cause)?.into_iter().map(|(_, one)| one).collect();
    if findings.is_empty() {
        println!("The run has no findings.");
        before.partial().inspect(|partial| eprintln!("{}", printable(partial)));
        return Ok(Exit::Finished);
    }

    let recheck = recheck::recheck(&before, &findings, &last.test_setup(args)?)?;
    rechecks::store(&folder, &last.index, &recheck.events, keeps_earlier)?;
    let mut updated = verdicts.clone();
    recheck.events.iter().for_each(|event| updated.apply(event));
    let after = last.results(&updated);
    let page = save_html(&after, folder.path())?;

    let (fixed, standing): (Vec<_>, Vec<_>) =
        recheck::standings(&findings, &recheck, (&before, &after))
            .into_iter()
            .partition(|one| one.is_fixed);
    let written = write(&fixed, &standing);
    if !fixed.is_empty() {
        eprintln!("The causes have new numbers in {}", printable(&page.to_string_lossy()));
    }
    // A reader that has gone must not turn findings that stand into a success.
    if standing.is_empty() { written.map(|()| Exit::Finished) } else { Ok(Exit::GateFailed) }
}

fn write(fixed: &[Standing], standing: &[Standing]) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    for Standing { finding, is_fixed, note } in fixed.iter().chain(standing) {
        let note = note.map_or(String::new(), |note| format!(" ({note})"));
        let label = if *is_fixed { "fixed " } else { "stands" };
        writeln!(
            out,
            "{}",
            terminal_line(&format!("{label}  {}{}", finding.in_one_line(), printable(&note)))
        )?;
    }
    let stand = if standing.len() == 1 { "stands" } else { "stand" };
    writeln!(
        out,
        "{} fixed, and {} {stand}.",
        counted(fixed.len(), "finding is", "findings are"),
        standing.len()
    )?;
    let needs_response = |one: &Standing| {
        matches!(one.finding.kind, Kind::Weak | Kind::ErrorUntested | Kind::NeverPresent)
    };
    if standing.iter().any(needs_response) {
        writeln!(
            out,
            "A recheck has only the run's responses. If you have added one, make a new run."
        )?;
    }
    Ok(out.flush()?)
}
