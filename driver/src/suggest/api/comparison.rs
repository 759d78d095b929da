//! Compares the passages through one point, to see which expressions hold an aim and what they must equal.

use rustc_hash::FxHashSet;

use super::aim::Aim;
use super::passage::{Held, Passage};
use crate::language::{Assertion, Expected, Origin, PointNo, Scalar, Step, TestFile};
use crate::model::{Remedy, was_sent};
use crate::suggest::goal::Obstacle;

/// An expression with more steps is more likely a part of the application than something that the test has sent.
const MOST_STEPS_TO_SENT: usize = 5;

pub(super) struct Comparison<'a> {
    aim: &'a Aim<'a>,
    file: &'a TestFile,
    at: PointNo,
    /// The unmutated passages of every test and run. An assertion must hold in all.
    all: &'a [Passage],
    /// Those of the aim's test.
    own: Vec<&'a Passage>,
    /// The test's passage with the aim changed.
    mutated: &'a Passage,
}

impl<'a> Comparison<'a> {
    /// None if the aim's test passes the point only when it is changed.
    pub(super) fn new(
        aim: &'a Aim,
        file: &'a TestFile,
        all: &'a [Passage],
        mutated: &'a Passage,
    ) -> Option<Self> {
        let own = Vec::from_iter(all.iter().filter(|it| it.snapshot.is_of(&aim.attempt.test)));
        Some(Self { aim, file, at: own.first()?.snapshot.at(), all, own, mutated })
    }

    /// For each expression that holds the aim, the assertion on it or why there is none.
    pub(super) fn assertions(&self) -> impl Iterator<Item = Result<Assertion, Obstacle>> {
        let is_in_chain = self.file.points[self.at.point].chain.is_some();
        let is_usable =
            move |held: &Held| !is_in_chain || self.origin(*held) == Some(Origin::Chained);
        self.holders().filter(is_usable).map(|held| {
            let unsteady = || Obstacle::Unsteady(self.aim.attempt.test.clone());
            let (subject, expected) = self.expectation(held).ok_or_else(unsteady)?;
            if matches!(expected, Expected::Value(_))
                && self.aim.remedy == Remedy::Value
                && self.aim.is_secret()
            {
                return Err(Obstacle::Secret);
            }
            let node = self.all[0].find(subject).ok_or_else(unsteady)?.node;
            Ok(Assertion { at: self.at, node, steps: subject.steps(), expected })
        })
    }

    fn holders(&self) -> impl Iterator<Item = Held<'a>> {
        let (recorded, keys) = (self.aim.recorded(), self.aim.keys());
        self.own[0].all().filter(move |held| {
            self.looks_like_aim(*held, recorded.as_ref(), &keys) && self.is_altered(*held)
        })
    }

    fn looks_like_aim(&self, held: Held, recorded: Option<&Scalar>, keys: &[String]) -> bool {
        let aim = self.aim;
        let has_value = |value: &Scalar| held.scalar().is_some_and(|own| own.is_same(value));
        let is_named = || held.scalar().is_some() && aim.is_named_by(&held.steps());
        match aim.remedy {
            Remedy::Status => recorded.is_some_and(has_value) && is_named(),
            Remedy::Value if !aim.recording.is_volatile(aim.place) => {
                recorded.is_some_and(has_value)
            }
            Remedy::Value | Remedy::Presence => is_named(),
            Remedy::Length => {
                *held.step() == Step::Length && has_value(&Scalar::Number(keys.len().to_string()))
            }
            Remedy::Keys | Remedy::NoErrors => {
                let own = held.keys();
                held.scalar().is_none()
                    && own.len() == keys.len()
                    && keys.iter().all(|key| own.contains(&&**key))
            }
        }
    }

    /// Whether the expression changes with the aim. One that differs in each run does if it is gone or blank,
    /// or has the mutant's own value.
    fn is_altered(&self, held: Held) -> bool {
        let is_steady =
            self.own.iter().all(|other| other.find(held).is_some_and(|it| it.is_like(held)));
        self.mutated.find(held).is_none_or(|now| {
            let is_blank = now.scalar().is_some_and(|it| it.is_same(&it.blank()));
            !now.is_like(held)
                && (is_steady
                    || is_blank
                    || self.aim.replacement().is_some_and(|it| now.scalar() == Some(&it)))
        })
    }

    /// The subject of the assertion, which is `held` or what is around it, and what to expect of it in every passage.
    fn expectation(&self, held: Held<'a>) -> Option<(Held<'a>, Expected)> {
        let compares_collections =
            self.file.style.compares_collections(&self.file.points[self.at.point]);
        let value = |held: Held<'a>| {
            let value =
                held.scalar().filter(|_| self.is_always(held, |other| other.is_like(held)))?;
            Some((held, Expected::Value(value.clone())))
        };
        let whole_list = || {
            let list =
                held.parent().filter(|_| compares_collections && self.aim.is_of_plain_list())?;
            let elements = list.elements()?;
            let is_steady =
                self.is_always(list, |other| other.elements().as_ref() == Some(&elements));
            is_steady.then_some((list, Expected::Elements(elements)))
        };
        match self.aim.remedy {
            Remedy::Status => value(held),
            Remedy::NoErrors => {
                let lacks_errors =
                    self.is_always(held, |other| !other.keys().contains(&Remedy::ERRORS));
                lacks_errors.then(|| (held, Expected::Lacks(Remedy::ERRORS.to_owned())))
            }
            Remedy::Keys if !self.is_always(held, |other| other.is_like(held)) => None,
            Remedy::Keys if compares_collections => Some((held, Expected::Keys(self.aim.keys()))),
            Remedy::Keys => value(held.length()?),
            Remedy::Length => whole_list().or_else(|| value(held)),
            Remedy::Presence => self.echo(held).or_else(|| {
                let blank = held.scalar()?.blank();
                let is_there = self
                    .is_always(held, |other| other.scalar().is_some_and(|it| it.blank() == blank));
                is_there.then_some((held, Expected::Present(blank)))
            }),
            Remedy::Value if self.aim.recording.is_volatile(self.aim.place) => self.echo(held),
            Remedy::Value => {
                let list = matches!(held.step(), Step::Index(_)).then(whole_list).flatten();
                list.or_else(|| self.echo(held)).or_else(|| value(held))
            }
        }
    }

    /// The comparison with what the test has sent or set up, which has the value of `held` in every passage.
    fn echo(&self, held: Held<'a>) -> Option<(Held<'a>, Expected)> {
        let (aim, value) = (self.aim, held.scalar()?);
        let was_sent = was_sent(aim.recording, aim.place);
        let is_text = matches!(value, Scalar::String(text) if !text.is_empty());
        let is_steady = self.is_always(held, |other| other.is_like(held))
            && !aim.recording.is_volatile(aim.place);
        // Where a post and its author both have the id 1, the test's `id` is taken to be the post's.
        if is_steady && !is_text && !aim.is_outermost_of_its_value() {
            return None;
        }
        // A steady value that wasn't sent may be equal by chance, unless it is the text that a fixture has by that name.
        let is_source = |other: &Held| {
            was_sent
                || !is_steady
                || (is_text
                    && self.origin(*other) == Some(Origin::Given)
                    && aim.is_named_by(&other.steps()))
        };
        let of_response = FxHashSet::from_iter(self.holders().map(Held::variable));
        let agrees = |other: &Held| {
            let is_equal = |passage: &Passage| match (passage.find(held), passage.find(*other)) {
                (Some(one), Some(other)) => one.scalar().is_some() && one.is_like(other),
                _ => false,
            };
            other.scalar() == Some(value)
                && !of_response.contains(other.variable())
                && self.all.iter().all(is_equal)
        };
        let is_distinctive = was_sent && is_text;
        let equals = self.own[0].all().filter(agrees).filter(is_source).map(Held::steps);
        let plausible = equals
            .filter(|it| it.len() <= MOST_STEPS_TO_SENT && (is_distinctive || aim.is_akin_to(it)));
        let best = plausible.min_by_key(|steps| (!aim.is_akin_to(steps), steps.len()))?;
        let is_awaited = best.iter().any(|step| matches!(step, Step::Awaited(_)));
        (!is_awaited).then_some((held, Expected::SameAs(best)))
    }

    /// Whether every passage has the expression of `held`, and `fits` it.
    fn is_always(&self, held: Held, fits: impl Fn(Held) -> bool) -> bool {
        self.all.iter().all(|passage| passage.find(held).is_some_and(&fits))
    }

    fn origin(&self, held: Held) -> Option<Origin> {
        self.file.origin(self.at.point, held.variable())
    }
}
