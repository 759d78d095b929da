//! Bodies that are too large for a tap to hold and change.

use super::collected::Response;
use crate::recording::header;
use crate::recording::url::parts;

pub(crate) const LARGEST_BODY: usize = 32 << 20;
/// How the remark on such a body starts. No gate passes on a run that has it.
pub(crate) const OVERSIZE: &str = "A response is over the limit of 32 MiB";
/// Of a large download that has no values, this much is kept.
const KEPT_START: usize = 4 << 10;

impl Response {
    /// Keeps only what is needed of a body that turned out too large.
    pub(super) fn cut_oversize_body(&mut self) {
        let media = header(&self.headers, "content-type").unwrap_or_default().to_ascii_lowercase();
        self.has_unjudged_values = matches!(self.body.trim_ascii_start(), [b'{' | b'[', ..])
            || ["json", "/xml", "+xml", "event-stream"].iter().any(|word| media.contains(word));
        self.has_usable_body = false;
        self.body.truncate(if self.has_unjudged_values { 0 } else { KEPT_START });
        self.body.shrink_to_fit();
    }

    /// The name of the test or fixture that got the response.
    pub(crate) fn owner_name(&self) -> &str {
        &self.running.owner.name
    }

    /// What the user is told if the body would have had mutants, but for its size.
    pub(crate) fn remark_on_size(&self) -> Option<String> {
        let request = match self.request.method.as_str() {
            "" => "an unseen request".to_owned(),
            method => format!("{method} {}", parts(&self.request.url).path),
        };
        let place = match self.running.owner.is_unknown() {
            true => String::new(),
            false => format!(" in {}", self.owner_name()),
        };
        self.has_unjudged_values.then(|| {
            format!("{OVERSIZE}, so its body was not judged: the one to {request}{place}.")
        })
    }
}
