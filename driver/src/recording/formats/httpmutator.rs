//! HttpMutator's responses: one object, or one a line.

use super::Format;
use crate::recording::draft::Draft;
use crate::recording::syntax::Value;

pub(super) const FORMAT: Format = Format {
    name: "HttpMutator",
    recognises: |root| root.has("Status Code") && (root.has("Headers") || root.has("Body")),
    read: |root, _, drafts| {
        let label = root.get("id").and_then(Value::text).map(String::from);
        let mut draft = Draft { label, ..Draft::default() };
        draft.set_status(root, root.get("Status Code"))?;
        draft.set_headers(root.get("Headers"));
        draft.set_tree_or_text(root.get("Body"));
        drafts.push(draft);
        Ok(())
    },
};
