//! The request that a recorded response answered.

/// A request as it was recorded.
#[derive(Clone, Debug, Default)]
pub(crate) struct Request {
    /// In upper case.
    pub(crate) method: String,
    /// Only a path in formats that keep no host.
    pub(crate) url: String,
    pub(crate) headers: Vec<(String, String)>,
    /// Empty if there was none.
    pub(crate) body: String,
}

impl Request {
    /// The GraphQL operation or the JSON-RPC method, or those of a batch.
    pub(crate) fn operation(&self) -> Option<String> {
        super::call::operation(self, super::url::parts(&self.url).query)
    }
}
