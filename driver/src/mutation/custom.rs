//! What an operator that a user adds must be, and which of its answers make mutants.

use serde_json::Value;

use super::{Change, Part, Site};
use crate::recording::syntax::json::{self, Syntax};
use crate::recording::syntax::strings::{Escapes, escape};

/// A way to change a response, beside the built-in ones.
///
/// ```
/// use httpmut::{Mutator, Operator, Response, Site};
/// use serde_json::{Value, json};
///
/// struct Refund;
///
/// impl Operator for Refund {
///     fn code(&self) -> &str {
///         "REFUND"
///     }
///
///     fn mutate(&self, site: &Site) -> Option<Value> {
///         (site.key() == "amount").then(|| site.value().as_i64())?.map(|cents| json!(-cents))
///     }
/// }
///
/// let mutator = Mutator::builder().with(Refund).operators(["REFUND"]).build()?;
/// let response = Response::new(200, [], r#"{"amount": 250}"#);
/// let bodies: Vec<_> = mutator.mutants(&response)?.map(|mutant| mutant.response.body).collect();
/// assert_eq!(bodies, [br#"{"amount": -250}"#]);
/// # Ok::<(), httpmut::Error>(())
/// ```
pub trait Operator: Send + Sync {
    /// The name in reports and for `--operators`: capital letters, digits and `_`.
    fn code(&self) -> &str;

    /// The value to put at `site`, or none where the operator doesn't apply.
    ///
    /// It is asked about the status, each header and each value of the body, and must give the
    /// same answer every time. An answer equal to the recorded value makes no mutant. Nor does a
    /// status outside 100 to 599, or a header that is not a string on one line.
    fn mutate(&self, site: &Site) -> Option<Value>;
}

/// What `operator` does at `site`, if that is a sound mutant.
pub(super) fn change(operator: &dyn Operator, site: &Site) -> Option<Change> {
    let value = operator.mutate(site)?;
    match site.part() {
        Part::Status => as_status(&value).filter(|&new| new != site.status()).map(Change::Status),
        Part::Header => {
            let new = as_header(&value).filter(|new| *new != site.header().value)?;
            Some(Change::Header(Some(new.to_owned())))
        }
        Part::Body | Part::Source => {
            let mut text = Vec::new();
            for run in value.to_string().split_inclusive(|letter: char| !letter.is_ascii()) {
                let (ascii, wide) =
                    run.split_at(run.find(|c: char| !c.is_ascii()).unwrap_or(run.len()));
                text.extend_from_slice(ascii.as_bytes());
                escape(wide.as_bytes(), Escapes::Json, &mut text);
            }
            let tree = json::parse(&text, Syntax::Strict).ok()?;
            let (new, old) = (tree.value(&text, 0), site.json());
            // `meaning` rounds integers past 2^53.
            let is_other_integer = new.is_integer() && old.is_integer() && new.raw() != old.raw();
            (is_other_integer || new.meaning() != old.meaning())
                .then(|| Change::Replace(text.clone()))
        }
    }
}

pub(super) fn as_status(value: &Value) -> Option<u16> {
    value.as_u64().filter(|status| (100..600).contains(status)).map(|status| status as u16)
}

pub(super) fn as_header(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.contains(['\r', '\n', '\0']))
}
