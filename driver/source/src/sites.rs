//! Finds the sites of a source file in its syntax tree.

use std::ops::Range;
use std::sync::Arc;

use httpmut_recording::{Edit, Position};
use memchr::memmem;
use tree_sitter::{Node, Parser};

use super::cases::breaks_a_case;
use super::context::{self, Usage, operator_of};
use super::rewrite::{Rewriter, Step};
use super::{Change, Form, Language, Operator, Site, Source};

/// The facts about a node that also hold for its descendants.
#[derive(Clone, Copy, Default)]
struct Scope {
    /// Whether the node is in a syntax error or a preprocessor condition, and so is not mutated.
    is_excluded: bool,
    in_function: bool,
    is_constant: bool,
}

struct Finder<'a> {
    rewriter: Rewriter<'a>,
    sites: Vec<Site>,
    comments: Vec<Range<usize>>,
    errors: Vec<Node<'a>>,
}

/// Parses `text` and finds its sites. Returns the number of bytes that don't parse, and the source.
pub(super) fn find(language: Language, text: &Arc<Vec<u8>>) -> Result<(usize, Source), String> {
    let mut parser = Parser::new();
    parser.set_language(&language.grammar()).map_err(|error| error.to_string())?;
    let tree = parser.parse(&text[..], None).ok_or("the parser gave up")?;
    let rewriter = Rewriter { language, text };
    let mut finder = Finder { rewriter, sites: vec![], comments: vec![], errors: vec![] };
    finder.walk(tree.root_node());

    let Finder { mut sites, comments, errors, .. } = finder;
    let fenced = fences(text, &comments);
    sites.retain(|site| !fenced.iter().any(|fence| fence.contains(&site.token.start)));
    sites.sort_by_key(|site| site.token.start);
    let flaw = errors.first().map(|error| describe(*error, errors.len() - 1, language, text));
    let unparsed = errors.iter().map(|error| error.byte_range().len() + 1).sum();
    Ok((unparsed, Source { language, text: Arc::clone(text), sites, comments, flaw }))
}

/// The spans from each `httpmut:disable` to the next `httpmut:enable`, or to the end.
fn fences(text: &[u8], comments: &[Range<usize>]) -> Vec<Range<usize>> {
    let (mut fences, mut open) = (Vec::new(), None);
    for comment in comments {
        let says = |word: &str| memmem::find(&text[comment.clone()], word.as_bytes()).is_some();
        if says("httpmut:disable") {
            open = open.or(Some(comment.start));
        } else if says("httpmut:enable") {
            fences.extend(open.take().map(|start| start..comment.end));
        }
    }
    fences.extend(open.map(|start| start..text.len()));
    fences
}

fn describe(error: Node, others: usize, language: Language, text: &[u8]) -> String {
    let Position { line, column, .. } = position(error, text);
    let found = String::from_utf8_lossy(&text[error.byte_range()]);
    let found: String = found.lines().next().unwrap_or_default().chars().take(30).collect();
    let cause = if error.is_missing() {
        format!("`{}` is missing", error.kind())
    } else {
        format!("`{found}` is unexpected")
    };
    let more = if others > 0 { format!(", and at {others} more places") } else { String::new() };
    let name = language.name();
    format!("it doesn't parse as {name} at line {line}, column {column}, where {cause}{more}")
}

fn position(node: Node, text: &[u8]) -> Position {
    let (start, point) = (node.start_byte(), node.start_position());
    let before = &text[start.saturating_sub(point.column)..start];
    let before = before.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(before);
    // Characters are counted by leaving out the continuation bytes of UTF-8.
    let column = before.iter().filter(|byte| !(0x80..0xC0).contains(*byte)).count();
    Position { line: point.row as u32 + 1, column: column as u32 + 1, offset: start as u32 }
}

impl<'a> Finder<'a> {
    /// Visits every node. It doesn't recurse, since generated code may be nested thousands deep.
    fn walk(&mut self, root: Node<'a>) {
        let (mut ancestors, mut scopes) = (Vec::new(), Vec::new());
        let mut cursor = root.walk();
        loop {
            let node = cursor.node();
            let scope = self.visit(node, &ancestors, scopes.last().copied().unwrap_or_default());
            if cursor.goto_first_child() {
                ancestors.push(node);
                scopes.push(scope);
                continue;
            }
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return;
                }
                ancestors.pop();
                scopes.pop();
            }
        }
    }

    fn visit(&mut self, node: Node<'a>, ancestors: &[Node<'a>], mut scope: Scope) -> Scope {
        if node.is_error() || node.is_missing() {
            if !scope.is_excluded {
                self.errors.push(node);
            }
            scope.is_excluded = true;
        } else if node.kind().ends_with("comment") {
            self.comments.push(node.byte_range());
        }
        let Some(&parent) = ancestors.last().filter(|_| node.is_named()) else { return scope };
        scope.is_excluded |= context::is_directive(parent, node);
        scope.in_function |= node.kind() == "compound_statement";
        scope.is_constant |= context::is_constant(parent, node, self.rewriter.text);
        if !scope.is_excluded
            && !node.has_error()
            && let Some(mut site) = self.site(node, parent, ancestors)
            && !site.changes.is_empty()
        {
            site.is_fixed |= scope.is_constant || !scope.in_function;
            self.sites.push(site);
        }
        scope
    }

    fn site(&self, node: Node, parent: Node, ancestors: &[Node]) -> Option<Site> {
        let Rewriter { language, text } = self.rewriter;
        let site = |token: Node, form, changes| Site {
            token: token.byte_range(),
            position: position(token, text),
            whole: node.byte_range(),
            usage: context::usage(node, ancestors),
            is_fixed: false,
            form,
            changes,
        };
        let removal = |operator, edit| vec![Change { operator, after: None, edits: vec![edit] }];
        let token = || node.child_by_field_name("operator");
        Some(match node.kind() {
            "binary_expression" => {
                let old =
                    Operator::ALL.iter().find(|known| Some(known.writes) == operator_of(node))?;
                site(token()?, Form::Binary(old.writes), self.swaps(node, parent, token()?))
            }
            "assignment_expression" | "assignment_statement" => {
                site(token()?, Form::Expression, self.swaps(node, parent, token()?))
            }
            "unary_expression" if operator_of(node) == Some("!") => {
                let edit = self.rewriter.replace(token()?.byte_range(), "");
                let site = site(token()?, Form::Expression, removal(Operator::NO_NOT, edit));
                // The grammars read `!i++` as `(!i)++`, so the node is not a whole expression.
                Site { is_fixed: parent.kind() == "update_expression", ..site }
            }
            "update_expression" | "inc_statement" | "dec_statement" => {
                let step = Step::of(node)?;
                let first = std::cmp::min_by_key(step.operand, step.token, Node::start_byte);
                let mut site = site(first, Form::Expression, Vec::new());
                site.token.end = node.end_byte();
                site.changes = self.steps(&step, parent, site.usage);
                site
            }
            "break_statement" if breaks_a_case(node, ancestors) => {
                let edit = self.rewriter.remove(node, parent);
                site(node.child(0)?, Form::Statement, removal(Operator::NO_BREAK, edit))
            }
            "expression_statement" => {
                let is_call =
                    |child: &Node| matches!(child.kind(), "call_expression" | "method_invocation");
                let call = node.named_child(0).filter(is_call)?;
                let edit = self.rewriter.remove(node, parent);
                let mut site = site(call, Form::Statement, removal(Operator::NO_CALL, edit));
                // An all-capitals name is probably a macro. In C++ it may declare a guard, such as
                // a lock, whose scope the braces of a switch would end early.
                let name = &text[call.child(0)?.byte_range()];
                site.is_fixed =
                    language == Language::Cpp && !name.iter().any(u8::is_ascii_lowercase);
                site
            }
            _ => return None,
        })
    }

    fn swaps(&self, node: Node, parent: Node, token: Node) -> Vec<Change> {
        let Rewriter { language, text } = self.rewriter;
        let old = operator_of(node).unwrap_or_default();
        let right = node.child_by_field_name("right").map(|right| &text[right.byte_range()]);
        let is_pointless = |new: &Operator| match (old, new.writes) {
            ("+" | "-" | "<<" | ">>", _) => right == Some(b"0"),
            // No type in Go has both operators, so the mutant would never compile.
            ("&", "&&") | ("&&", "&") => language == Language::Go,
            _ => false,
        };
        let change = |operator: Operator| Change {
            operator,
            after: Some(operator.writes.to_owned()),
            edits: match node.kind() {
                "binary_expression" => self.rewriter.swap(node, parent, token, operator.writes),
                _ => vec![Edit::new(token.byte_range(), operator.writes)],
            },
        };
        Operator::replacing(old).filter(|new| !is_pointless(new)).map(change).collect()
    }

    fn steps(&self, step: &Step, parent: Node, usage: Usage) -> Vec<Change> {
        let Rewriter { language, text } = self.rewriter;
        let Step { node, operand, token } = *step;
        let is_postfix = token.end_byte() == node.end_byte();
        let old = if is_postfix { ["x", token.kind()] } else { [token.kind(), "x"] }.concat();
        let is_wanted = |new: &Operator| match language {
            Language::Go => new.writes.starts_with('x'),
            _ => usage != Usage::Discarded || !new.writes.contains(token.kind()),
        };
        let name = String::from_utf8_lossy(&text[operand.byte_range()]);
        let change = |operator: Operator| Change {
            operator,
            after: Some(operator.writes.replace('x', &name)),
            edits: self.rewriter.step(step, parent, operator.writes),
        };
        Operator::replacing(&old).filter(is_wanted).map(change).collect()
    }
}
