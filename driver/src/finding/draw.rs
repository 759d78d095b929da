//! Draws the findings from a run's verdicts and evidence.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::advice::Language;
use super::{Finding, Kind, mask, rank, replay, shape};
use crate::journal::Manifest;
use crate::mutation::{self, Mutant, Part, Subject};
use crate::schedule::{
    Acceptance, Evidence, FieldNo, Lapse, Ledger, MutantNo, SubjectNo, TestName,
};
use crate::sequence::{Link, links};

struct Source<'a> {
    manifest: &'a Manifest,
    ledger: &'a Ledger<'a>,
    /// Of each recording, once a finding needs them.
    links: Vec<OnceCell<Vec<Link>>>,
}

/// Every finding, ranked. `shape_only` are the fields of that class.
pub(crate) fn findings(
    manifest: &Manifest,
    ledger: &Ledger,
    shape_only: impl Iterator<Item = FieldNo>,
) -> Vec<Finding> {
    let links = ledger.census.subjects().map(|_| OnceCell::new()).collect();
    let source = Source { manifest, ledger, links };
    let mut readers = FxHashMap::default();
    let mut accepted = BTreeMap::new();
    for (subject, evidence) in &ledger.evidence {
        match evidence {
            Evidence::Readers(tests) => drop(readers.insert(*subject, tests.as_slice())),
            Evidence::Asked(_) | Evidence::Confirmed(_) => {}
            // One finding for a test and a field. The last exchange is the likeliest to be what
            // the test is about, and 5xx is the plainer error.
            Evidence::Accepted(it) => {
                let place = ledger.census.subject(*subject).places()[it.place as usize];
                let field = it.pool.is_none().then_some(place.field);
                let order = (*subject, it.place);
                if !ledger.unreached.contains(&(*subject, Some(place.exchange))) {
                    accepted.insert((it.lapse, &it.test, field), (order, it));
                }
            }
        }
    }
    let mut accepted: Vec<_> = accepted.into_values().collect();
    accepted.sort();
    let accepted = accepted.into_iter().filter_map(|(at, it)| source.acceptance(at.0, it));

    let is_elsewhere = shape::is_also_elsewhere(ledger.census);
    let examples = shape::examples(ledger, shape_only.filter(|field| !is_elsewhere(*field)));
    let shapes = examples.into_iter().map(|mutant| {
        let readers = readers.get(&ledger.census.subject_of(mutant)).copied().unwrap_or_default();
        source.shape_only(mutant, readers)
    });
    let unused = ledger.unreached.iter().filter(|it| !ledger.census.subject(it.0).is_source());
    let unused = unused.map(|it| source.unused(it.0, it.1));
    rank::ranked(accepted.chain(shapes).chain(unused).collect())
}

impl Source<'_> {
    fn acceptance(&self, number: SubjectNo, accepted: &Acceptance) -> Option<Finding> {
        let census = self.ledger.census;
        let subject = census.subject(number);
        let operators = census.rules.operators().iter();
        let operator = operators.copied().find(|it| census.rules.code(*it) == accepted.operator)?;
        let mutant = Mutant { place: accepted.place, operator };
        let mut finding =
            self.about(Kind::of(accepted.lapse), subject, mutant, Some(&accepted.test));
        finding.mutant = census.number_of(number, mutant);
        let path = finding.path.clone().unwrap_or_default();
        let shown = |json: &Option<Box<serde_json::value::RawValue>>| {
            json.as_ref().map_or(String::new(), |it| it.get().to_owned())
        };
        finding.message = match accepted.lapse {
            Lapse::Empty if path.is_empty() => "Passes when the list it fetched is empty.".into(),
            Lapse::Empty => format!("Passes when the list {path} is empty."),
            Lapse::Error => {
                let (before, after) = (shown(&finding.before), shown(&finding.after));
                format!("Passes when the status {before} becomes {after}.")
            }
            Lapse::Values => "Passes with every value in its responses changed.".into(),
            Lapse::Link => {
                let links = self.links[number.index()].get_or_init(|| links(subject));
                let link = links.iter().find(|it| it.place == accepted.place)?;
                let later = subject.recording().exchanges()[link.exchange as usize].endpoint();
                let (later, usage) = (mask::text(later), link.usage.to_string());
                finding.suggestion = format!(
                    "match or assert the {} of {later}, and take the value from the response",
                    mask::text(&usage)
                );
                format!(
                    "Passes when {path} changes, though {later} carries it: the client hard-codes \
                     it, or the replay matches too loosely."
                )
            }
        };

        let id = accepted.pool.unwrap_or_else(|| subject.id(mutant));
        let is_one_file = accepted.pool.is_none_or(|id| id == Subject::pool_id([subject]));
        let is_killed = finding.mutant.is_some_and(|it| self.ledger.kills().contains_key(&it));
        let test = (accepted.contested || is_killed).then_some(&*accepted.test);
        let file = is_one_file.then_some(finding.file.as_str());
        finding.replay = Some(replay::command(self.manifest, id, file, test));
        finding.id = Some(id);
        if accepted.pool.is_some() {
            finding.field = "every value".to_owned();
        }
        Some(finding)
    }

    fn shape_only(&self, number: MutantNo, readers: &[TestName]) -> Finding {
        let (subject, mutant) = self.ledger.census.locate(number);
        let test = readers.first().filter(|_| readers.len() == 1);
        let finding = self.about(Kind::ShapeOnly, subject, mutant, test);
        let path = mask::text(&subject.folded_path(mutant.place)).into_owned();
        let name = if path.is_empty() { "the body" } else { &path };
        let id = subject.id(mutant);
        Finding {
            message: format!("The code needs {name}, yet no test checks its value."),
            id: Some(id),
            replay: Some(replay::command(self.manifest, id, Some(&finding.file), None)),
            verified: !self.ledger.is_pooled(number),
            mutant: Some(number),
            ..finding
        }
    }

    /// All of a finding that its mutant tells.
    fn about(
        &self,
        kind: Kind,
        subject: &Subject,
        mutant: Mutant,
        test: Option<&TestName>,
    ) -> Finding {
        let row = mask::row(subject.describe(mutant));
        let places = subject.places();
        let place = places[mutant.place as usize];
        let inside = places[mutant.place as usize..place.end as usize].iter();
        let length = (place.kind == mutation::Kind::Array)
            .then(|| inside.filter(|it| it.parent == Some(mutant.place)).count());
        let words = self.manifest.tests.iter().map(String::as_str);
        let language = Language::of(test.map(|it| &**it).into_iter().chain(words));
        let field = match row.part {
            Part::Status => "status".to_owned(),
            _ if row.path.is_empty() => "(root)".to_owned(),
            _ => mask::text(&subject.folded_path(mutant.place)).into_owned(),
        };
        Finding {
            kind,
            test: test.map(|test| test.to_string()),
            message: String::new(),
            suggestion: language.assertion(&row, length),
            field: format!("{} {field}", row.endpoint),
            request: row.request,
            endpoint: Some(row.endpoint),
            exchange: Some(row.exchange),
            part: Some(row.part),
            path: Some(row.path),
            before: Some(row.before),
            after: Some(row.after),
            file: row.file,
            line: row.line,
            column: row.column,
            id: None,
            replay: None,
            verified: true,
            mutant: None,
        }
    }

    fn unused(&self, number: SubjectNo, at: Option<u32>) -> Finding {
        let subject = self.ledger.census.subject(number);
        let file = subject.recording().path().to_string_lossy().into_owned();
        let exchange = at.map(|at| &subject.recording().exchanges()[at as usize]);
        let endpoint = exchange.map(|it| mask::text(it.endpoint()).into_owned());
        let request = exchange.map(|it| mask::text(it.request()).into_owned());
        let first = subject.places().iter().position(|place| Some(place.exchange) == at);
        let position = first.map(|place| subject.position(place as u32));
        let (message, suggestion) = match &request {
            Some(request) => (format!("No test plays {request}."), "remove the exchange"),
            None => ("No test opens this recording.".to_owned(), "delete the file"),
        };
        Finding {
            kind: Kind::Unused,
            test: None,
            message,
            field: endpoint.iter().fold(file.clone(), |file, it| format!("{file} {it}")),
            request,
            endpoint,
            exchange: at,
            part: None,
            path: None,
            before: None,
            after: None,
            file,
            line: position.map_or(1, |it| it.line),
            column: position.map_or(1, |it| it.column),
            suggestion: format!("{suggestion}, or restore the test that it was recorded for"),
            id: None,
            replay: None,
            verified: true,
            mutant: None,
        }
    }
}
