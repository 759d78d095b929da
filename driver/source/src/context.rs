//! Questions about the code around a syntax node: how its value is used, and when it is evaluated.

use tree_sitter::Node;

use super::language::symbol;

/// How an expression's value is used.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Usage {
    Discarded,
    /// The value is used as a condition, so only whether it is zero matters.
    Truth,
    /// The value is assigned, returned or cast, so in C its own type doesn't matter.
    Converted,
    Value,
}

/// In C and C++, the nodes in which everything is evaluated by the compiler, or not at all.
const CONSTANT: &[&str] = &[
    "sizeof_expression",
    "alignof_expression",
    "alignas_qualifier",
    "generic_expression",
    "decltype",
    "noexcept",
    "requires_clause",
    "requires_expression",
    "static_assert_declaration",
    "template_argument_list",
    "enumerator",
    "bitfield_clause",
    "subscript_designator",
    "array_declarator",
    "attribute_specifier",
    "gnu_asm_expression",
];

pub(super) fn is_field(parent: Node, field: &str, child: Node) -> bool {
    parent.children_by_field_name(field, &mut parent.walk()).any(|node| node == child)
}

/// The operator of a unary or binary expression, or of an assignment.
pub(super) fn operator_of<'a>(node: Node<'a>) -> Option<&'a str> {
    match node.kind() {
        "instanceof_expression" => Some("instanceof"),
        _ => Some(symbol(node.child_by_field_name("operator")?.kind())),
    }
}

/// How the value of `node` is used. `ancestors` run from the root to the node's parent.
pub(super) fn usage<'a>(mut node: Node<'a>, ancestors: &[Node<'a>]) -> Usage {
    for &parent in ancestors.iter().rev() {
        let is = |field| is_field(parent, field, node);
        return match parent.kind() {
            "comma_expression" if is("left") => Usage::Discarded,
            "parenthesized_expression" | "condition_clause" | "comma_expression" => {
                node = parent;
                continue;
            }
            "expression_statement" if !yields(ancestors, parent) => Usage::Discarded,
            "for_statement" if !is("condition") => Usage::Discarded,
            "switch_statement" => Usage::Value,
            // In `a ?: b`, the condition is also the result.
            "conditional_expression" if parent.child_by_field_name("consequence").is_none() => {
                Usage::Value
            }
            _ if is("condition") => Usage::Truth,
            "binary_expression" | "unary_expression"
                if matches!(operator_of(parent), Some("&&" | "||" | "!")) =>
            {
                Usage::Truth
            }
            "assignment_expression" if operator_of(parent) == Some("=") => Usage::Converted,
            "return_statement" | "cast_expression" | "init_declarator" => Usage::Converted,
            _ => Usage::Value,
        };
    }
    Usage::Value
}

/// Whether `statement` is the value of the construct around it, as in C's `({ x; })` and Java's
/// `case 1 -> x;`.
fn yields(ancestors: &[Node], statement: Node) -> bool {
    let mut above = ancestors.iter().rev().skip_while(|ancestor| **ancestor != statement).skip(1);
    match [above.next(), above.next()].map(|ancestor| ancestor.map(Node::kind)) {
        [Some("compound_statement"), Some("parenthesized_expression")] => next(statement).is_none(),
        [parent, _] => parent == Some("switch_rule"),
    }
}

/// Whether `node`, a child of `parent`, is an expression that only the preprocessor sees.
pub(super) fn is_directive(parent: Node, node: Node) -> bool {
    parent.kind().starts_with("preproc_") && is_field(parent, "condition", node)
}

/// Whether everything in `node` is evaluated at compile time.
pub(super) fn is_constant(parent: Node, node: Node, text: &[u8]) -> bool {
    let has = |holder: Node, words: &[&str]| {
        let is_keyword =
            |child: Node| words.iter().any(|word| text[child.byte_range()] == *word.as_bytes());
        holder.children(&mut holder.walk()).any(is_keyword)
    };
    match node.kind() {
        "declaration" => has(node, &["static", "constexpr", "constinit"]),
        "function_definition" => has(node, &["constexpr", "consteval"]),
        "condition_clause" => has(parent, &["constexpr"]),
        _ if parent.kind() == "case_statement" => is_field(parent, "value", node),
        kind => CONSTANT.contains(&kind),
    }
}

/// The next named sibling that is not a comment.
pub(super) fn next(node: Node) -> Option<Node> {
    std::iter::successors(node.next_named_sibling(), Node::next_named_sibling)
        .find(|sibling| !sibling.is_extra())
}
