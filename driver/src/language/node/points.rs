//! Finds the points of JavaScript and TypeScript tests: the end of each, and of each block in it that
//! has an assertion. The tests of an API also have one in each chain, and before a variable is set again.

use regex::regex;
use tree_sitter::{Node, Tree};

use super::chains;
use crate::language::interface::syntax::{
    self, Insertion, children, descendants, field_text, outwards,
};
use crate::language::interface::{Chain, Collector, Origin, Point, TestSource, Variable};

/// TypeScript's grammar with JSX reads JavaScript too.
pub(super) fn parse(path: &str, text: &str) -> Tree {
    use tree_sitter_typescript::{LANGUAGE_TSX, LANGUAGE_TYPESCRIPT};
    syntax::parse(text, if path.ends_with("ts") { LANGUAGE_TYPESCRIPT } else { LANGUAGE_TSX })
}

pub(super) fn points(source: TestSource, tree: &Tree) -> (Vec<Point>, Vec<Collector>) {
    let TestSource { text, is_of_api, .. } = source;
    let nodes = descendants(tree.root_node(), |_| true);
    let mut finder = Finder {
        text,
        is_of_api,
        loaded: Vec::new(),
        imported: Vec::new(),
        loops: Vec::new(),
        collectors: Vec::new(),
    };
    for node in &nodes {
        finder.note_loaded(*node);
    }
    let mut points = Vec::new();
    for test in nodes.into_iter().filter(|node| is_test(*node, text) && !node.has_error()) {
        let own = descendants(test, |node| !is_test(node, text) && !is_loop(node));
        let first_collector = finder.collectors.len();
        for statement in own.iter().filter(|node| node.kind() == "for_in_statement") {
            finder.add_collector(*statement, test, first_collector);
        }
        for &node in own.iter().filter(|_| is_of_api) {
            points.extend(finder.in_chain(node, test));
            let insertion = before_reassignment(node, text);
            points.extend(insertion.map(|insertion| finder.point(node, insertion, test)));
        }
        for block in own.into_iter().filter(|node| node.kind() == "statement_block") {
            let has_assertion = children(block).iter().any(|it| syntax::is_assertion(*it, text));
            if let Some(insertion) =
                end_of(block, text).filter(|_| has_assertion || block.parent() == Some(test))
            {
                points.push(finder.point(block, insertion, test));
            }
        }
    }
    (points, finder.collectors)
}

fn is_function(node: Node) -> bool {
    matches!(node.kind(), "arrow_function" | "function_expression")
}

fn is_loop(node: Node) -> bool {
    matches!(node.kind(), "for_in_statement" | "for_statement" | "while_statement")
}

/// Whether `node` is the function that a call such as `it` is given.
fn is_test(node: Node, text: &str) -> bool {
    let call = || node.parent().filter(|parent| parent.kind() == "arguments")?.parent();
    let declares_test = regex!(r"^(\w+\.)?(it|test|specify)\b");
    is_function(node)
        && call().is_some_and(|call| declares_test.is_match(field_text(call, "function", text)))
}

fn end_of(block: Node, text: &str) -> Option<Insertion> {
    // A statement that looks like this ends its test, so nothing may follow it.
    let ends_test = regex!(r"^(return\b|throw\b|(done|resolve|callback|cb|\w+\.end)\()");
    let statements = children(block);
    match statements.iter().rfind(|statement| !ends_test.is_match(&text[statement.byte_range()])) {
        Some(last) => {
            Insertion::below(*last, text).or_else(|| Some(Insertion::beside(*last, text)))
        }
        None => Insertion::above(*statements.first()?, text),
    }
}

/// The place before `statement`, if that gives a variable the next response.
fn before_reassignment(statement: Node, text: &str) -> Option<Insertion> {
    let sets_again = statement.kind() == "expression_statement"
        && regex!(r"^\w+ *= *await\b").is_match(&text[statement.byte_range()]);
    let siblings =
        children(statement.parent().filter(|it| sets_again && it.kind() == "statement_block")?);
    Insertion::below(siblings.into_iter().take_while(|it| *it != statement).last()?, text)
}

struct Finder<'a> {
    text: &'a str,
    is_of_api: bool,
    /// The variables that are set from a file anywhere in the test file.
    loaded: Vec<&'a str>,
    /// Those of them that hold a module.
    imported: Vec<&'a str>,
    /// The id of each collector's loop.
    loops: Vec<usize>,
    collectors: Vec<Collector>,
}

impl<'a> Finder<'a> {
    fn note_loaded(&mut self, node: Node) {
        let (target, value) = match node.kind() {
            "variable_declarator" => ("name", "value"),
            "assignment_expression" => ("left", "right"),
            _ => return,
        };
        let (names, value) =
            (self.names_in(node.child_by_field_name(target)), field_text(node, value, self.text));
        if syntax::is_loaded(value, &self.loaded) {
            self.loaded.extend(&names);
        }
        if regex!(r"^(await )?(require|import)\(").is_match(value) {
            self.imported.extend(names);
        }
    }

    /// The point at `insertion`, which is in `node` or just before it.
    fn point(&self, node: Node, insertion: Insertion, test: Node) -> Point {
        let variables = self.variables(node, insertion.offset, test);
        let function = outwards(node)
            .find(|outer| is_function(*outer) || outer.kind() == "function_declaration");
        let is_async = function.is_some_and(|it| self.text[it.byte_range()].starts_with("async"));
        Point { is_async, ..Point::new(insertion, variables, test.byte_range()) }
    }

    /// The watcher is a link of the chain, and so gets the response.
    fn in_chain(&self, node: Node, test: Node) -> Option<Point> {
        let insertion = chains::insertion(node, self.text)?;
        let mut variables = self.variables(node, node.start_byte(), test);
        variables.retain(|variable| variable.name != chains::RESPONSE);
        variables.push(Variable { name: chains::RESPONSE.to_owned(), origin: Origin::Chained });
        let chain = Some(Chain { insertion: insertion.clone(), unwatched_line: None });
        Some(Point { chain, ..Point::new(insertion, variables, test.byte_range()) })
    }

    /// The names that a pattern or a list of parameters binds.
    fn names_in(&self, pattern: Option<Node>) -> Vec<&'a str> {
        let is_entered =
            |node: Node| !node.kind().ends_with("_expression") && node.kind() != "type_annotation";
        let nodes = pattern
            .filter(|it| is_entered(*it))
            .map_or(Vec::new(), |it| descendants(it, is_entered));
        let is_name = |node: &Node| {
            matches!(node.kind(), "identifier" | "shorthand_property_identifier_pattern")
        };
        nodes.into_iter().filter(is_name).map(|name| &self.text[name.byte_range()]).collect()
    }

    fn add_collector(&mut self, statement: Node, test: Node, first_of_test: usize) {
        let text = self.text;
        let element = statement.child_by_field_name("left").filter(|it| it.kind() == "identifier");
        let is_over_results = field_text(statement, "operator", text) == "of"
            && !syntax::is_loaded(field_text(statement, "right", text), &self.loaded);
        let Some(element) = element.filter(|_| is_over_results) else { return };
        let (element, others) = (&text[element.byte_range()], &self.collectors[first_of_test..]);
        if let Some(collector) = Collector::of_loop((statement, element), (test, text), others) {
            self.collectors.push(collector);
            self.loops.push(statement.id());
        }
    }

    /// The variables that are in scope at `offset` in `block`, and that may hold a result of the `test`.
    fn variables(&self, block: Node, offset: usize, test: Node) -> Vec<Variable> {
        let mut found = Vec::new();
        for scope in outwards(block) {
            let is_in_test = scope.start_byte() > test.start_byte();
            let origin = if is_in_test { Origin::Own } else { Origin::Given };
            let has_parameters = is_in_test || (self.is_of_api && is_function(scope));
            for field in ["parameter", "parameters"].into_iter().filter(|_| has_parameters) {
                found.extend(
                    self.names_in(scope.child_by_field_name(field))
                        .into_iter()
                        .map(|name| (name, origin)),
                );
            }
            for statement in children(scope).into_iter().filter(|it| it.end_byte() <= offset) {
                // A constant from outside the test was set before any response came. An API may echo it.
                let is_constant = field_text(statement, "kind", self.text) == "const";
                if let Some(position) = self.loops.iter().position(|id| *id == statement.id()) {
                    found.push((&self.collectors[position].name, Origin::Collected(position)));
                } else if matches!(statement.kind(), "lexical_declaration" | "variable_declaration")
                    && (is_in_test || !is_constant || self.is_of_api)
                {
                    let names = children(statement)
                        .into_iter()
                        .flat_map(|one| self.names_in(one.child_by_field_name("name")));
                    found.extend(names.map(|name| (name, origin)));
                }
            }
        }
        let mut variables = Vec::<Variable>::new();
        for (name, origin) in found {
            let left_out = if self.is_of_api { &self.imported } else { &self.loaded };
            if !left_out.contains(&name) && variables.iter().all(|inner| inner.name != name) {
                let origin = if self.loaded.contains(&name) { Origin::Parsed } else { origin };
                variables.push(Variable { name: name.to_owned(), origin });
            }
        }
        variables
    }
}
