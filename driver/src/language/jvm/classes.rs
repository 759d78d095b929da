//! Finds the classes in Java and Kotlin files: the line of each of their fields, and the file of a test.

use std::fs;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::regex;
use rustc_hash::FxHashMap;
use tree_sitter::{Node, Tree};

use crate::language::interface::Schema;
use crate::language::interface::syntax::{self, children, descendants, field_text, outwards};
use crate::language::test_files::SOURCE_FILES;

/// What may take a value. Of several with one name, the first kind here has the line.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Member {
    /// An annotation gives it its key.
    Annotated,
    Field,
    Setter,
    Parameter,
}

fn is_class(node: Node) -> bool {
    ["class_declaration", "record_declaration", "object_declaration"].contains(&node.kind())
}

/// A file in another language of the JVM gives an empty tree.
pub(super) fn parse_java(path: &str, text: &str) -> Tree {
    syntax::parse(if path.ends_with(".java") { text } else { "" }, tree_sitter_java::LANGUAGE)
}

/// A class is named as `Outer.Inner`. Each of its members is listed by its name, and by any key that an
/// annotation gives it, since a class file may lack the name. The empty name has the class's own line.
pub(super) fn find(path: &str, text: &str) -> Vec<Schema> {
    let tree = match path.ends_with(".kt") {
        true => syntax::parse(text, tree_sitter_kotlin_ng::LANGUAGE),
        false => parse_java(path, text),
    };
    let schema = |class: Node| {
        let around = outwards(class).filter(|node| node.kind().ends_with("_declaration"));
        let around = around.filter(|it| !regex!("method|constructor|function").is_match(it.kind()));
        let names = Vec::from_iter(around.map(|node| field_text(node, "name", text)));
        let is_entered = |node: Node| !is_class(node) && node.kind() != "block";
        let mut members = Vec::new();
        for node in descendants(class, is_entered) {
            members.extend(members_in(node, text));
        }
        members.sort_by_key(|(kind, ..)| *kind);
        let own = class.child_by_field_name("name").map(|name| (String::new(), line_of(name)));
        Schema {
            name: names.iter().rev().join("."),
            keys: members.into_iter().map(|(_, name, line)| (name, line)).chain(own).collect(),
        }
    };
    let nodes = descendants(tree.root_node(), |_| true).into_iter();
    nodes.filter(|node| is_class(*node)).map(schema).collect()
}

fn line_of(node: Node) -> u32 {
    node.start_position().row as u32 + 1
}

/// The names that a node declares, each with its line. An annotated member's is the line with its key.
fn members_in(node: Node, text: &str) -> Vec<(Member, String, u32)> {
    let of_kind = |parent, kind: &'static str| {
        children(parent).into_iter().filter(move |child| child.kind() == kind)
    };
    let name_of = |named: Node<'_>| named.child_by_field_name("name").map(|it| it.range());
    let plain_names = |parent| of_kind(parent, "identifier").take(1).map(|it| it.range());
    let is_component = || outwards(node).nth(2).is_some_and(is_class);
    let (kind, names): (_, Vec<_>) = match node.kind() {
        "field_declaration" => {
            (Member::Field, of_kind(node, "variable_declarator").filter_map(name_of).collect())
        }
        "formal_parameter" if is_component() => (Member::Field, Vec::from_iter(name_of(node))),
        "formal_parameter" => (Member::Parameter, Vec::from_iter(name_of(node))),
        "method_declaration" | "function_declaration" => {
            (Member::Setter, Vec::from_iter(name_of(node)))
        }
        "class_parameter" => (Member::Field, plain_names(node).collect()),
        "property_declaration" => {
            (Member::Field, of_kind(node, "variable_declaration").flat_map(plain_names).collect())
        }
        _ => return Vec::new(),
    };
    let annotations = of_kind(node, "modifiers").flat_map(children);
    let annotated = annotations.filter_map(|it| Some((key_in(it, text)?, line_of(it)))).next();
    let mut members = Vec::new();
    for range in names {
        let name = &text[range.start_byte..range.end_byte];
        let name = if kind == Member::Setter { property_of(name) } else { name.to_owned() };
        members.push(match &annotated {
            Some((_, line)) => (Member::Annotated, name, *line),
            None => (kind, name, range.start_point.row as u32 + 1),
        });
    }
    members.extend(annotated.map(|(key, line)| (Member::Annotated, key, line)));
    members
}

/// The key that an annotation states, itself or by a constant of its file.
fn key_in(annotation: Node, text: &str) -> Option<String> {
    let naming = regex!(
        r#"(?s)^@[\w.:]*\b(?:JsonProperty|JsonSetter|SerializedName|Json)\s*\((?:\s*|.*\b(?:value|name)\s*=\s*)(?:"([^"]*)"|(?:\w+\.)*([A-Z]\w*)\s*[,)])"#
    );
    let found = naming.captures(&text[annotation.byte_range()])?;
    let of_constant = || {
        let name = found.get(2)?.as_str();
        let mut constants =
            regex!(r#"(\w+)(?:\s*:\s*String)?\s*=\s*"([^"]*)""#).captures_iter(text);
        let value = constants.find(|constant| &constant[1] == name);
        Some(value.map_or(name.to_owned(), |constant| constant[2].to_owned()))
    };
    found.get(1).map(|key| key.as_str().to_owned()).or_else(of_constant)
}

/// `price` for `setPrice`. The tracer names a setter in the same way.
fn property_of(method: &str) -> String {
    match regex!(r"^(?:set|get|with)(\p{Lu})(.*)").captures(method) {
        Some(parts) => parts[1].to_lowercase() + &parts[2],
        None => method.to_owned(),
    }
}

/// A test is named as `package.Class$Nested::method`.
pub(super) fn file_of_test(test: &str) -> Option<String> {
    static BY_CLASS: LazyLock<FxHashMap<String, &str>> = LazyLock::new(|| {
        let class_of = |path: &'static String| {
            let name = regex!(r"(\w+)\.(java|kt)$").captures(path)?.get(1)?.as_str();
            let text = fs::read_to_string(path).ok()?;
            let package = regex!(r"(?m)^\s*package\s+([\w.]+)").captures(&text);
            Some((package.map_or(name.to_owned(), |it| format!("{}.{name}", &it[1])), &**path))
        };
        SOURCE_FILES.iter().filter_map(class_of).collect()
    });
    let class = test.split_once("::")?.0.split('$').next()?;
    BY_CLASS.get(class).map(|path| path.to_string())
}

#[cfg(test)]
mod tests {
    use super::find;

    /// The line of each of the `names` in the class.
    fn lines(path: &str, text: &str, class: &str, names: &str) -> Vec<u32> {
        let schema = find(path, text).into_iter().find(|schema| schema.name == class).unwrap();
        let line = |name| schema.keys.iter().find(|(own, _)| own == name).map_or(0, |key| key.1);
        names.split(' ').map(line).collect()
    }

    #[test]
    fn a_java_member_is_at_the_line_that_gives_it_its_key() {
        let text = r#"class Shop {
            static final String OWNER = "owner_id";
            int plain, other;
            @Deprecated
            @SerializedName(alternate = "cost", value = "unit_price")
            int price;
            String name;
            void setPlain(int plain) {}
            @JsonSetter("title") void setName(String text) { int local; }
            Shop(@JsonProperty(OWNER) long owner) {}
            record Item(
                int count) {}
        }"#;
        let names = "plain other price unit_price name owner_id local count ";
        assert_eq!(lines("Shop.java", text, "Shop", names), [3, 3, 5, 5, 9, 10, 0, 0, 1]);
        assert_eq!(lines("Shop.java", text, "Shop.Item", "count"), [12]);
    }

    #[test]
    fn a_kotlin_property_is_found_in_the_constructor_and_in_the_body() {
        let text = r#"data class Shop(
            val name: String,
            @field:Json(name = "unit_price") val price: Int = 0,
        ) {
            var open: Boolean = false
        }"#;
        assert_eq!(lines("Shop.kt", text, "Shop", "name price unit_price open"), [2, 3, 3, 5]);
    }
}
