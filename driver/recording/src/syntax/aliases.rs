//! YAML aliases written out, so that a change to one exchange doesn't show in another.

use super::Flaw;
use super::strings::{Escapes, push_quoted};
use super::tree::{Form, Kind, Tree, Value};
use crate::MAX_BYTES;
use crate::edit::Edit;

/// Edits that spell out each alias whose target holds one of the sorted `offsets`.
pub(crate) fn spell_out(tree: &Tree, source: &[u8], offsets: &[usize]) -> Result<Vec<Edit>, Flaw> {
    let mut edits = Vec::new();
    let mut room = MAX_BYTES.saturating_sub(source.len());
    for (entry, node) in tree.nodes.iter().enumerate().filter(|(_, node)| node.form == Form::Alias)
    {
        let target = tree.value(source, entry as u32);
        let first = offsets.partition_point(|&offset| offset < target.span().start);
        if offsets.get(first).is_some_and(|offset| target.span().contains(offset)) {
            let mut text = Vec::new();
            flow(target, room, &mut text);
            room = room.checked_sub(text.len()).ok_or_else(|| {
                let cause =
                    format!("aliases stand for more than the limit of {} MiB", MAX_BYTES >> 20);
                Flaw::limit(node.start as usize, cause)
            })?;
            edits.push(Edit::new(node.start as usize..node.end as usize, text));
        }
    }
    Ok(edits)
}

/// Writes `value` on one line, with its tags. Gives up once `room` is exceeded.
fn flow(value: Value, room: usize, out: &mut Vec<u8>) {
    if out.len() > room {
        return;
    }
    if let Some(tag) = value.tag() {
        out.extend_from_slice(tag.as_bytes());
        out.push(b' ');
    }
    let is_safe = |byte: &u8| byte.is_ascii_alphanumeric() || b" +-./_".contains(byte);
    match value.kind() {
        Kind::Null => out.extend_from_slice(b"null"),
        Kind::Array | Kind::Object => {
            let is_object = value.is(Kind::Object);
            out.push(if is_object { b'{' } else { b'[' });
            for (position, child) in value.children().enumerate() {
                out.extend_from_slice(if position > 0 { b", " } else { b"" });
                match &*child.exact_key() {
                    _ if !is_object => {}
                    // In quotes it would no longer merge.
                    b"<<" => out.extend_from_slice(b"<<: "),
                    key => {
                        push_quoted(key, Escapes::Yaml, out);
                        out.extend_from_slice(b": ");
                    }
                }
                flow(child, room, out);
            }
            out.push(if is_object { b'}' } else { b']' });
        }
        _ if value.form() == Form::Plain && value.raw().iter().all(is_safe) => {
            out.extend_from_slice(value.raw());
        }
        _ if value.form() == Form::Binary => {
            let text = super::strings::to_base64(&value.bytes().unwrap_or_default());
            push_quoted(&text, Escapes::Yaml, out);
        }
        _ => push_quoted(&value.bytes().unwrap_or_default(), Escapes::Yaml, out),
    }
}
