//! The request that a recorded response answered.

/// A request as it was recorded.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// In upper case.
    pub method: String,
    /// Only a path in formats that keep no host.
    pub url: String,
    pub headers: Vec<(String, String)>,
    /// Empty if there was none.
    pub body: String,
}

impl Request {
    /// The GraphQL operation or the JSON-RPC method, or those of a batch.
    pub fn operation(&self) -> Option<String> {
        super::call::operation(self, super::url::parts(&self.url).query)
    }
}
