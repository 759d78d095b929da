//! Finds the points of Python tests: the end of each, and the places before a variable is set again. The tests
//! of an API also have one at the end of each branch, since their cases often differ in the status.

use tree_sitter::Node;

use crate::language::interface::syntax::{self, Insertion, children, descendants, field_text};
use crate::language::interface::{Collector, Origin, Point, TestSource, Variable};

pub(super) fn points(source: TestSource) -> (Vec<Point>, Vec<Collector>) {
    let text = source.text;
    let tree = syntax::parse(text, tree_sitter_python::LANGUAGE);
    let is_function = |node: Node| node.kind() == "function_definition";
    let (mut points, mut collectors) = (Vec::new(), Vec::new());
    for node in descendants(tree.root_node(), |node| !is_function(node)) {
        if is_function(node)
            && field_text(node, "name", text).starts_with("test")
            && !node.has_error()
        {
            points.extend(points_of(node, source, &mut collectors));
        }
    }
    (points, collectors)
}

fn points_of(function: Node, source: TestSource, collectors: &mut Vec<Collector>) -> Vec<Point> {
    let TestSource { text, is_of_api, .. } = source;
    let is_async = text[function.byte_range()].starts_with("async");
    let first_collector = collectors.len();
    let (mut variables, mut loaded) = (Vec::new(), Vec::new());
    let parameters = function.child_by_field_name("parameters").map_or(Vec::new(), children);
    for parameter in parameters {
        let name = text[parameter.byte_range()].split([':', '=']).next().unwrap_or_default().trim();
        variables.push((name.to_owned(), Origin::Given));
    }

    let mut points = Vec::new();
    let mut add_point = |insertion: Option<Insertion>, variables: &[(String, Origin)]| {
        let variables = variables.iter().cloned().map(|(name, origin)| Variable { name, origin });
        let (variables, function) = (variables.collect(), function.byte_range());
        points.extend(
            insertion
                .map(|insertion| Point { is_async, ..Point::new(insertion, variables, function) }),
        );
    };
    for statement in statements(function) {
        let assigned = assignments(statement, text);
        let is_own = |name: &str| {
            [Origin::Own, Origin::Parsed]
                .iter()
                .any(|it| variables.contains(&(name.to_owned(), *it)))
        };
        if assigned.iter().any(|(name, _)| is_own(name)) {
            let previous = statement.parent().map_or(Vec::new(), children);
            let previous = previous.into_iter().take_while(|node| *node != statement).last();
            let below = previous.and_then(|previous| Insertion::below(previous, text));
            add_point(below.or_else(|| Insertion::above(statement, text)), &variables);
        }
        for (name, value) in assigned {
            variables.retain(|(known, _)| known != name);
            if syntax::is_loaded(value, &loaded) {
                loaded.push(name);
                variables.extend(is_of_api.then(|| (name.to_owned(), Origin::Parsed)));
            } else {
                variables.push((name.to_owned(), Origin::Own));
            }
        }
        for branch in branches(statement).into_iter().filter(|_| is_of_api) {
            add_point(end_of(&children(branch), text), &variables);
        }
        let element = statement.child_by_field_name("left").filter(|it| it.kind() == "identifier");
        if let Some(element) = element.filter(|_| statement.kind() == "for_statement")
            && !syntax::is_loaded(field_text(statement, "right", text), &loaded)
        {
            let element = &text[element.byte_range()];
            variables.retain(|(known, _)| known != element);
            let texts = (function, text);
            if let Some(collector) =
                Collector::of_loop((statement, element), texts, &collectors[first_collector..])
            {
                variables.push((collector.name.clone(), Origin::Collected(collectors.len())));
                collectors.push(collector);
            }
        }
    }
    add_point(end_of(&body(function), text), &variables);
    points
}

fn body(node: Node<'_>) -> Vec<Node<'_>> {
    node.child_by_field_name("body").map_or(Vec::new(), children)
}

/// The statements of a function in order, with those of each `with` block after their `with`.
fn statements(node: Node<'_>) -> Vec<Node<'_>> {
    let mut all = Vec::new();
    for statement in body(node) {
        all.push(statement);
        if statement.kind() == "with_statement" {
            all.extend(statements(statement));
        }
    }
    all
}

/// The blocks of an `if` statement, and of those inside it. The inner ones come first.
fn branches(statement: Node<'_>) -> Vec<Node<'_>> {
    let is_of_if =
        |node: Node| ["if_statement", "elif_clause", "else_clause"].contains(&node.kind());
    let inner = descendants(statement, |node| is_of_if(node) || node.kind() == "block").into_iter();
    inner.rev().filter(|node| is_of_if(statement) && node.kind() == "block").collect()
}

/// The variables that a statement sets, outside loops and `with` blocks, each with its expression.
fn assignments<'a>(statement: Node, text: &'a str) -> Vec<(&'a str, &'a str)> {
    let is_entered = |node: Node| {
        let has_own_turn = node.parent() == Some(statement) && statement.kind() == "with_statement";
        let repeats =
            ["for_statement", "while_statement", "function_definition", "class_definition"];
        !(repeats.contains(&node.kind()) || (has_own_turn && node.kind() == "block"))
    };
    let mut found = Vec::new();
    for node in descendants(statement, is_entered).into_iter().filter(|_| is_entered(statement)) {
        let (target, value) = match node.kind() {
            "assignment" => (node.child_by_field_name("left"), node.child_by_field_name("right")),
            "as_pattern" => (node.child_by_field_name("alias"), node.named_child(0)),
            _ => continue,
        };
        let is_pattern = |node: Node| !matches!(node.kind(), "attribute" | "subscript");
        let (Some(target), Some(value)) = (target.filter(|it| is_pattern(*it)), value) else {
            continue;
        };
        let names =
            descendants(target, is_pattern).into_iter().filter(|it| it.kind() == "identifier");
        found.extend(names.map(|name| (&text[name.byte_range()], &text[value.byte_range()])));
    }
    found
}

/// New assertions follow the test's last ones, also if those are in a `with` block.
fn end_of(statements: &[Node], text: &str) -> Option<Insertion> {
    let last = *statements.last()?;
    let header = text[last.byte_range()].lines().next().unwrap_or_default();
    let goes_on_to_assert = || {
        let mut inner =
            descendants(last, |_| true).into_iter().filter(|it| it.kind().ends_with("_statement"));
        !header.to_lowercase().contains("raises") && inner.any(|it| syntax::is_assertion(it, text))
    };
    match last.kind() {
        "with_statement" if goes_on_to_assert() => {
            end_of(&body(last), text).or_else(|| Insertion::below(last, text))
        }
        "return_statement" => Insertion::above(last, text),
        _ => Insertion::below(last, text),
    }
}
