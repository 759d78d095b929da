//! Finds the structs in a file, with the line of each field.

use tree_sitter::Node;

use crate::language::interface::Schema;
use crate::language::interface::syntax::{self, children, descendants, field_text};

pub(super) fn find(_path: &str, text: &str) -> Vec<Schema> {
    if !text.contains("struct") {
        return Vec::new();
    }
    let tree = syntax::parse(text, tree_sitter_go::LANGUAGE);
    let schema = |node: Node| {
        let declaration = node.parent().filter(|it| it.kind() == "type_spec");
        let fields = children(node).into_iter().flat_map(children);
        Schema {
            name: declaration.map_or("", |it| field_text(it, "name", text)).to_owned(),
            keys: fields.flat_map(|field| names(field, text)).collect(),
        }
    };
    let nodes = descendants(tree.root_node(), |_| true).into_iter();
    nodes.filter(|node| node.kind() == "struct_type").map(schema).collect()
}

/// One declaration may have several names. An embedded field has that of its type.
fn names(field: Node, text: &str) -> Vec<(String, u32)> {
    let mut cursor = field.walk();
    let named = field.children_by_field_name("name", &mut cursor);
    let mut names = Vec::from_iter(named.map(|name| &text[name.byte_range()]));
    if names.is_empty() {
        let without_arguments = field_text(field, "type", text).split('[').take(1);
        names.extend(without_arguments.filter_map(|it| it.rsplit(['.', '*']).next()));
    }
    let line = field.start_position().row as u32 + 1;
    names.into_iter().map(|name| (name.to_owned(), line)).collect()
}
