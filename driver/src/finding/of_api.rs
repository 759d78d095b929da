//! The findings about what an API returns, in the words of its owner.

use rustc_hash::FxHashSet;

use super::of_uses::column_of;
use super::{Finding, Kind};
use crate::journal::Manifest;
use crate::mask;
use crate::model::{
    ApiAspect, ApiUse, CodeLine, Route, TargetNo, Untested, Use, UseState, Uses, Verdicts,
};
use crate::mutation::Part;

/// `of_tests` are the findings about single tests, which need no repeating for their routes.
pub(super) fn findings(
    (manifest, verdicts): (&Manifest, &Verdicts),
    uses: &Uses,
    of_tests: &[Finding],
) -> Vec<Finding> {
    let accepted = of_tests.iter().filter(|finding| finding.kind == Kind::ErrorAccepted);
    let accepted = FxHashSet::from_iter(accepted.filter_map(|finding| finding.ties.route.as_ref()));
    let (index, readers) = (verdicts.index, verdicts.readers());
    let of_use = |(position, used): (usize, &Use)| {
        let ApiUse { route, aspect, name } = used.api.as_ref()?;
        let (number, _) = used.example.clone().filter(|_| used.state == UseState::Unchecked)?;
        let kind = match aspect {
            ApiAspect::Outcome if accepted.contains(route) => return None,
            ApiAspect::Outcome if !route.is_error() => Kind::ErrorAccepted,
            ApiAspect::Outcome | ApiAspect::Field { .. } => Kind::Unchecked,
            ApiAspect::NewField => Kind::NewFieldAccepted,
        };
        let (target, mutant) = (index.target_of(number), index.mutant(number));
        let (recording, test) =
            (index.recording(target), readers.get(&target).and_then(|it| it.first()));
        let mut finding = Finding::of_mutant(kind, (manifest, verdicts), (recording, mutant), test);
        finding.add_replay(manifest, recording.id(mutant), true, None);
        finding.move_to_request(verdicts, target);
        finding.message = format!("{}, and no test would notice.", claim(&finding, used)?);
        finding.ties.about_use = Some(position);
        let (field, verified) =
            (mask::text(name).into_owned(), verdicts.passes_with(number, None, true));
        Some(Finding { field, verified, mutant: Some(number), ..finding })
    };
    let of_uses = uses.all.iter().enumerate().filter_map(of_use);
    of_uses.chain(verdicts.untested.iter().map(untested)).collect()
}

/// What the API could do unnoticed, such as `POST /register 201 could return a wrong email`.
fn claim(finding: &Finding, used: &Use) -> Option<String> {
    let ApiUse { route, aspect, .. } = used.api.as_ref()?;
    let claim = match aspect {
        ApiAspect::Outcome => return Some(finding.opposite_outcome()),
        ApiAspect::NewField => format!("{route} could return a new field, such as password_hash"),
        ApiAspect::Field { path, .. } if path.is_empty() => {
            format!("{route} could return a wrong body")
        }
        ApiAspect::Field { path, differs_between_runs: true } => {
            format!("{route} could leave out {}", field_name(path))
        }
        ApiAspect::Field { path, .. } => {
            format!("{route} could return a wrong {}", field_name(path))
        }
    };
    Some(mask::text(&claim).into_owned())
}

/// A folded JSON pointer as a sentence names it, such as `items[].owner.id`.
pub(crate) fn field_name(path: &str) -> String {
    let step = |key: String| if key == "*" { "[]".to_owned() } else { format!(".{key}") };
    let name: String = crate::recording::syntax::pointer::keys(path).map(step).collect();
    let name = name.strip_prefix('.').unwrap_or(&name);
    mask::text(if name.is_empty() { "the body" } else { name }).into_owned()
}

fn untested(Untested { operation, status, file, line }: &Untested) -> Finding {
    let (message, suggestion, field) = match status {
        None => (format!("No test calls {operation}."), "test the operation", operation.clone()),
        Some(status) => (
            format!("No test gets a {status} from {operation}."),
            "test a request that has this answer",
            format!("{operation} {status}"),
        ),
    };
    Finding {
        message,
        field,
        endpoint: Some(operation.clone()),
        part: status.map(|_| Part::Status),
        suggestion: format!("{suggestion}, or take it out of the specification"),
        ..Finding::at(Kind::Untested, file.clone(), *line, 1)
    }
}

impl Finding {
    /// Has a finding about an exchange that an API returns point at the test's line that makes the request.
    pub(super) fn move_to_request(&mut self, verdicts: &Verdicts, target: TargetNo) {
        let Some(number) = self.exchange.filter(|it| verdicts.of_api().contains(&(target, *it)))
        else {
            return;
        };
        self.ties.route = Some(Route::of(verdicts.index, target, number));
        let asker = verdicts.index.recording(target).exchanges()[number as usize].asker();
        if let Some((file, line)) = asker.and_then(|asker| asker.line.clone()) {
            let at = CodeLine { file: file.as_str().into(), line, function: "".into() };
            (self.file, self.line, self.column) = (file, line, column_of(verdicts, &at));
            self.ties.request_line = Some(at);
        }
    }

    /// Such as `POST /users could answer 500`, for a finding about the outcome of an API's response.
    pub(super) fn opposite_outcome(&self) -> String {
        let endpoint = self.endpoint.as_deref().unwrap_or_default();
        let [before, after] =
            [&self.before, &self.after].map(|it| it.as_ref().map_or("", |it| it.get()));
        match self.part {
            Some(Part::Status) => format!("{endpoint} could answer {after} in place of {before}"),
            _ => format!("{endpoint} could answer with errors and no data"),
        }
    }
}
