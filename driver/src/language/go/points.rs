//! Finds the points of Go tests: the end of each, and the places before a variable is set again.

use regex::regex;
use tree_sitter::Node;

use crate::language::interface::syntax::{self, Insertion, children, descendants, field_text};
use crate::language::interface::{Origin, Point, Variable};

/// A test is any function that is given a `*testing.T`, so subtests and helpers have points too.
pub(super) fn points(text: &str) -> Vec<Point> {
    let tree = syntax::parse(text, tree_sitter_go::LANGUAGE);
    let is_test = |node: &Node| {
        matches!(node.kind(), "function_declaration" | "func_literal")
            && !node.has_error()
            && node.child_by_field_name("result").is_none()
            && handle(field_text(*node, "parameters", text)).is_some()
    };
    let functions = descendants(tree.root_node(), |_| true).into_iter().filter(is_test);
    functions.flat_map(|function| points_of(function, text)).collect()
}

/// The name of the `*testing.T` in the first line of a `function`.
pub(super) fn handle(function: &str) -> Option<&str> {
    let parameter = regex!(r"^[^\n{]*?\b([A-Za-z]\w*) \*testing\.T\b");
    Some(parameter.captures(function)?.extract::<1>().1[0])
}

fn points_of(function: Node, text: &str) -> Vec<Point> {
    let body = function.child_by_field_name("body").map_or(Vec::new(), children);
    let statements = Vec::from_iter(body.into_iter().flat_map(children));
    let (mut points, mut variables, mut loaded) = (Vec::new(), Vec::<&str>::new(), Vec::new());
    let mut add_point = |insertion: Option<Insertion>, names: &[&str]| {
        let variable = |name: &&str| Variable { name: (*name).to_owned(), origin: Origin::Own };
        let (variables, function) = (names.iter().map(variable).collect(), function.byte_range());
        let insertion = insertion.filter(|_| !names.is_empty());
        points.extend(insertion.map(|insertion| Point::new(insertion, variables, function)));
    };
    for (position, statement) in statements.iter().enumerate() {
        let (names, value) = assigned(*statement, text);
        // An error is set again all the time, and is no reason for a point.
        if names.iter().any(|name| variables.contains(name) && *name != "err") {
            add_point(Insertion::below(statements[position - 1], text), &variables);
        }
        for name in names {
            variables.retain(|known| *known != name);
            match syntax::is_loaded(value, &loaded) {
                true => loaded.push(name),
                false => variables.push(name),
            }
        }
    }
    let end = statements.last().and_then(|last| match last.kind() {
        "return_statement" => Insertion::above(*last, text),
        _ => Insertion::below(*last, text),
    });
    add_point(end, &variables);
    points
}

/// The variables that a statement declares or sets, and the text of their value.
fn assigned<'a>(statement: Node, text: &'a str) -> (Vec<&'a str>, &'a str) {
    let (targets, value) = match statement.kind() {
        "short_var_declaration" | "assignment_statement" => (
            statement.child_by_field_name("left").map_or(Vec::new(), children),
            field_text(statement, "right", text),
        ),
        "var_declaration" => {
            let specs = descendants(statement, |node| node.kind() == "var_spec_list");
            let specs = specs.into_iter().filter(|node| node.kind() == "var_spec");
            let names = |spec: Node<'_>| {
                Vec::from_iter(
                    spec.children_by_field_name("name", &mut spec.walk()).map(|it| it.byte_range()),
                )
            };
            let names = specs.flat_map(names).map(|range| &text[range]);
            return (names.filter(|name| *name != "_").collect(), "");
        }
        _ => (Vec::new(), ""),
    };
    let names = targets.into_iter().filter(|target| target.kind() == "identifier");
    (names.map(|name| &text[name.byte_range()]).filter(|name| *name != "_").collect(), value)
}
