//! Finds supertest's chains, such as `request(app).get("/").expect(200)`, whose response no variable gets.

use regex::regex;
use tree_sitter::Node;

use crate::language::interface::syntax::{Insertion, children, field_text, indent_unit, outwards};

/// The name by which a new link has the response.
pub(super) const RESPONSE: &str = "res";

/// Where a further `.expect(...)` can go, if `node` is a whole chain.
pub(super) fn insertion(node: Node, text: &str) -> Option<Insertion> {
    let is_inner = node.parent()?.kind() == "member_expression";
    let is_passed_on =
        |outer: &Node| matches!(outer.kind(), "await_expression" | "parenthesized_expression");
    let user = outwards(node).skip(1).find(|outer| !is_passed_on(outer))?;
    if is_inner
        || !matches!(user.kind(), "expression_statement" | "return_statement" | "arrow_function")
    {
        return None;
    }
    let mut links = Vec::from_iter(std::iter::successors(link(node, text), |(_, call)| {
        link(call.child_by_field_name("function")?.child_by_field_name("object")?, text)
    }));
    links.reverse();
    let has = |names: &[&str]| links.iter().any(|(name, _)| names.contains(name));
    let is_request = has(&["get", "post", "put", "patch", "delete", "del", "head", "options"]);
    // Without an `expect`, only the file's import and the start of the chain tell it from any other `get`.
    let starts_with_agent =
        regex!(r"^(request|supertest|agent|api)\b").is_match(&text[node.byte_range()]);
    let is_chais = regex!(r"^\w+\.expect\(").is_match(&text[node.byte_range()]);
    if (!has(&["expect"]) || is_chais)
        && !(is_request && starts_with_agent && text.contains("supertest"))
    {
        return None;
    }
    let sends = |(name, call): &&(&str, Node)| {
        matches!(*name, "end" | "then" | "catch")
            || (*name == "expect" && has_callback(*call, text))
    };
    let (_, last) = links.iter().take_while(|link| !sends(link)).last()?;
    Some(Insertion::in_chain(*last, node, indent_unit(text), text))
}

/// The name of the method that `call` calls, with the call.
fn link<'a>(call: Node<'a>, text: &'a str) -> Option<(&'a str, Node<'a>)> {
    let method =
        call.child_by_field_name("function").filter(|it| it.kind() == "member_expression")?;
    Some((field_text(method, "property", text), call))
}

/// Whether a call of `expect` also ends the request, as `.expect(200, done)` does.
fn has_callback(call: Node, text: &str) -> bool {
    let arguments = call.child_by_field_name("arguments").map_or(Vec::new(), children);
    let callback = regex!(r"^(done|cb|callback|next)$|^(async )?function\b|^[^{\['\x22`]*=>");
    arguments.len() > 1
        && arguments.last().is_some_and(|last| callback.is_match(&text[last.byte_range()]))
}
