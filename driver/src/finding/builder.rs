//! Fills in the parts of a finding that follow from the mutant that shows it.

use super::advice::{self, Telling};
use super::{Finding, Kind, api_advice, replay};
use crate::journal::Manifest;
use crate::model::{TestName, Verdicts};
use crate::mutation::{Mutant, MutantId, Part, RecordingTarget};
use crate::{mask, secrets};

impl Finding {
    /// A finding at a place in a file, about no response in particular.
    pub(super) fn at(kind: Kind, file: String, line: u32, column: u32) -> Self {
        Self { kind, file, line, column, verified: true, ..Self::default() }
    }

    /// A finding that `mutant` shows, with an assertion that would catch it. The caller adds the rest.
    pub(super) fn of_mutant(
        kind: Kind,
        (manifest, verdicts): (&Manifest, &Verdicts),
        (recording, mutant): (&RecordingTarget, Mutant),
        test: Option<&TestName>,
    ) -> Self {
        let row = mask::row(recording, mutant);
        let style = advice::style(manifest, verdicts, recording, test);
        let field = match row.part {
            Part::Status => "status".to_owned(),
            _ if row.path.is_empty() => "(root)".to_owned(),
            _ => mask::text(&recording.folded_path(mutant.place)).into_owned(),
        };
        let suggestion = api_advice::assertion(style, verdicts, (recording, mutant))
            .unwrap_or_else(|| {
                let telling = Telling::of(recording, mutant, &row);
                let calls = advice::calls(style, verdicts, recording, test);
                advice::assertion(style, (verdicts, recording), calls.as_deref(), &telling)
            });
        Self {
            test: test.map(|test| mask::text(test).into_owned()),
            exact_test: test.map(|test| secrets::conceal(test).into_owned()),
            suggestion,
            field: format!("{} {field}", row.endpoint),
            request: row.request,
            endpoint: Some(row.endpoint),
            exchange: Some(row.exchange),
            part: Some(row.part),
            path: Some(row.path),
            before: Some(row.before),
            after: Some(row.after),
            ..Self::at(kind, row.file, row.line, row.column)
        }
    }

    /// Adds the command that serves `id`. `is_one_file` says that it changes only the finding's own
    /// recording, and `test` is given if only that test is to run.
    pub(super) fn add_replay(
        &mut self,
        manifest: &Manifest,
        id: MutantId,
        is_one_file: bool,
        test: Option<&str>,
    ) {
        let file = is_one_file.then_some(self.file.as_str());
        self.replay = Some(replay::command(manifest, id, file, test));
        self.id = Some(id);
    }
}
