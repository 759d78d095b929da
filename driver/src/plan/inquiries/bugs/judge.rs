//! Tells whether what the client makes of one legal response is a bug, and which line has it.

use std::collections::BTreeSet;
use std::iter::once;

use futures_util::future::{join, join_all, join4};
use regex::regex;
use serde::de::IgnoredAny;

use super::cases::Case;
use super::reads::{Handling, Reads};
use crate::legal::{self, GATEWAY_MARK};
use crate::mask;
use crate::model::{Answer, AnswerKind, Bug, CodeLine, Reason, Rung, Symptom, TargetNo, Variation};
use crate::mutation::{self, Part, Placed};
use crate::plan::planner::Planner;
use crate::plan::probe::{Change, Failure, Outcome, Probe};

/// A page gets this status to show that it was asked for. No client retries it.
const REFUSAL: u16 = 400;

pub(super) enum Reaction {
    Passed,
    /// The client returned, and the test found fault with the result.
    Objected(Failure),
    Crashed(Failure),
    /// The client raised on purpose, or asked again.
    Refused,
    /// The test hung, was skipped or didn't get the response.
    Unknown,
}

pub(super) struct Judge<'j, 'a, 'i> {
    pub planner: &'j Planner<'a, 'i>,
    pub reads: &'j Reads,
}

type Verdict = Option<(TargetNo, Bug)>;

impl Judge<'_, '_, '_> {
    /// All the `cases` are of one exchange and one test.
    pub(super) async fn pool(&self, cases: &[&Case]) -> Reaction {
        self.glance(cases[0], cases.iter().flat_map(|case| case.variant.changes.clone()).collect())
            .await
    }

    pub(super) async fn is_served(&self, case: &Case) -> bool {
        !matches!(self.pool(&[case]).await, Reaction::Unknown)
    }

    pub(super) async fn case(&self, case: &Case) -> Verdict {
        let (variant, call) = (&case.variant, &self.handling(case).call);
        if variant.variation == Variation::NoContent && call.fails_to_parse {
            return Some(self.bug(
                case,
                Symptom::Crash,
                call.parse.clone()?,
                None,
                &variant.changes,
            ));
        }
        let reaction = self.pool(&[case]).await;
        let (symptom, at) = match (&reaction, variant.variation) {
            (Reaction::Crashed(_), _) => return self.suspect(case).await,
            (_, Variation::EmptyPage) => {
                (Symptom::PageDropped, self.drops_page(case, &reaction).await?)
            }
            (Reaction::Objected(_), Variation::Cut) => {
                (Symptom::DataGarbled, self.garbles(case).await?)
            }
            (_, error) if error.is_error() => return self.ignores_error(case, reaction).await,
            _ => return None,
        };
        Some(self.bug(case, symptom, at, None, &variant.changes))
    }

    /// Judges a case that has crashed the client once. The crash must repeat, with evidence that it is the case's own.
    pub(super) async fn suspect(&self, case: &Case) -> Verdict {
        let (variant, recording) = (&case.variant, self.planner.index.recording(case.target));
        let smallest = legal::smallest(recording, variant, &self.places_read(case));
        let surrounded = [&variant.changes[..], &variant.surroundings].concat();
        let if_other = async |changes: &Vec<Placed>| match *changes == variant.changes {
            true => None,
            false => Some(self.glance(case, changes.clone()).await),
        };
        let (own, with_contrast, with_smallest, with_surroundings) = join4(
            self.ask(case, variant.changes.clone(), false),
            if_other(variant.contrast.as_ref().unwrap_or(&variant.changes)),
            if_other(&smallest),
            if_other(&surrounded),
        )
        .await;
        let Reaction::Crashed(failure) = own else { return None };
        let crashes_alike = |other: &Option<Reaction>| {
            let (Some(Reaction::Crashed(other)), own) = (other, &failure.answer) else {
                return false;
            };
            (&other.answer.exception, other.answer.lines.first())
                == (&own.exception, own.lines.first())
        };
        if crashes_alike(&with_contrast)
            || (with_surroundings.is_some() && !crashes_alike(&with_surroundings))
        {
            return None;
        }
        let reader = || {
            self.reader_in_crash(case, &failure).filter(|_| {
                let mut readers =
                    self.handling(case).readers.get(&variant.place).into_iter().flatten();
                variant.variation.is_of_key()
                    || variant.variation == Variation::UnknownWord
                    || readers.any(|lookup| lookup.member.is_some())
            })
        };
        // An error that a promise hands on may have none of the client's lines.
        let at = reader()
            .or(failure.answer.lines.first())
            .or(self.handling(case).call.body_read())?
            .clone();
        let changes = if crashes_alike(&with_smallest) { &smallest } else { &variant.changes };
        Some(self.bug(
            case,
            Symptom::Crash,
            at,
            Some(Answer { kind: AnswerKind::Crashed, ..failure.answer }),
            changes,
        ))
    }

    /// The line that reads the case's value, if the crash passed it or names the key that it declares.
    pub(super) fn reader_in_crash(&self, case: &Case, failure: &Failure) -> Option<&CodeLine> {
        let lookups = self.handling(case).readers.get(&case.variant.place)?;
        let mut passed = failure.answer.lines.iter();
        let reader = passed.find_map(|line| {
            lookups.iter().find(|it| (&it.at.file, it.at.line) == (&line.file, line.line))
        });
        let declaration = || {
            lookups.iter().find(|lookup| {
                let is_declared = regex!(r#"^\s*["']?\w+["']?\??\s*:"#)
                    .is_match(self.planner.verdicts().text_of(&lookup.at));
                (is_declared || lookup.member.is_some())
                    && lookup.key.as_ref().is_some_and(|key| failure.message.contains(&**key))
            })
        };
        reader.or_else(declaration).map(|lookup| &lookup.at)
    }

    /// The bug of a client that returns from an error as from a success, in the first test that shows it.
    async fn ignores_error(&self, case: &Case, reaction: Reaction) -> Verdict {
        let ignoring_line = |case: &Case| {
            let exchange =
                self.planner.index.recording(case.target).exchange_at(case.variant.place);
            self.handling(case)
                .call
                .status_ignored
                .clone()
                .filter(|_| exchange.status() < Some(300))
        };
        let has_returned = |case: &Case, reaction: &Reaction| match reaction {
            // The tracer has not seen what the client does when a body fails to parse. It may read the status then.
            Reaction::Passed => {
                has_json_body(case) || !self.reads.is_parsed(&self.handling(case).call)
            }
            // Any other result may be the client's way of saying that it has failed.
            Reaction::Objected(failure) => failure.message.contains(GATEWAY_MARK),
            _ => false,
        };
        ignoring_line(case)
            .filter(|_| matches!(reaction, Reaction::Passed) || has_returned(case, &reaction))?;
        let others = join_all(
            case.spares.iter().map(|spare| self.glance(spare, spare.variant.changes.clone())),
        )
        .await;
        if others.iter().any(|it| matches!(it, Reaction::Refused | Reaction::Crashed(_))) {
            return None;
        }
        let mut asked = once((case, reaction)).chain(case.spares.iter().zip(others));
        let (case, _) = asked.find(|(case, reaction)| has_returned(case, reaction))?;
        Some(self.bug(
            case,
            Symptom::ErrorIgnored,
            ignoring_line(case)?,
            None,
            &case.variant.changes,
        ))
    }

    /// The line that takes the body, if the client makes something else of the same bytes in other pieces.
    async fn garbles(&self, case: &Case) -> Option<CodeLine> {
        let (variant, call) = (&case.variant, &self.handling(case).call);
        let at = call.raw_read.clone().filter(|_| call.parse.is_some())?;
        let Reaction::Objected(failure) = self.ask(case, variant.changes.clone(), false).await
        else {
            return None;
        };
        let is_garbled = match &variant.contrast {
            None => failure.reason == Reason::Assertion,
            // The test objects to the new characters in any case, and its message shows what has become of them.
            Some(whole) => {
                let has_lost =
                    |failure: &Failure| failure.message.contains(char::REPLACEMENT_CHARACTER);
                has_lost(&failure)
                    && matches!(self.glance(case, whole.clone()).await, Reaction::Objected(it) if !has_lost(&it))
            }
        };
        is_garbled.then_some(at)
    }

    /// The line that pages, if the client asks for the next page after a longer page, and not after an empty one.
    /// The next page is an error, so the client fails just if it asks.
    async fn drops_page(&self, case: &Case, reaction: &Reaction) -> Option<CodeLine> {
        let has_stopped = |reaction: &Reaction| match reaction {
            Reaction::Objected(failure) => failure.reason == Reason::Assertion,
            other => matches!(other, Reaction::Passed),
        };
        let list = case.variant.place;
        let next = legal::next_page(self.planner.index.recording(case.target), list)
            .filter(|_| has_stopped(reaction))?;
        let (own, later) = (
            self.handling(case),
            &self.reads.at(self.planner, (case.target, &case.test), next).call,
        );
        // A test that turns the pages itself may stop at an assertion.
        if own.call.test_line.zip(later.test_line).is_some_and(|(first, second)| first != second) {
            return None;
        }
        let error = mutation::Reply { status: REFUSAL, headers: Vec::new(), body: "{}".into() };
        let error = (next, mutation::Change::Reply(error.into()));
        let longer =
            self.glance(case, vec![(list, mutation::Change::Repeat(vec![0])), error.clone()]);
        let (longer, empty) =
            join(longer, self.glance(case, [&case.variant.changes[..], &[error]].concat())).await;
        let readers = own.readers.get(&list).into_iter().flatten().map(|lookup| &lookup.at);
        let cursors = own.readers.values().flatten().filter(|it| {
            crate::model::leads_to_next_page(it.part, it.key.as_deref().unwrap_or_default())
        });
        let at = cursors.map(|lookup| &lookup.at).next().map(|cursor| {
            readers.into_iter().find(|it| it.function == cursor.function).unwrap_or(cursor)
        });
        at.filter(|_| {
            matches!(longer, Reaction::Refused | Reaction::Crashed(_)) && has_stopped(&empty)
        })
        .cloned()
    }

    fn handling(&self, case: &Case) -> &Handling {
        self.reads.at(self.planner, (case.target, &case.test), case.variant.place)
    }

    fn places_read(&self, case: &Case) -> BTreeSet<u32> {
        self.handling(case).readers.keys().copied().collect()
    }

    fn bug(
        &self,
        case: &Case,
        symptom: Symptom,
        at: CodeLine,
        answer: Option<Answer>,
        changes: &[Placed],
    ) -> (TargetNo, Bug) {
        let (variant, recording) = (&case.variant, self.planner.index.recording(case.target));
        let key = (recording.places()[variant.place as usize].part == Part::Body)
            .then(|| recording.key(variant.place));
        let bug = Bug {
            ground: variant.ground,
            variation: variant.variation,
            symptom,
            id: variant.id,
            place: variant.place,
            test: case.test.clone(),
            at,
            status_ignored: self
                .handling(case)
                .call
                .status_ignored
                .clone()
                .filter(|_| variant.variation.is_error()),
            key: key.map(|key| mask::text(&key).into()),
            what: variant.what.clone(),
            why: variant.why.clone(),
            answer,
            response: legal::shown(recording, variant.place, changes, &self.places_read(case)),
        };
        (case.target, bug)
    }

    /// Serves `changes` to the case's test, with no evidence that a failure is due to them.
    async fn glance(&self, case: &Case, changes: Vec<Placed>) -> Reaction {
        self.ask(case, changes, true).await
    }

    async fn ask(&self, case: &Case, changes: Vec<Placed>, is_pool: bool) -> Reaction {
        let change = Change::Legal { target: case.target, changes, is_pool };
        let probe = match &case.test {
            Some(test) => Probe::named(change, std::slice::from_ref(test)),
            None => Probe::selected(change, self.planner.rung.max(Rung::Fresh)),
        };
        let failure = match self.planner.ask(&probe).await {
            Outcome::Passed(pass) if pass.unopened.is_empty() && pass.skipped.is_empty() => {
                return Reaction::Passed;
            }
            Outcome::Failed(failure)
                if case.test.as_ref().is_none_or(|it| failure.tests.first() == Some(it)) =>
            {
                failure
            }
            _ => return Reaction::Unknown,
        };
        match failure.answer.kind {
            _ if failure.reason == Reason::Timeout => Reaction::Unknown,
            _ if failure.is_crash && !is_refusal_by_library(case, &failure.answer) => {
                Reaction::Crashed(failure)
            }
            AnswerKind::Objected
                if failure.answer.lines.is_empty() && failure.reason != Reason::ReplayMismatch =>
            {
                Reaction::Objected(failure)
            }
            AnswerKind::Objected if case.variant.variation == Variation::BigId => {
                Reaction::Objected(failure)
            }
            _ => Reaction::Refused,
        }
    }
}

/// Whether the case puts a whole response in place of the recorded one, with JSON as its body.
fn has_json_body(case: &Case) -> bool {
    matches!(&case.variant.changes[..], [(_, mutation::Change::Reply(reply))]
        if serde_json::from_str::<IgnoredAny>(&reply.body).is_ok())
}

/// Whether a library has raised an error of its own for the status.
fn is_refusal_by_library(case: &Case, answer: &Answer) -> bool {
    let [(_, mutation::Change::Reply(reply))] = &case.variant.changes[..] else { return false };
    let is_named_so = regex!(
        r"(?i)api|client|connect|gateway|http|limit|request|retry|server|status|timeout|unavailable"
    );
    answer.exception.as_ref().is_some_and(|name| is_named_so.is_match(name))
        || answer
            .message
            .as_ref()
            .is_some_and(|text| text.contains(&reply.status.to_string()) && !text.contains("JSON"))
}
