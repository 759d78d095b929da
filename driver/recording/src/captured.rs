//! What a recording keeps of a response that a tap captured, beyond the response itself.

use serde::{Deserialize, Serialize};

/// The key under which a HAR file's log and each of its entries have httpmut's own fields.
pub const CAPTURE_KEY: &str = "_httpmut";
/// The version of those fields. Format 1 has whole requests. Format 2 has only parts of them, and
/// so adds [`Capture::operation`] and [`Capture::digest`]. It also adds [`Origin::Parser`],
/// [`Capture::asker`], [`Capture::route`] and [`Capture::carried`].
pub const CAPTURE_FORMAT: u32 = 2;
/// What stands in a [`Capture::path`] for a segment that differs from run to run.
pub const VOLATILE_SEGMENT: &str = "{id}";

/// Where a response was taken from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    #[default]
    File,
    Socket,
    Library,
    /// JSON text that a test handed to the client by another way, taken where it was parsed.
    Parser,
}

/// The part of a suite that makes a request.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Owner {
    /// A test, or a fixture or group outside the tests. If there is none, the name is empty or ends in `::`.
    pub name: String,
    /// The subtest, if the runner tells.
    pub subtest: String,
    /// How many tests of the same name have run before.
    pub namesakes: u32,
}

impl Owner {
    pub fn is_unknown(&self) -> bool {
        self.name.is_empty() || self.name.ends_with("::")
    }
}

/// A test that asks a server for a response itself, with no other code of the project between them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Asker {
    /// The test's file and the line that makes the request. A black-box runner tells neither.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<(String, u32)>,
    /// Whether the server is known to be the application under test, and no mock: its framework has told, or
    /// the runner tests nothing else.
    pub is_of_application: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Capture {
    pub origin: Origin,
    pub owner: Owner,
    /// The method and the path are empty if the tap didn't see the request.
    pub method: String,
    pub path: String,
    /// How many of the owner's earlier requests have the same method and path.
    pub ordinal: u32,
    /// The GraphQL operation or the JSON-RPC method.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub operation: Option<String>,
    /// A hash of the request's URL and body, if the owner makes several requests.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<u64>,
    /// Who made the request, if that was a test and not a client.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub asker: Option<Asker>,
    /// The template of the path of such a request, from the server's framework or from a specification.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub route: Option<String>,
    /// The JSON pointers and lower-case header names whose values differed between two runs, sorted.
    pub volatile: Vec<String>,
    /// Those of them that differ only because they have a secret, which is masked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub masked: Vec<String>,
    /// Those that only one of two runs had, or that had two types, sorted. They get no mutants.
    pub unsteady: Vec<String>,
    /// Those, with `*` for each index, whose values later requests carry to a service that nothing puts
    /// back. No change touches them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub carried: Vec<String>,
}

impl Capture {
    /// A hash of all that the exchange is known by. The ids of its mutants derive from it.
    pub fn identity(&self) -> u64 {
        let Self { owner: Owner { name, subtest, namesakes }, method, path, ordinal, .. } = self;
        let key = format!("{name}\0{subtest}\0{namesakes}\0{method}\0{path}\0{ordinal}");
        xxhash_rust::xxh3::xxh3_64(key.as_bytes())
    }
}
