//! Tells the `break` that ends a case from one that changes nothing.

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
/// Cases that end by themselves, and those that fall through.
const CLOSED_CASES: &[&str] =
    &["expression_case", "default_case", "type_case", "communication_case", "switch_rule"];
const OPEN_CASES: &[&str] = &["case_statement", "switch_block_statement_group"];
const JUMPS: &[&str] =
    &["return_statement", "continue_statement", "goto_statement", "throw_statement"];

/// Whether a `break` leaves a switch, and the program would do something else without it.
pub(super) fn breaks_a_case(node: Node, ancestors: &[Node]) -> bool {
    let is_target = |it: &&Node| LOOPS.contains(&it.kind()) || SWITCHES.contains(&it.kind());
    let target = ancestors.iter().rev().find(is_target);
    let has_label = node.named_children(&mut node.walk()).any(|it| !it.is_extra());
    let mut earlier = std::iter::successors(node.prev_named_sibling(), Node::prev_named_sibling);
    let is_dead = earlier.find(|it| !it.is_extra()).is_some_and(|it| JUMPS.contains(&it.kind()))
        && ancestors.last().is_some_and(|parent| parent.kind() != "if_statement");
    target.is_some_and(|it| SWITCHES.contains(&it.kind()))
        && !has_label
        && !is_dead
        && !is_idle(node, ancestors)
}

/// Whether nothing would run between `node` and the end of its switch.
fn is_idle<'a>(mut node: Node<'a>, ancestors: &[Node<'a>]) -> bool {
    for &parent in ancestors.iter().rev() {
        if parent.kind() != "if_statement" && next(node).is_some() {
            return false;
        }
        if CLOSED_CASES.contains(&parent.kind()) {
            return true;
        }
        if OPEN_CASES.contains(&parent.kind()) {
            // Where cases are nested in other statements or in `#if`, there is no telling.
            let holder = parent.parent().and_then(|body| body.parent());
            let mut later = std::iter::successors(next(parent), |it| next(*it));
            let is_break = |it: Node| it.kind() == "break_statement" && it.named_child_count() == 0;
            return holder.is_some_and(|it| SWITCHES.contains(&it.kind()))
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
    let is_label = |it: &Node| it.kind() == "switch_label" || is_field(case, "value", *it);
    case.named_children(&mut case.walk()).find(|it| !it.is_extra() && !is_label(it))
}
