//! Decides whether removing a `break` from a switch would change what the program does.

use tree_sitter::Node;

use super::context::{is_field, next};

const LOOPS: &[&str] = &[
    "for_statement",
    "for_range_loop",
    "enhanced_for_statement",
    "while_statement",
    "do_statement",
];
const SWITCHES: &[&str] = &[
    "switch_statement",
    "switch_expression",
    "expression_switch_statement",
    "type_switch_statement",
    "select_statement",
];
/// The kinds of case that end without a `break`.
const CLOSED_CASES: &[&str] =
    &["expression_case", "default_case", "type_case", "communication_case", "switch_rule"];
/// The kinds of case that fall through to the next.
const OPEN_CASES: &[&str] = &["case_statement", "switch_block_statement_group"];
const JUMPS: &[&str] =
    &["return_statement", "continue_statement", "goto_statement", "throw_statement"];

/// Whether a `break` leaves a switch, and the program would do something else without it.
pub(super) fn breaks_a_case(node: Node, ancestors: &[Node]) -> bool {
    let mut enclosing = ancestors.iter().rev().map(Node::kind);
    let target = enclosing.find(|kind| LOOPS.contains(kind) || SWITCHES.contains(kind));
    let leaves_switch = target.is_some_and(|kind| SWITCHES.contains(&kind));
    let has_label = node.named_children(&mut node.walk()).any(|child| !child.is_extra());
    let mut earlier = std::iter::successors(node.prev_named_sibling(), Node::prev_named_sibling);
    let previous = earlier.find(|sibling| !sibling.is_extra());
    let is_unreachable = previous.is_some_and(|previous| JUMPS.contains(&previous.kind()))
        && ancestors.last().is_some_and(|parent| parent.kind() != "if_statement");
    leaves_switch && !has_label && !is_unreachable && !is_redundant(node, ancestors)
}

/// Whether the `break` at `node` is redundant, since no statement would run between it and the end
/// of its switch.
fn is_redundant<'a>(mut node: Node<'a>, ancestors: &[Node<'a>]) -> bool {
    for &parent in ancestors.iter().rev() {
        if parent.kind() != "if_statement" && next(node).is_some() {
            return false;
        }
        if CLOSED_CASES.contains(&parent.kind()) {
            return true;
        }
        if OPEN_CASES.contains(&parent.kind()) {
            // If the case is nested in another statement or in `#if`, what follows it is unknown,
            // and the `break` is taken to matter.
            let holder = parent.parent().and_then(|body| body.parent());
            let mut later = std::iter::successors(next(parent), |case| next(*case));
            let is_break = |statement: Node| {
                statement.kind() == "break_statement" && statement.named_child_count() == 0
            };
            return holder.is_some_and(|holder| SWITCHES.contains(&holder.kind()))
                && later.find_map(first_statement).is_none_or(is_break);
        }
        node = parent;
    }
    false
}

fn first_statement(case: Node) -> Option<Node> {
    if !OPEN_CASES.contains(&case.kind()) {
        return Some(case);
    }
    let is_label = |child: &Node| child.kind() == "switch_label" || is_field(case, "value", *child);
    case.named_children(&mut case.walk()).find(|child| !child.is_extra() && !is_label(child))
}
