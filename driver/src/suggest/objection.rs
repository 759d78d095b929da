//! Tells the assertions that must not be written into a test.

use super::goal::Obstacle;
use super::snapshot::Unmutated;
use crate::language::{Assertion, Expected, Scalar, Step};
use crate::mask;
use crate::model::TestName;

/// A longer string is not written out.
const LONGEST_VALUE: usize = 200;
/// A shorter secret would be found in other strings by chance.
const SHORTEST_SECRET: usize = 6;
/// Nobody would keep a longer list of an object's keys up to date.
const MOST_KEYS: usize = 20;

/// Why `assertion` must not be written at its `point` in `test`, if it must not.
pub(super) fn objection(
    assertion: &Assertion,
    point: &Unmutated,
    test: &TestName,
) -> Option<Obstacle> {
    let (values, other_names) = match &assertion.expected {
        Expected::Value(value) => (std::slice::from_ref(value), Vec::new()),
        Expected::Elements(values) => (&values[..], Vec::new()),
        Expected::SameAs(other) => (&[][..], other.iter().filter_map(Step::name).collect()),
        Expected::Keys(keys) if keys.len() > MOST_KEYS => return Some(Obstacle::TooManyKeys),
        Expected::Keys(keys) => (&[][..], keys.iter().map(String::as_str).collect()),
        Expected::Present(_) | Expected::Lacks(_) => (&[][..], Vec::new()),
    };
    let may_be_secret = |value: &Scalar| matches!(value, Scalar::String(_) | Scalar::Number(_));
    let names = || assertion.steps.iter().filter_map(Step::name);
    if names().chain(other_names).any(|name| mask::message(name) != name)
        || (values.iter().any(may_be_secret) && names().any(mask::is_secret))
    {
        return Some(Obstacle::Secret);
    }
    values.iter().find_map(|value| to_value(value, point, test))
}

fn to_value(value: &Scalar, point: &Unmutated, test: &TestName) -> Option<Obstacle> {
    let text = match value {
        Scalar::String(text) => text,
        Scalar::Number(number) => {
            return (mask::text(number) != **number).then_some(Obstacle::Secret);
        }
        Scalar::Null | Scalar::Bool(_) => return None,
    };
    let holds_secret = |(step, value, _): (&Step, &Scalar, bool)| {
        matches!(value, Scalar::String(secret) if secret.len() >= SHORTEST_SECRET && text.contains(secret))
            && step.name().is_some_and(mask::is_secret)
    };
    let has_own_path = || {
        std::env::current_dir().is_ok_and(|folder| {
            folder.parent().is_some() && text.contains(&*folder.to_string_lossy())
        })
    };
    if text.len() > LONGEST_VALUE {
        Some(Obstacle::TooLong)
    } else if mask::message(text) != **text
        || crate::secrets::has_piece(text)
        || point.scalars().any(holds_secret)
    {
        Some(Obstacle::Secret)
    } else {
        has_own_path().then(|| Obstacle::Unsteady(test.clone()))
    }
}
