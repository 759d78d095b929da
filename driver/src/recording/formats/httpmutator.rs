//! HttpMutator's responses: one object, one a line, or a list of them.

use super::{Format, entries};
use crate::recording::draft::Draft;
use crate::recording::syntax::{Kind, Value};

pub(super) const FORMAT: Format = Format {
    name: "HttpMutator",
    recognises: |root| {
        let first = entries(Some(root)).next().unwrap_or(root);
        first.has("Status Code") && (first.has("Headers") || first.has("Body"))
    },
    read: |root, _, drafts| {
        for row in entries(Some(root)).chain((!root.is(Kind::Array)).then_some(root)) {
            let label = row.get("id").and_then(Value::text).map(String::from);
            let mut draft = Draft { label, ..Draft::default() };
            draft.set_status(row, row.get("Status Code"))?;
            draft.set_headers(row.get("Headers"));
            draft.set_tree_or_text(row.get("Body"));
            drafts.push(draft);
        }
        Ok(())
    },
};
