//! The score of the source mutants, and their survivors by file and line.

use std::collections::BTreeMap;

use serde::Serialize;

use super::wording::{clipped, count, missed_by, one_line};
use crate::mask;
use crate::model::{LEADING_FINDINGS, MutantNo, Status, Verdicts};
use crate::mutation::MutantId;

#[derive(Serialize)]
pub(crate) struct SourceScore {
    /// Caught mutants over decided ones, from 0 to 100.
    pub score: Option<f64>,
    pub caught: usize,
    pub decided: usize,
    pub counts: BTreeMap<Status, usize>,
    /// By file, then by line.
    pub survivors: Vec<Survivor>,
}

/// Credentials in it are masked, but it is not escaped.
#[derive(Serialize)]
pub(crate) struct Survivor {
    pub id: MutantId,
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// Such as `> becomes >=`.
    pub change: String,
    /// The line, unmutated.
    pub code: String,
    /// The tests that depend on it, if the run has a kill matrix.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missed_by: Option<Vec<String>>,
}

impl SourceScore {
    /// None for a run without source files.
    pub(super) fn of(verdicts: &Verdicts) -> Option<Self> {
        let index = verdicts.index;
        let mut sources = index.sources().peekable();
        sources.peek()?;
        let mut counts = BTreeMap::from_iter(Status::ALL.iter().map(|status| (*status, 0)));
        let mut survivors = Vec::new();
        for mutant in sources.flat_map(|target| index.mutants_of(target)) {
            let status = verdicts.status(mutant);
            *counts.entry(status).or_default() += 1;
            if status == Status::Survived {
                survivors.push(Survivor::of(verdicts, mutant));
            }
        }
        let caught = counts[&Status::Killed] + counts[&Status::Timeout];
        let decided = caught + counts[&Status::Survived];
        let score = (decided > 0).then(|| 100.0 * caught as f64 / decided as f64);
        Some(Self { score, caught, decided, counts, survivors })
    }

    /// Those that have no verdict.
    pub(super) fn undecided(&self) -> usize {
        self.counts[&Status::Pending] + self.counts[&Status::Error]
    }

    /// What follows the words `Source` or `Source score`.
    pub(super) fn verdict(&self) -> String {
        let (caught, decided) = (count(self.caught), count(self.decided));
        match self.score {
            Some(it) => {
                format!("{it:.1}: the tests caught {caught} of {decided} changes to the code")
            }
            None => "none: no change to the code was decided".to_owned(),
        }
    }

    /// The summary's part on survivors: those on the first few lines that have any.
    pub(super) fn lines(&self) -> Vec<String> {
        let by_line = self.survivors.chunk_by(|a, b| (&a.file, a.line) == (&b.file, b.line));
        let (mut lines, mut left) = (Vec::new(), self.survivors.len());
        for on_line in by_line.take(LEADING_FINDINGS) {
            let Survivor { file, line, code, .. } = &on_line[0];
            lines.push(one_line(&format!("  {file}:{line}  {code}")));
            lines.extend(on_line.iter().map(|it| {
                let tests = it.missed_by.iter().filter(|tests| !tests.is_empty());
                let tests: String =
                    tests.map(|it| format!("; missed by {}", it.join(", "))).collect();
                let change = format!("column {}: {}{}", it.column, it.change, clipped(&tests));
                one_line(&format!("    {}  {change}", it.id))
            }));
            left -= on_line.len();
        }
        if left > 0 {
            lines.push(format!("  {} more are in the HTML report.", count(left)));
        }
        if !lines.is_empty() {
            lines.splice(..0, [String::new(), "Changes to the code that no test notices".into()]);
        }
        lines
    }
}

impl Survivor {
    /// What stands for the kind of a finding, in the formats that have kinds.
    pub(super) const KIND: &str = "source-survived";

    fn of(verdicts: &Verdicts, number: MutantNo) -> Self {
        let index = verdicts.index;
        let (target, mutant) = (index.source(index.target_of(number)), index.mutant(number));
        let (source, site, change) = (target.source(), target.site(mutant), target.change(mutant));
        let shown = |text: &str| clipped(&mask::text(text)).into_owned();
        let before = shown(&source.before(site));
        Self {
            id: target.id(mutant),
            file: target.path().to_string_lossy().into_owned(),
            line: site.position.line,
            column: site.position.column,
            change: match &change.after {
                Some(after) => format!("{before} becomes {}", shown(after)),
                None => format!("{before} is removed"),
            },
            code: shown(&source.line(site)),
            missed_by: missed_by(verdicts, number),
        }
    }

    pub(super) fn message(&self) -> String {
        one_line(&format!("The tests pass when {} (mutant {}).", self.change, self.id))
    }
}
