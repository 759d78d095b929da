//! The library's way to a response's mutants, in memory.

use std::path::Path;
use std::sync::Arc;

use crate::mutation::{Choices, Mutant, Operator, Part, RecordingTarget, Rules};
use crate::recording;

/// An HTTP response.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Response {
    /// The status code.
    pub status: u16,
    /// Names and values, in order.
    pub headers: Vec<(String, String)>,
    /// The body. If it is compressed, so are its mutants.
    pub body: Vec<u8>,
}

impl Response {
    /// A response from its parts.
    pub fn new<'a>(
        status: u16,
        headers: impl IntoIterator<Item = (&'a str, &'a str)>,
        body: impl Into<Vec<u8>>,
    ) -> Self {
        let headers =
            headers.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
        Self { status, headers, body: body.into() }
    }

    /// As it would be sent, which is one of the formats that are read.
    fn to_message(&self) -> Result<Vec<u8>, Error> {
        let mut head = format!("HTTP/1.1 {}\r\n", self.status);
        for (name, value) in &self.headers {
            if http::HeaderName::try_from(name).is_err() || value.contains(['\r', '\n', '\0']) {
                return Err(Error(format!("{name:?}: {value:?} is not a valid header")));
            }
            head += &format!("{name}: {value}\r\n");
        }
        Ok([head.as_bytes(), b"\r\n", &self.body].concat())
    }

    fn from_message(message: &[u8]) -> Option<Self> {
        let (head, body) = message.split_at(memchr::memmem::find(message, b"\r\n\r\n")?);
        let mut lines = std::str::from_utf8(head).ok()?.lines();
        let status = lines.next()?.strip_prefix("HTTP/1.1 ")?.parse().ok()?;
        Some(Self::new(status, lines.filter_map(|line| line.split_once(": ")), &body[4..]))
    }
}

/// A response with one thing changed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MutatedResponse {
    /// The operator's code, such as `NPR`.
    pub operator: String,
    /// The part that changed.
    pub part: Part,
    /// A JSON pointer, a header's name in lower case, or nothing for the status.
    pub path: String,
    /// The whole response. A Content-Length that was right still is.
    pub response: Response,
}

/// A setting or a response that can't be used. The message says why.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// Makes the mutants of responses.
///
/// ```
/// use httpmut::{Mutator, Response};
///
/// let response = Response::new(200, [("Content-Type", "application/json")], r#"{"paid": true}"#);
/// let mut mutants = Mutator::default().mutants(&response)?;
/// let flipped = mutants.find(|mutant| mutant.operator == "BPR").unwrap();
/// assert_eq!(flipped.path, "/paid");
/// assert_eq!(flipped.response.body, br#"{"paid": false}"#);
/// # Ok::<(), httpmut::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Mutator(Rules);

impl Mutator {
    /// Starts from the defaults of the command line.
    pub fn builder() -> MutatorBuilder {
        MutatorBuilder { choices: Choices::default(), added: Vec::new() }
    }

    /// The mutants of `response`. Each is made only when it is asked for.
    ///
    /// # Errors
    /// If the status or a header is not valid HTTP, or the body is past a limit of size or nesting.
    pub fn mutants(
        &self,
        response: &Response,
    ) -> Result<impl Iterator<Item = MutatedResponse> + Send + use<>, Error> {
        let message = response.to_message()?;
        let recording =
            recording::read(Path::new("response"), &|_| Ok(message.clone()), &Default::default());
        let recording = recording.map_err(|skipped| Error(skipped.reason))?;
        let target = RecordingTarget::new(recording, &self.0);
        Ok((0..target.mutants().len())
            .filter_map(move |index| make(&target, target.mutants()[index])))
    }
}

/// None only if an added operator takes back its answer.
fn make(target: &RecordingTarget, mutant: Mutant) -> Option<MutatedResponse> {
    Some(MutatedResponse {
        operator: target.rules().code(mutant.operator).to_owned(),
        part: target.places()[mutant.place as usize].part,
        path: target.place_path(mutant.place),
        response: Response::from_message(&target.apply(&[mutant]).ok()?.first()?.bytes)?,
    })
}

/// The choices for a [`Mutator`]. Each is the flag of the same name.
#[must_use]
pub struct MutatorBuilder {
    choices: Choices,
    added: Vec<Arc<dyn Operator>>,
}

impl MutatorBuilder {
    /// Decides the mutants' values.
    pub fn seed(mut self, seed: u64) -> Self {
        self.choices.seed = seed;
        self
    }

    /// Only these codes, or the sets `default`, `drift`, `status` and `all`.
    pub fn operators<'a>(mut self, names: impl IntoIterator<Item = &'a str>) -> Self {
        self.choices.operators.extend(names.into_iter().map(String::from));
        self
    }

    /// Not these codes or sets.
    pub fn skip_operators<'a>(mut self, names: impl IntoIterator<Item = &'a str>) -> Self {
        self.choices.skip_operators.extend(names.into_iter().map(String::from));
        self
    }

    /// Leaves alone what is at and below a JSON pointer glob, or a header.
    pub fn ignore_path(mut self, glob: &str) -> Self {
        self.choices.ignore_paths.push(glob.to_owned());
        self
    }

    /// Adds an operator of your own to the `default` set.
    pub fn with(mut self, operator: impl Operator + 'static) -> Self {
        self.added.push(Arc::new(operator));
        self
    }

    /// # Errors
    /// If a name is unknown, a glob is not valid, or an added operator's code can't be used.
    pub fn build(self) -> Result<Mutator, Error> {
        Rules::new(self.choices, &self.added).map(Mutator).map_err(Error)
    }
}
