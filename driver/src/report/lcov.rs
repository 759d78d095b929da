//! The client's reading lines in LCOV's format, and the lines on which tests ask an API. A line counts as
//! hit if all that it reads, or all the fields of its route, are checked.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use anyhow::Result;

use super::{Results, wording};
use crate::model::{Route, UseState};

pub(super) fn write(results: &Results, out: &mut dyn Write) -> Result<()> {
    let index = results.verdicts.index;
    let mut requests = BTreeMap::<_, BTreeSet<_>>::new();
    for &(target, exchange) in results.verdicts.of_api() {
        let asker = index.recording(target).exchanges()[exchange as usize].asker();
        let line = asker.and_then(|asker| asker.line.as_ref()).map(|(file, line)| (&**file, *line));
        requests.entry(Route::of(index, target, exchange)).or_default().extend(line);
    }
    let mut files = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
    for used in
        results.uses.all.iter().filter(|it| it.is_counted() && it.state != UseState::Undecided)
    {
        let of_api = used.api.iter().flat_map(|api| &requests[&api.route]).copied();
        for (file, line) in used.at.iter().map(|at| (&*at.file, at.line)).chain(of_api) {
            files.entry(file).or_default().entry(line).or_default().push(used.state);
        }
    }
    for (file, lines) in files {
        writeln!(out, "TN:httpmut\nSF:{}", wording::one_line(&wording::in_checkout(file)))?;
        let (mut lines_hit, mut branches, mut branches_hit) = (0, 0, 0);
        for (line, states) in &lines {
            // Each use is a branch, so that viewers show a line with a weak or a missing one as partly covered.
            for (branch, state) in states.iter().enumerate() {
                let is_hit = usize::from(*state == UseState::Checked);
                writeln!(out, "BRDA:{line},0,{branch},{is_hit}")?;
                (branches, branches_hit) = (branches + 1, branches_hit + is_hit);
            }
        }
        writeln!(out, "BRF:{branches}\nBRH:{branches_hit}")?;
        for (line, states) in &lines {
            let is_hit = usize::from(
                states.iter().all(|state| matches!(state, UseState::Checked | UseState::Weak)),
            );
            writeln!(out, "DA:{line},{is_hit}")?;
            lines_hit += is_hit;
        }
        writeln!(out, "LF:{}\nLH:{lines_hit}\nend_of_record", lines.len())?;
    }
    Ok(())
}
