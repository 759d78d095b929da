//! What the readers of test files need of a syntax tree.

use regex::regex;
use tree_sitter::{Language, Node, Parser, Tree};

use super::Collector;
use crate::recording::Edit;

pub(crate) fn parse(text: &str, language: impl Into<Language>) -> Tree {
    let mut parser = Parser::new();
    parser.set_language(&language.into()).expect("the grammar fits the library");
    parser.parse(text, None).expect("nothing stops the parser")
}

/// The named children, without comments.
pub(crate) fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect()
}

/// `node`, and then the nodes around it, from its parent to the root.
pub(crate) fn outwards(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(Some(node), Node::parent)
}

/// `node` and the named nodes below it, in order. It goes below only those that `is_entered`.
pub(crate) fn descendants<'t>(node: Node<'t>, is_entered: impl Fn(Node) -> bool) -> Vec<Node<'t>> {
    let (mut found, mut waiting) = (Vec::new(), vec![node]);
    while let Some(next) = waiting.pop() {
        found.push(next);
        if next == node || is_entered(next) {
            waiting.extend(children(next).into_iter().rev());
        }
    }
    found
}

pub(crate) fn field_text<'a>(node: Node, field: &str, text: &'a str) -> &'a str {
    node.child_by_field_name(field).map_or("", |child| &text[child.byte_range()])
}

pub(crate) fn is_assertion(statement: Node, text: &str) -> bool {
    let assertion = regex!(r"^(await )?(\w+\.)?(assert|expect\b)|\.should\b");
    statement.child_by_field_name("body").is_none()
        && assertion.is_match(&text[statement.byte_range()])
}

/// Whether `expression` reads a file, or takes a part of one of the variables that are `loaded`.
pub(crate) fn is_loaded(expression: &str, loaded: &[&str]) -> bool {
    // A call whose name looks like this reads a file, which may be the very recording that the test serves.
    let loader = regex!(
        r"(?i)^(await )?(require|import|open)$|json\.(load|parse)|yaml\.|fixture|cassette|(read|load)_?(file|text|json)"
    );
    let called = expression.split('(').next().unwrap_or_default();
    loader.is_match(called) || loaded.contains(&called.split(['.', '[']).next().unwrap_or_default())
}

/// The quote with which most of the string literals in `text` start.
pub(crate) fn usual_quote(text: &str) -> char {
    let count = |quote: char| {
        let starts = text.match_indices(quote).map(|(start, _)| &text[..start]);
        starts.filter(|before| before.ends_with(['(', '[']) || before.ends_with("= ")).count()
    };
    if count('\'') > count('"') { '\'' } else { '"' }
}

pub(crate) fn line_ending(text: &str) -> &'static str {
    if text.split('\n').next().is_some_and(|line| line.ends_with('\r')) { "\r\n" } else { "\n" }
}

/// One level of indentation, as the first line of `text` that is indented and no comment has it.
pub(crate) fn indent_unit(text: &str) -> &str {
    let margin = regex!(r"(?m)^(\t| {2,4})[^\s*]").captures(text);
    margin.map_or("    ", |found| found.extract::<1>().1[0])
}

/// `items` between two `brackets`. If they are many, each has its own line, as formatters would have it.
pub(crate) fn listed(
    items: impl Iterator<Item = String>,
    [open, close]: [char; 2],
    text: &str,
) -> String {
    const WIDEST: usize = 48;
    let items = Vec::from_iter(items);
    if items.join(", ").len() <= WIDEST {
        return format!("{open}{}{close}", items.join(", "));
    }
    let unit = indent_unit(text);
    let lines = items.iter().map(|item| format!("\n{unit}{item},"));
    format!("{open}{}\n{close}", String::from_iter(lines))
}

/// A place for new statements, with what must stand around each.
#[derive(Clone)]
pub(crate) struct Insertion {
    pub offset: usize,
    before: String,
    after: String,
}

impl Insertion {
    /// A `statement` of several lines needs an insertion that has lines of its own.
    pub(crate) fn of(&self, statement: &str) -> Edit {
        let statement = statement.replace('\n', &[&*self.before, &self.after].concat());
        Edit::new(self.offset..self.offset, [&*self.before, &statement, &self.after].concat())
    }

    pub(crate) fn has_own_lines(&self) -> bool {
        self.before.contains('\n') || self.after.contains('\n')
    }

    /// On new lines above `statement`. None unless that starts its line.
    pub(crate) fn above(statement: Node, text: &str) -> Option<Self> {
        let after = [line_ending(text), indent(statement, text)?].concat();
        Some(Self { offset: statement.start_byte(), before: String::new(), after })
    }

    /// On new lines below `statement`. None unless that has its lines to itself, but for a comment.
    pub(crate) fn below(statement: Node, text: &str) -> Option<Self> {
        let end = text[..statement.end_byte()].trim_end().len();
        let rest = text[end..].split(['\r', '\n']).next().unwrap_or_default();
        let code = rest.trim_start_matches([' ', '\t', ';']);
        let before = [line_ending(text), indent(statement, text)?].concat();
        (code.is_empty() || code.starts_with('#') || code.starts_with("//")).then(|| Self {
            offset: end + rest.len(),
            before,
            after: String::new(),
        })
    }

    /// On new lines after `link`, which is a call in the chain `whole`. They line up with the chain's
    /// links that start a line, or else are `deeper` than its first line.
    pub(crate) fn in_chain(link: Node, whole: Node, deeper: &str, text: &str) -> Self {
        let start = text[..whole.start_byte()].rfind('\n').map_or(0, |end| end + 1);
        let lines = || text[start..whole.end_byte()].lines();
        let margin = |line: &str| line[..line.len() - line.trim_start().len()].to_owned();
        let of_links = lines().filter(|line| line.trim_start().starts_with('.')).map(margin);
        let margin = of_links
            .min_by_key(String::len)
            .unwrap_or_else(|| margin(lines().next().unwrap_or_default()) + deeper);
        Self {
            offset: link.end_byte(),
            before: line_ending(text).to_owned() + &margin,
            after: String::new(),
        }
    }

    /// On the same line as `statement`, after it.
    pub(crate) fn beside(statement: Node, text: &str) -> Self {
        let offset = statement.end_byte();
        let (before, after) = if text[..offset].ends_with(';') { (" ", "") } else { ("; ", "") };
        Self { offset, before: before.to_owned(), after: after.to_owned() }
    }
}

fn indent<'a>(statement: Node, text: &'a str) -> Option<&'a str> {
    let before = text[..statement.start_byte()].rsplit('\n').next()?;
    before.chars().all(|letter| matches!(letter, ' ' | '\t')).then_some(before)
}

impl Collector {
    /// A collector for a loop over `element`. Its name is in neither the `function` nor the `others`.
    pub(crate) fn of_loop(
        (statement, element): (Node, &str),
        (function, text): (Node, &str),
        others: &[Self],
    ) -> Option<Self> {
        let body =
            statement.child_by_field_name("body").filter(|it| it.kind().ends_with("block"))?;
        let is_variable = |node: &Node| {
            node.kind().contains("identifier") && !text[..node.start_byte()].ends_with('.')
        };
        let names = descendants(function, |_| true).into_iter().filter(is_variable);
        let names: Vec<_> = names.map(|name| &text[name.byte_range()]).collect();
        let is_free = |name: &String| {
            !names.contains(&name.as_str()) && others.iter().all(|other| other.name != *name)
        };
        let plural = (element.len() > 2).then(|| plural(element));
        let numbered = (2..).map(|number| format!("items{number}"));
        Some(Self {
            name: plural.into_iter().chain(["items".to_owned()]).chain(numbered).find(is_free)?,
            element: element.to_owned(),
            before_loop: Insertion::above(statement, text)?,
            in_loop: Insertion::above(*children(body).first()?, text)?,
        })
    }
}

fn plural(noun: &str) -> String {
    match noun.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{stem}ies"),
        _ if ["s", "x", "ch", "sh"].iter().any(|end| noun.ends_with(end)) => format!("{noun}es"),
        _ => format!("{noun}s"),
    }
}
