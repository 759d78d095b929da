//! A source file's own text, with the token of each site.

use super::Listing;
use crate::source::Language;

pub(super) fn listing(code: &crate::source::Source) -> Listing {
    // Each byte that isn't UTF-8 becomes one of ASCII, so that the offsets hold.
    let chunks = code.text().utf8_chunks();
    let text = chunks.map(|it| it.valid().to_owned() + &"?".repeat(it.invalid().len())).collect();
    let spans = (0..).zip(code.sites.iter().map(|site| site.token.clone())).collect();
    let language = match code.language {
        Language::C | Language::Cpp => "clike",
        Language::Java => "java",
        Language::Go => "go",
    };
    Listing { language, text, spans }
}
