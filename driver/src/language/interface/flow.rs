//! Tells from the client's source what one function does with a response that it gets, and with an error.

use regex::regex;
use tree_sitter::{Node, Tree};

use super::Words;
use super::syntax::{children, descendants, outwards};

/// The kinds of node that play each part in a language's syntax tree.
pub(crate) struct Flow {
    /// Takes a file's path and text.
    pub parse: fn(&str, &str) -> Tree,
    pub calls: Words,
    /// These have the value of the expression inside them, as `await` has.
    pub wrappers: Words,
    /// These do nothing with the value inside them. One that is also a wrapper has the value of its last statement.
    pub drops: Words,
    pub returns: Words,
    pub members: Words,
    /// These give a value a name.
    pub bindings: Words,
    pub functions: Words,
    pub handlers: Words,
    /// These may also be the names of functions.
    pub raises: Words,
    /// The names of the methods that hand a value, or an error, to a callback.
    pub continuations: Words,
}

/// What a function does with the result of a call. The last of these that applies counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fate {
    /// The function takes at most some members of the result, and then lets it go.
    Dropped,
    Returned,
    /// The result goes somewhere else, or the source doesn't show where.
    PassedOn,
}

fn callee_of(call: Node) -> Option<Node> {
    call.child_by_field_name("function")
        .or(call.child_by_field_name("method"))
        .or(call.child_by_field_name("name"))
}

/// One of the client's files.
pub(crate) struct FlowFile {
    flow: &'static Flow,
    text: String,
    tree: Tree,
}

impl FlowFile {
    pub(crate) fn new(flow: &'static Flow, path: &str, text: String) -> Self {
        Self { flow, tree: (flow.parse)(path, &text), text }
    }

    /// The fate of the result of the call on `line`. Of several calls, that to one of the `callees` is meant.
    pub(crate) fn fate(&self, line: u32, callees: &[&str]) -> Fate {
        let calls = self.calls_on(line);
        let named = calls.iter().find(|call| callees.contains(&self.callee(**call)));
        named
            .or(calls.first().filter(|_| calls.len() == 1))
            .map_or(Fate::PassedOn, |call| self.fate_of(*call))
    }

    /// Whether the function gives its caller an error if the call on `line` fails, as against a fallback.
    /// None if it doesn't catch the failure.
    pub(crate) fn gives_error(&self, line: u32) -> Option<bool> {
        let (flow, calls) = (self.flow, self.calls_on(line));
        if calls.iter().any(|call| flow.continuations.contains(&self.callee(*call))) {
            return Some(false);
        }
        let mut around =
            outwards(*calls.first()?).take_while(|it| !flow.functions.contains(&it.kind()));
        let handlers = around.find_map(|node| {
            // Handlers follow a body, or the statements of their own block.
            let is_handler = |it: &Node| flow.handlers.contains(&it.kind());
            let parent = node.parent().filter(|it| {
                it.child_by_field_name("body") == Some(node)
                    || (flow.drops.contains(&it.kind()) && !is_handler(&node))
            })?;
            let mut handlers = children(parent);
            handlers
                .retain(|it| is_handler(it) || parent.child_by_field_name("handler") == Some(*it));
            (!handlers.is_empty()).then_some(handlers)
        })?;
        let is_error = |node: &Node| {
            let names_error = regex!(r"(?i)\b(e|ex|exc|err\w*|\w*error|\w*exception)\b");
            flow.raises.contains(&node.kind())
                || flow.raises.contains(&self.text_of(*node))
                || (flow.returns.contains(&node.kind())
                    && names_error.is_match(self.text_of(*node)))
        };
        Some(
            handlers.into_iter().all(|handler| descendants(handler, |_| true).iter().any(is_error)),
        )
    }

    fn text_of(&self, node: Node) -> &str {
        &self.text[node.byte_range()]
    }

    /// The calls that start on `line`, or whose callee's name is on it. The outermost comes first.
    fn calls_on(&self, line: u32) -> Vec<Node<'_>> {
        let row = (line as usize).saturating_sub(1);
        let spans =
            |node: Node| (node.start_position().row..=node.end_position().row).contains(&row);
        let mut nodes = descendants(self.tree.root_node(), spans);
        nodes.retain(|node| {
            let callee = callee_of(*node);
            self.flow.calls.contains(&node.kind())
                && (node.start_position().row == row
                    || callee.is_some_and(|it| it.end_position().row == row))
        });
        nodes
    }

    fn callee(&self, call: Node) -> &str {
        callee_of(call)
            .map_or("", |callee| self.text_of(callee))
            .rsplit(['.', '#'])
            .next()
            .unwrap_or_default()
            .trim()
    }

    fn fate_of(&self, value: Node) -> Fate {
        let flow = self.flow;
        let Some(parent) = value.parent() else { return Fate::PassedOn };
        let is = |kinds: Words| kinds.contains(&parent.kind());
        let others = Vec::from_iter(children(parent).into_iter().filter(|it| *it != value));
        let is_last = || {
            let mut later = others.iter().filter(|it| it.start_byte() > value.start_byte());
            later
                .next()
                .is_none_or(|next| flow.handlers.contains(&next.kind()) || next.kind() == "ensure")
        };
        let is_returned_alone = others.is_empty()
            && parent.parent().is_some_and(|it| flow.returns.contains(&it.kind()));
        match others.first().map(|other| self.text_of(*other)) {
            _ if is(flow.wrappers) && (!is(flow.drops) || is_last()) => self.fate_of(parent),
            _ if is(flow.drops) => Fate::Dropped,
            _ if is(flow.returns) || (parent.kind() == "argument_list" && is_returned_alone) => {
                Fate::Returned
            }
            Some(member) if is(flow.members) && !flow.continuations.contains(&member) => {
                Fate::Dropped
            }
            Some(name) if is(flow.bindings) && regex!(r"^[\w$]+$").is_match(name) => {
                self.fate_of_variable(name, parent)
            }
            _ => Fate::PassedOn,
        }
    }

    fn fate_of_variable(&self, name: &str, binding: Node) -> Fate {
        let function = outwards(binding).find(|it| self.flow.functions.contains(&it.kind()));
        let nodes = function.map_or(Vec::new(), |function| descendants(function, |_| true));
        let is_use = |node: &Node| {
            node.kind().contains("identifier")
                && node.start_byte() >= binding.end_byte()
                && self.text_of(*node) == name
                && !self.text[..node.start_byte()].ends_with('.')
        };
        let fates = nodes.into_iter().filter(is_use).map(|node| self.fate_of(node));
        fates.max().unwrap_or(if function.is_some() { Fate::Dropped } else { Fate::PassedOn })
    }
}
