//! The assertion to suggest for a response of an API, in the style of the test's own client.

use std::cell::RefCell;

use itertools::Itertools;
use regex::Regex;
use rustc_hash::FxHashMap;

use super::advice::literal;
use super::field_name;
use crate::language::{AssertionStyle, Chain, Expected, Scalar, Step, TestClient};
use crate::mask;
use crate::model::{Remedy, Verdicts, was_sent};
use crate::mutation::{Mutant, Part, RecordingTarget, upwards};

/// More keys than these are not listed.
const MOST_KEYS: usize = 12;

/// None unless `mutant` changes the status or the body of what an API returns.
pub(super) fn assertion(
    style: &AssertionStyle,
    verdicts: &Verdicts,
    (recording, mutant): (&RecordingTarget, Mutant),
) -> Option<String> {
    let own = recording.places()[mutant.place as usize];
    let is_own = |(target, exchange): &&(_, u32)| {
        *exchange == own.exchange && std::ptr::eq(verdicts.index.recording(*target), recording)
    };
    verdicts.of_api().iter().find(is_own).filter(|_| own.part != Part::Header)?;
    let asker = recording.exchange_at(mutant.place).asker();
    let code = asker.and_then(|asker| verdicts.code.get(&*asker.line.as_ref()?.0));
    let client =
        code.and_then(|code| style.test_clients.iter().find(|(sign, _)| shows(code, sign)));
    let advisor =
        Advisor { style, client: client.map(|(_, client)| client), recording, place: mutant.place };
    Some(advisor.advice(Remedy::of(recording, mutant)))
}

/// A run may have thousands of findings, and a pattern is slow to compile.
fn shows(code: &str, sign: &'static str) -> bool {
    thread_local!(static SIGNS: RefCell<FxHashMap<&'static str, Regex>> = RefCell::default());
    SIGNS.with_borrow_mut(|signs| {
        signs.entry(sign).or_insert_with(|| Regex::new(sign).expect("it is sound")).is_match(code)
    })
}

struct Advisor<'a> {
    style: &'a AssertionStyle,
    /// None for a runner whose tests are no code, or for a client that is not known. The advice is then in words.
    client: Option<&'a TestClient>,
    recording: &'a RecordingTarget,
    place: u32,
}

impl Advisor<'_> {
    fn advice(&self, remedy: Remedy) -> String {
        let (recording, place, subject) = (self.recording, self.place, self.subject());
        let count = recording.children(place).count();
        match remedy {
            Remedy::Status => self
                .equality(&recording.exchange_at(place).status().unwrap_or_default().to_string()),
            Remedy::NoErrors => (self.link(None, Expected::Lacks(Remedy::ERRORS.to_owned())))
                .unwrap_or_else(|| format!("assert that {subject} has no {}", Remedy::ERRORS)),
            Remedy::Keys if count == 0 => format!("assert that {subject} is empty"),
            Remedy::Keys if count > MOST_KEYS => {
                format!("assert that {subject} has only the {count} keys that it has now")
            }
            Remedy::Keys => {
                let keys =
                    recording.children(place).map(|it| mask::text(&recording.key(it)).into_owned());
                let keys = Vec::from_iter(keys);
                (self.link(None, Expected::Keys(keys.clone()))).unwrap_or_else(|| {
                    format!("assert that {subject} has only the keys {}", keys.join(", "))
                })
            }
            Remedy::Length => match self.client {
                Some(TestClient::Response { .. }) => {
                    (self.style.equals)(&(self.style.length)(&subject), &count.to_string())
                }
                _ => (self
                    .link(Some(Step::Length), Expected::Value(Scalar::Number(count.to_string()))))
                .unwrap_or_else(|| format!("assert that the length of {subject} is {count}")),
            },
            _ if was_sent(recording, place) => {
                let steps = self.steps();
                let name = steps.iter().rev().find_map(Step::name).unwrap_or("value");
                format!("assert that {subject} equals the {name} that the request sent")
            }
            _ => match recording.steady_json(place).filter(|_| remedy == Remedy::Value) {
                Some(json) => self.equality(&mask::value(recording, place, &json)),
                None => (self.link(None, Expected::Present(Scalar::Null))).unwrap_or_else(|| {
                    format!(
                        "assert that {subject} is there, since its value differs from run to run"
                    )
                }),
            },
        }
    }

    /// `json` is masked.
    fn equality(&self, json: &str) -> String {
        let Some(expected) = literal(self.style, json) else {
            return format!("compare {} with a constant that the tests keep", self.subject());
        };
        match self.client {
            Some(TestClient::Response { .. }) => (self.style.equals)(&self.subject(), &expected),
            _ => (Scalar::of_json(json).and_then(|value| self.link(None, Expected::Value(value))))
                .unwrap_or_else(|| format!("assert that {} is {json}", self.subject())),
        }
    }

    /// None unless the client has chains. `last` is a further step from the place.
    fn link(&self, last: Option<Step>, expected: Expected) -> Option<String> {
        let TestClient::Chain(link) = self.client? else { return None };
        let part =
            Step::Attribute(if self.is_status() { Chain::STATUS } else { Chain::BODY }.to_owned());
        Some(link(&Vec::from_iter([part].into_iter().chain(self.steps()).chain(last)), &expected))
    }

    /// The expression for the place, or else its name.
    fn subject(&self) -> String {
        match self.client {
            Some(TestClient::Response { status, .. }) if self.is_status() => (*status).to_owned(),
            Some(TestClient::Response { body, member, .. }) => {
                let step = |step: &Step| match (step, step.name().unwrap_or_default()) {
                    (Step::Index(index), _) => format!("[{index}]"),
                    (_, key) => {
                        member(key).unwrap_or_else(|| format!("[{}]", self.style.string(key)))
                    }
                };
                format!("{body}{}", self.steps().iter().map(step).join(""))
            }
            _ if self.is_status() => "the status".to_owned(),
            _ => field_name(&self.recording.place_path(self.place)),
        }
    }

    fn is_status(&self) -> bool {
        self.recording.places()[self.place as usize].part == Part::Status
    }

    /// The masked steps from the body to the place.
    fn steps(&self) -> Vec<Step> {
        let places = self.recording.places();
        let step = |place: u32| {
            Step::in_json(
                places[place as usize].position(),
                &mask::text(&self.recording.key(place)),
            )
        };
        let inner = upwards(places, self.place).filter(|it| places[*it as usize].parent.is_some());
        let mut steps = Vec::from_iter(inner.map(step));
        steps.reverse();
        steps
    }
}
