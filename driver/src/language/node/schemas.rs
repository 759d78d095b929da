//! Finds the schemas that libraries such as zod, valibot and yup are given as object literals.

use regex::regex;
use tree_sitter::Node;

use crate::language::interface::Schema;
use crate::language::interface::syntax::{children, descendants, field_text, outwards};

pub(super) fn find(path: &str, text: &str) -> Vec<Schema> {
    let maker =
        regex!(r"(?i)(^|\.)(\w*object|extend|shape|keys|type|interface|struct|partial|strict)$");
    if !regex!(r"(?i)(object|extend|shape|keys|type|interface|struct|partial|strict)\(\s*\{")
        .is_match(text)
    {
        return Vec::new();
    }
    let tree = super::points::parse(path, text);
    let schema = |call: Node| {
        let literal = *children(call.child_by_field_name("arguments")?).first()?;
        let is_schema =
            literal.kind() == "object" && maker.is_match(field_text(call, "function", text));
        let key = |member: Node| {
            let name = member.child_by_field_name("key").unwrap_or(member);
            let line = member.start_position().row as u32 + 1;
            (text[name.byte_range()].trim_matches(['"', '\'']).to_owned(), line)
        };
        let is_key = |it: &Node| matches!(it.kind(), "pair" | "shorthand_property_identifier");
        let mut around = outwards(call);
        let variable = around.find(|node| node.kind() == "variable_declarator");
        is_schema.then(|| Schema {
            name: variable.map_or("", |node| field_text(node, "name", text)).to_owned(),
            keys: children(literal).into_iter().filter(is_key).map(key).collect(),
        })
    };
    let nodes = descendants(tree.root_node(), |_| true).into_iter();
    nodes.filter(|node| node.kind() == "call_expression").filter_map(schema).collect()
}
