//! Rewrites the client's source so that the tracer gets to see the objects that it copies values into,
//! and the objects that it takes for responses. No hook in the engine shows either.

use itertools::Itertools;
use regex::regex;
use tree_sitter::Node;

use crate::language::interface::syntax::{children, descendants, field_text, outwards};

/// A larger file, or one with a longer line, is a bundle. Its copies escape.
const LARGEST_FILE: usize = 300 << 10;
const LONGEST_LINE: usize = 2000;
/// So is a file whose lines are longer than this on average. In a minified script, an insertion would move all
/// that follows it to other lines of the source map.
const LONGEST_MEAN_LINE: usize = 200;

pub(super) fn rewrite(path: &str, text: &str) -> Option<String> {
    let may_copy = regex!(r"\.\.\.|\]\s*=[^=]|\.json\(\)|\.(status|statusCode|ok|headers)\b");
    let is_bundle = text.len() > LARGEST_FILE
        || text.len() > LONGEST_MEAN_LINE * text.lines().count()
        || text.lines().any(|line| line.len() > LONGEST_LINE);
    if is_bundle || path.ends_with(".d.ts") || !may_copy.is_match(text) {
        return None;
    }
    let tree = super::points::parse(path, text);
    if tree.root_node().has_error() {
        return None;
    }
    let is_typed = path.trim_end_matches('x').ends_with("ts");
    // Without the tracer, as in a build that outlasts it, the call gives back what it is given.
    let hook = |name: &str| match is_typed {
        true => format!(
            "(((globalThis as any).{name} || ((it: any) => it)) as <T>(it: T, ...rest: any[]) => T)"
        ),
        false => format!("(globalThis.{name} || ((it) => it))"),
    };
    let lines =
        |node: Node| format!("{}, {}", node.start_position().row + 1, node.end_position().row + 1);
    let mut insertions = Vec::new();
    for node in descendants(tree.root_node(), |_| true) {
        let (start, end) = (node.start_byte(), node.end_byte());
        if is_spread(node) {
            insertions.push((start, format!("{}(", hook("httpmutCopied"))));
            insertions.push((end, format!(", {}, true)", lines(node))));
        } else if let Some((response, member)) = use_of_response(node, text)
            // TypeScript narrows a type by `response.ok`, but not through a call.
            && (!is_typed || member == "json")
        {
            insertions.push((response.start_byte(), format!("{}(", hook("httpmutAsked"))));
            insertions.push((response.end_byte(), format!(", \"{member}\")")));
        } else if let Some((copy, around)) = filled_in_loop(node, text) {
            // A comma keeps the call in the same statement, which may be the whole body of the loop.
            insertions.push((
                end,
                format!(", {}({copy}, {}, false)", hook("httpmutCopied"), lines(around)),
            ));
        } else if node.kind() == "rest_pattern" {
            insertions.extend(declared_rest(node, text).map(|(name, statement)| {
                let call =
                    format!(";{}({name}, {}, true);", hook("httpmutCopied"), lines(statement));
                (statement.end_byte(), call)
            }));
        }
    }
    // Where several insertions meet, those that end a node come before those that start one. Outer nodes
    // were found first, and start first and end last.
    let order = |(found, (offset, added)): &(usize, &(usize, String))| match added.ends_with('(') {
        true => (*offset, 1, *found),
        false => (*offset, 0, usize::MAX - found),
    };
    let in_order = insertions.iter().enumerate().sorted_by_key(order);
    let (mut rewritten, mut copied) = (String::new(), 0);
    for (_, (offset, added)) in in_order {
        rewritten.extend([&text[std::mem::replace(&mut copied, *offset)..*offset], added]);
    }
    rewritten.push_str(&text[copied..]);
    (!insertions.is_empty()).then_some(rewritten)
}

/// Whether `node` is an object literal with a spread in it, whose type the call would leave as it is.
fn is_spread(node: Node) -> bool {
    node.kind() == "object"
        && children(node).iter().any(|member| member.kind() == "spread_element")
        && node.parent().is_some_and(|parent| parent.kind() != "as_expression")
}

/// The two parts of `response.json` or `response.status`. None if a statement starts with them, since a
/// parenthesis there would go on from a line without a semicolon.
fn use_of_response<'t>(node: Node<'t>, text: &'t str) -> Option<(Node<'t>, &'t str)> {
    let response =
        node.child_by_field_name("object").filter(|_| node.kind() == "member_expression")?;
    let (name, member) = (&text[response.byte_range()], field_text(node, "property", text));
    let is_named_so = regex!(r"(?i)^([\w.]*(res|resp|response|reply|xhr)|r)$").is_match(name);
    let is_wanted = match member {
        "json" => {
            text[node.end_byte()..].starts_with("()") && name != "super" && !name.contains("?.")
        }
        "status" | "statusCode" | "ok" | "headers" => is_named_so,
        _ => false,
    };
    let starts_here =
        |it: Node| it.kind() == "expression_statement" && it.start_byte() == node.start_byte();
    let mut around = outwards(node);
    (is_wanted && !around.any(starts_here)).then_some((response, member))
}

/// For `copy[key] = value` in a loop or a callback: the `copy`, and the statement that has the loop.
fn filled_in_loop<'t>(node: Node<'t>, text: &'t str) -> Option<(&'t str, Node<'t>)> {
    let left = node.child_by_field_name("left").filter(|it| it.kind() == "subscript_expression")?;
    let (copy, key) = (left.child_by_field_name("object")?, left.child_by_field_name("index")?);
    let is_copy = node.kind() == "assignment_expression"
        && node.parent()?.kind() == "expression_statement"
        && matches!(copy.kind(), "identifier" | "this")
        && !matches!(key.kind(), "string" | "number");
    let lists_keys = regex!(r"Object\.(keys|entries)\(|^for *\([^)]* in ");
    let mut around = outwards(node).take_while(|it| it.kind() != "program");
    let is_loop = |it: &Node| {
        matches!(it.kind(), "for_in_statement" | "call_expression")
            && lists_keys.is_match(&text[it.byte_range()])
    };
    is_copy.then(|| around.find(is_loop)).flatten().map(|around| (&text[copy.byte_range()], around))
}

/// For the `...rest` of `const { id, ...rest } = body`: its name, and the statement.
fn declared_rest<'t>(node: Node<'t>, text: &'t str) -> Option<(&'t str, Node<'t>)> {
    let pattern = node.parent().filter(|it| it.kind() == "object_pattern")?;
    let statement = pattern.parent().filter(|it| it.kind() == "variable_declarator")?.parent()?;
    let is_in_block = statement.parent()?.kind() == "statement_block";
    is_in_block.then(|| (text[node.byte_range()].trim_start_matches('.').trim(), statement))
}
