//! Finds the points of Java tests: the end of each, and the places before a variable is set again. A helper
//! that makes assertions has points too, and the test of an API has one for each chain.

use std::fs;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::regex;
use rustc_hash::FxHashMap;
use tree_sitter::Node;

use super::chains::{self, Form};
use super::classes::parse_java;
use super::style::{JavaStyle, Scope, is_assertion};
use crate::language::client_files;
use crate::language::interface::syntax::{self, Insertion, children, descendants, field_text};
use crate::language::interface::{Chain, Origin, Parsed, Point, TestSource, Variable};

/// A variable in scope.
#[derive(Clone)]
struct Declared {
    name: String,
    /// The type as the source spells it.
    kind: String,
    /// None until it is certain to have a value that the test didn't load from a file.
    origin: Option<Origin>,
}

struct Finder<'a> {
    text: &'a str,
    is_of_api: bool,
    method: Node<'a>,
    points: &'a mut Vec<(Point, Scope)>,
}

/// A file in another language of the JVM has no points.
pub(super) fn parse(TestSource { path, text, is_of_api, .. }: TestSource) -> Parsed {
    let tree = parse_java(path, text);
    let mut points = Vec::new();
    for method in descendants(tree.root_node(), |node| node.kind() != "method_declaration") {
        if method.kind() == "method_declaration" && !method.has_error() {
            Finder { text, is_of_api, method, points: &mut points }.search_method();
        }
    }
    let (points, scopes) = points.into_iter().unzip();
    ((points, Vec::new()), Box::new(JavaStyle::new(text, scopes)))
}

impl<'a> Finder<'a> {
    fn text_of(&self, node: Node) -> &'a str {
        &self.text[node.byte_range()]
    }

    fn search_method(&mut self) {
        let Some(body) = self.method.child_by_field_name("body") else { return };
        let head = &self.text[self.method.start_byte()..body.start_byte()];
        let is_test = regex!(r"@(\w+\.)*\w*Test\b|\bvoid test").is_match(head);
        let is_for_others = regex!(r"@(Before|After|Override)|\bexpected\w* *=").is_match(head);
        if is_for_others || !(is_test || self.text_of(body).lines().any(is_assertion)) {
            return;
        }
        let parameters = self.method.child_by_field_name("parameters").map_or(Vec::new(), children);
        let declared = |parameter: Node| Declared {
            name: field_text(parameter, "name", self.text).to_owned(),
            kind: field_text(parameter, "type", self.text).to_owned(),
            origin: (parameter.kind() == "formal_parameter").then_some(Origin::Given),
        };
        self.search_block(body, parameters.into_iter().map(declared).collect(), 0);
    }

    /// The first `outer` of the variables have their point in the block around this one.
    fn search_block(&mut self, block: Node<'a>, mut variables: Vec<Declared>, outer: usize) {
        let statements = children(block);
        for (position, &statement) in statements.iter().enumerate() {
            if let Some(chain) = chains::find(statement, self.text).filter(|_| self.is_of_api) {
                self.add_with(Insertion::above(statement, self.text), &variables, Some(chain));
            }
            if let Some((name, value)) = self.assignment(statement)
                && let Some(known) = variables.iter().position(|it| it.name == name)
            {
                if variables[known].origin.is_some() && position > 0 {
                    self.add(Insertion::below(statements[position - 1], self.text), &variables);
                }
                variables[known].origin = origin_of(value, &variables);
            }
            self.declare(statement, &mut variables);
            // What a `try` block declares can be checked only in there, unless that is meant to throw.
            if let Some(body) = statement.child_by_field_name("body")
                && statement.kind().starts_with("try")
                && !regex!(r"\bfail\w*\(").is_match(self.text_of(body))
            {
                let mut inner = variables.clone();
                let resources =
                    statement.child_by_field_name("resources").map_or(Vec::new(), children);
                resources.into_iter().for_each(|resource| self.declare(resource, &mut inner));
                self.search_block(body, inner, variables.len());
            }
        }
        if let Some(&last) = statements.last().filter(|_| variables.len() > outer) {
            if !self.may_not_end(last) {
                self.add(Insertion::below(last, self.text), &variables);
            } else if last.kind() != "local_variable_declaration" {
                self.add(Insertion::above(last, self.text), &variables);
            }
        }
    }

    /// The compiler refuses a statement that can't be reached.
    fn may_not_end(&self, statement: Node) -> bool {
        let is_own = |node: Node| !["lambda_expression", "class_body"].contains(&node.kind());
        let leaves = |node: &Node| {
            regex!("^(return|throw|break|continue)_statement").is_match(node.kind())
                || regex!(r"^(do\b|while *\(true\)|for *\([^;]*; *;)").is_match(self.text_of(*node))
        };
        descendants(statement, is_own).iter().any(leaves)
    }

    fn assignment(&self, statement: Node) -> Option<(&'a str, &'a str)> {
        let inner = statement.named_child(0).filter(|it| it.kind() == "assignment_expression")?;
        Some((field_text(inner, "left", self.text), field_text(inner, "right", self.text)))
    }

    fn declare(&self, statement: Node, variables: &mut Vec<Declared>) {
        let declarators = match statement.kind() {
            "local_variable_declaration" => children(statement),
            "resource" => vec![statement],
            _ => return,
        };
        for declarator in declarators
            .into_iter()
            .filter(|it| it.kind().contains("declarator") || *it == statement)
        {
            let value = declarator.child_by_field_name("value");
            let kind = match field_text(statement, "type", self.text) {
                "var" => value.and_then(|value| self.type_of(value)),
                stated => Some(stated.to_owned() + field_text(declarator, "dimensions", self.text)),
            };
            let origin = value.and_then(|value| origin_of(self.text_of(value), variables));
            let name = field_text(declarator, "name", self.text).to_owned();
            variables.extend(kind.map(|kind| Declared { name, kind, origin }));
        }
    }

    /// The type of a `var`, if its value shows that.
    fn type_of(&self, value: Node) -> Option<String> {
        match value.kind() {
            "method_invocation" => RESULT_TYPES.get(field_text(value, "name", self.text))?.clone(),
            _ => value.child_by_field_name("type").map(|kind| self.text_of(kind).to_owned()),
        }
    }

    fn add(&mut self, insertion: Option<Insertion>, variables: &[Declared]) {
        self.add_with(insertion, variables, None);
    }

    /// The watcher of a `chain` stands before it, and sees what the test is about to send.
    fn add_with(
        &mut self,
        insertion: Option<Insertion>,
        declared: &[Declared],
        chain: Option<(Form, Chain)>,
    ) {
        let usable = declared.iter().filter(|it| it.origin.is_some());
        let variable = |it: &Declared| Some(Variable { name: it.name.clone(), origin: it.origin? });
        let (form, chain) = chain.unzip();
        let response = form
            .as_ref()
            .map(|_| Variable { name: chains::RESPONSE.into(), origin: Origin::Chained });
        let variables = Vec::from_iter(usable.clone().filter_map(variable).chain(response));
        if let Some(insertion) = insertion.filter(|_| !variables.is_empty()) {
            let point =
                Point { chain, ..Point::new(insertion, variables, self.method.byte_range()) };
            let types = usable.map(|it| (it.name.clone(), it.kind.clone())).collect();
            self.points.push((point, Scope { types, form }));
        }
    }
}

fn origin_of(value: &str, variables: &[Declared]) -> Option<Origin> {
    let loaded = variables.iter().filter(|it| it.origin.is_none()).map(|it| it.name.as_str());
    (!syntax::is_loaded(value, &Vec::from_iter(loaded))).then_some(Origin::Own)
}

/// For the name of each of the client's methods, what it returns, if all of that name agree.
static RESULT_TYPES: LazyLock<FxHashMap<String, Option<String>>> = LazyLock::new(|| {
    let mut found = Vec::new();
    for path in client_files(&super::LANGUAGE).filter(|path| path.ends_with(".java")) {
        let text = fs::read_to_string(path).unwrap_or_default();
        let tree = parse_java(path, &text);
        let nodes = descendants(tree.root_node(), |node| node.kind() != "block").into_iter();
        let methods = nodes.filter(|node| node.kind() == "method_declaration");
        found.extend(
            methods.map(|it| ["name", "type"].map(|field| field_text(it, field, &text).to_owned())),
        );
    }
    let by_name = found.into_iter().map(|[name, kind]| (name, kind)).into_group_map();
    by_name
        .into_iter()
        .map(|(name, kinds)| (name, kinds.into_iter().all_equal_value().ok()))
        .collect()
});

#[cfg(test)]
mod tests {
    use super::{TestSource, parse};

    #[test]
    fn a_point_has_only_variables_with_a_value_and_can_be_reached() {
        let text = "class ShopTest {
            @Test void gets() {
                Item item = shop.item(), later;
                item = shop.other();
                try (Page<Item> page = shop.page()) {
                    assertNotNull(page);
                }
                return;
            }
            @Test void fails() {
                try {
                    Item item = shop.item();
                    fail();
                } catch (ShopException expected) {}
            }
            void check(Item given) {
                assertNotNull(given);
            }
            Item make(int id) { return new Item(id); }
        }";
        let source = TestSource { path: "ShopTest.java", text, runner: "", is_of_api: false };
        let ((points, _), _) = parse(source);
        let found = Vec::from_iter(points.iter().map(|point| {
            let names = Vec::from_iter(point.variables.iter().map(|it| &*it.name));
            (text[..point.insertion.offset].lines().count(), names.join(" "))
        }));
        let expected = [(3, "item"), (6, "item page"), (8, "item"), (17, "given")];
        assert_eq!(found, expected.map(|(line, names)| (line, names.to_owned())));
    }
}
