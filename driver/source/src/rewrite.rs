//! Makes the edits for a change, adding spaces and parentheses so that the code around it parses
//! as before.

use std::ops::Range;

use httpmut_recording::Edit;
use tree_sitter::Node;

use super::context::{is_field, operator_of};
use super::language::Language;

/// Expressions that bind to their first operand tighter than a prefix operator does.
const POSTFIX: &[&str] = &["field_expression", "subscript_expression", "call_expression"];
const PREFIX: &[&str] =
    &["pointer_expression", "unary_expression", "cast_expression", "update_expression"];

pub(super) struct Rewriter<'a> {
    pub language: Language,
    pub text: &'a [u8],
}

impl Rewriter<'_> {
    /// Replaces `span` with `new`, adding a space wherever two tokens would otherwise merge.
    pub(super) fn replace(&self, span: Range<usize>, new: &str) -> Edit {
        let (before, after) = (self.text[..span.start].last(), self.text.get(span.end));
        let gap = |left: Option<&u8>, right: Option<&u8>| match left.zip(right) {
            Some((left, right)) if would_join(*left, *right) => " ",
            _ => "",
        };
        let text = match new.as_bytes() {
            [] => gap(before, after).to_owned(),
            bytes => [gap(before, bytes.first()), new, gap(bytes.last(), after)].concat(),
        };
        Edit::new(span, text)
    }

    /// Replaces the operator `token` of the binary expression `node` with `new`.
    pub(super) fn swap(&self, node: Node, parent: Node, token: Node, new: &str) -> Vec<Edit> {
        let level = |node: Node| {
            let is_binary = matches!(node.kind(), "binary_expression" | "instanceof_expression");
            self.language.precedence(operator_of(node).filter(|_| is_binary)?)
        };
        // Operators of equal precedence group to the left, so a right operand needs parentheses then.
        let needs_parentheses = |inner: Option<usize>, outer: Option<usize>, on_right: bool| {
            inner
                .zip(outer)
                .is_some_and(|(inner, outer)| inner < outer || (on_right && inner == outer))
        };
        let own = self.language.precedence(new);
        let mut wrapped = Vec::new();
        if needs_parentheses(own, level(parent), is_field(parent, "right", node))
            || parent.kind() == "template_argument_list" && new.starts_with('>')
        {
            wrapped.push(node);
        }
        for side in ["left", "right"] {
            if let Some(operand) = node.child_by_field_name(side)
                && needs_parentheses(level(operand), own, side == "right")
            {
                wrapped.push(operand);
            }
        }
        let mut edits: Vec<_> = wrapped.into_iter().flat_map(parentheses).collect();
        edits.push(self.replace(token.byte_range(), new));
        Edit::sort(&mut edits);
        edits
    }

    /// Replaces an increment or decrement with `new`, in which `x` marks the operand, as in `x--`.
    pub(super) fn step(&self, step: &Step, parent: Node, new: &str) -> Vec<Edit> {
        let Step { node, operand, token } = *step;
        let (symbol, was_postfix) = (new.trim_matches('x'), token.end_byte() == node.end_byte());
        if new.starts_with('x') == was_postfix {
            return vec![self.replace(token.byte_range(), symbol)];
        }
        let at = |offset: usize| offset..offset;
        if was_postfix {
            let is_postfix_operand =
                POSTFIX.contains(&parent.kind()) && parent.child(0) == Some(node);
            let (open, close) = if is_postfix_operand { ("(", ")") } else { ("", "") };
            let mut front = self.replace(at(operand.start_byte()), &[open, symbol].concat());
            front.text = front.text.trim_ascii_end().to_vec();
            return vec![front, self.replace(token.byte_range(), close)];
        }
        let (open, close) = if PREFIX.contains(&operand.kind()) { ("(", ")") } else { ("", "") };
        vec![
            self.replace(token.byte_range(), open),
            self.replace(at(operand.end_byte()), &[close, symbol].concat()),
        ]
    }

    /// Removes a statement. Its line breaks stay, so that later code keeps its line numbers.
    pub(super) fn remove(&self, node: Node, parent: Node) -> Edit {
        let lines = memchr::memchr_iter(b'\n', &self.text[node.byte_range()]).count();
        let text = match (self.language, parent.kind()) {
            (Language::Go, "statement_list" | "block") => "\n".repeat(lines),
            (Language::Go, _) => String::new(),
            (_, "init_statement") => ";".to_owned(),
            _ => format!("{{{}}}", "\n".repeat(lines)),
        };
        Edit::new(node.byte_range(), text)
    }
}

/// An increment or a decrement.
#[derive(Clone, Copy)]
pub(super) struct Step<'a> {
    pub node: Node<'a>,
    pub operand: Node<'a>,
    pub token: Node<'a>,
}

impl<'a> Step<'a> {
    pub(super) fn of(node: Node<'a>) -> Option<Self> {
        let inner = |outer: Node<'a>| {
            outer.named_children(&mut outer.walk()).find(|child| !child.is_extra())
        };
        let token =
            node.children(&mut node.walk()).find(|child| matches!(child.kind(), "++" | "--"))?;
        let mut operand = inner(node)?;
        // The grammars read `-i++` as `(-i)++`, which no compiler does.
        while token.end_byte() == node.end_byte() && operand.kind() == "unary_expression" {
            operand = inner(operand)?;
        }
        Some(Self { node, operand, token })
    }
}

fn parentheses(node: Node) -> [Edit; 2] {
    let (start, end) = (node.start_byte(), node.end_byte());
    [Edit::new(start..start, "("), Edit::new(end..end, ")")]
}

/// Whether two bytes would be read as part of one token if they were adjacent.
fn would_join(left: u8, right: u8) -> bool {
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte >= 0x80;
    let pairs = ["++", "--", "&&", "||", "<-", "&^", "<:", "<<", ">>", "/*", "->"];
    is_word(left) && is_word(right) || pairs.iter().any(|pair| pair.as_bytes() == [left, right])
}
