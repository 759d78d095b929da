//! The chains of REST Assured and MockMvc: where one can be extended, and the link for an assertion.

use heck::ToUpperCamelCase;
use itertools::Itertools;
use regex::regex;
use tree_sitter::Node;

use super::imports::Imports;
use super::style::{constant, expression, is_assertion, string};
use crate::language::interface::syntax::{Insertion, descendants, field_text, indent_unit};
use crate::language::interface::*;
use crate::recording::reason;

/// The name by which a point has its chain's response. No variable can have it.
pub(super) const RESPONSE: &str = "the response";

const RESULT_MATCHERS: &str = "org.springframework.test.web.servlet.result.MockMvcResultMatchers";
/// Hamcrest has the plainest matchers in two classes.
const MATCHERS: &str = "org.hamcrest.Matchers";
const CORE_MATCHERS: &str = "org.hamcrest.CoreMatchers";
const IN_BOTH: [&str; 3] = ["equalTo", "nullValue", "notNullValue"];
const ONLY_IN_MATCHERS: [&str; 3] = ["contains", "containsInAnyOrder", "empty"];
/// MockMvc has a matcher of this name for each of these statuses in all its versions.
const NAMED_STATUSES: [u16; 9] = [200, 201, 202, 204, 400, 401, 403, 404, 409];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Library {
    RestAssured,
    MockMvc,
}

/// How the links of one chain are written.
pub(super) struct Form {
    pub library: Library,
    /// The variable with whose `then()` the chain starts, if the patch has to start it.
    pub start: Option<String>,
}

/// The chain in `statement`, if it has one, or the one that could follow it.
pub(super) fn find(statement: Node, text: &str) -> Option<(Form, Chain)> {
    let is_plain =
        matches!(statement.kind(), "expression_statement" | "local_variable_declaration");
    let is_call = |node: &Node| node.kind() == "method_invocation";
    let whole = descendants(statement, |node| !is_call(&node))
        .into_iter()
        .find(is_call)
        .filter(|_| is_plain)?;
    let inwards = std::iter::successors(Some(whole), |call| {
        call.child_by_field_name("object").filter(is_call)
    });
    let links = Vec::from_iter(inwards.map(|call| (field_text(call, "name", text), call)));
    let unwatched_line = Some(whole.end_position().row as u32 + 1);
    if let Some((start, insertion)) = after_request(statement, links[0].0, text) {
        let form = Form { library: Library::RestAssured, start: Some(start.to_owned()) };
        return Some((form, Chain { insertion, unwatched_line }));
    }
    let from = |start: &str| {
        Some(links[..=links.iter().position(|(name, _)| *name == start)?].iter().rev())
    };
    let (library, last) = if let Some(links) = from("then").filter(|_| text.contains("restassured"))
    {
        let leaves = |name: &str| matches!(name, "extract" | "log" | "root" | "rootPath");
        (Library::RestAssured, links.take_while(|(name, _)| !leaves(name)).last()?)
    } else {
        let checks = |name: &str| name == "perform" || name.starts_with("andExpect");
        let mut links = from("perform").filter(|_| text.contains("MockMvc"))?;
        (Library::MockMvc, links.rfind(|(name, _)| checks(name))?)
    };
    let insertion = Insertion::in_chain(last.1, whole, &indent_unit(text).repeat(2), text);
    Some((Form { library, start: None }, Chain { insertion, unwatched_line }))
}

/// The variable in which `statement` keeps a response of REST Assured, and the place after the assertions
/// that follow it.
fn after_request<'a>(
    statement: Node,
    last_method: &str,
    text: &'a str,
) -> Option<(&'a str, Insertion)> {
    let is_request = regex!("^(get|post|put|patch|delete|andReturn|thenReturn)$")
        .is_match(last_method)
        && text.contains("restassured.response.")
        && field_text(statement, "type", text) == "Response";
    let declarator = statement.child_by_field_name("declarator").filter(|_| is_request)?;
    let following = std::iter::successors(statement.next_named_sibling(), Node::next_named_sibling);
    let last =
        following.take_while(|it| is_assertion(&text[it.byte_range()])).last().unwrap_or(statement);
    Some((field_text(declarator, "name", text), Insertion::below(last, text)?))
}

impl Library {
    /// `steps` lead from the response to its status, or into its body.
    pub(super) fn link(self, steps: &[Step], expected: &Expected) -> String {
        if let ([Step::Attribute(name)], Expected::Value(Scalar::Number(status))) =
            (steps, expected)
            && name == Chain::STATUS
        {
            return self.status_link(status);
        }
        let mut steps = steps[1..].to_vec();
        let (matcher, arguments) = match expected {
            Expected::Value(Scalar::Null) => ("nullValue", String::new()),
            Expected::Value(value) => ("equalTo", self.literal(value)),
            Expected::SameAs(other) => ("equalTo", expression(other)),
            Expected::Present(_) => ("notNullValue", String::new()),
            Expected::Elements(all) if all.is_empty() => ("empty", String::new()),
            Expected::Elements(all) => {
                ("contains", all.iter().map(|it| self.literal(it)).join(", "))
            }
            Expected::Keys(keys) => {
                steps
                    .push(Step::Call(if self == Self::MockMvc { "keys" } else { "keySet" }.into()));
                let matcher = if keys.is_empty() { "empty" } else { "containsInAnyOrder" };
                (matcher, keys.iter().map(|key| string(key)).join(", "))
            }
            Expected::Lacks(key) => {
                steps.push(Step::Key(key.clone()));
                ("nullValue", String::new())
            }
        };
        let path = string(&self.path(&steps));
        let check = match (self, expected) {
            (Self::RestAssured, _) => return format!(".body({path}, {matcher}({arguments}))"),
            (_, Expected::Present(_)) => "exists()".to_owned(),
            (_, Expected::Lacks(_)) => "doesNotExist()".to_owned(),
            _ if matcher == "equalTo" => format!("value({arguments})"),
            _ => format!("value({matcher}({arguments}))"),
        };
        format!(".andExpect(jsonPath({path}).{check})")
    }

    fn status_link(self, status: &str) -> String {
        let named = status.parse().ok().filter(|status| NAMED_STATUSES.contains(status));
        match (self, named) {
            (Self::RestAssured, _) => format!(".statusCode({status})"),
            (_, Some(status)) => {
                format!(".andExpect(status().is{}())", reason(status).to_upper_camel_case())
            }
            (_, None) => format!(".andExpect(status().is({status}))"),
        }
    }

    /// REST Assured reads a fraction as a float, and either reads a large whole number as a long.
    fn literal(self, value: &Scalar) -> String {
        let suffix = match value {
            Scalar::Number(number) if number.parse::<i32>().is_ok() => "",
            Scalar::Number(number) if number.parse::<i64>().is_ok() => "L",
            Scalar::Number(_) if self == Self::RestAssured => "f",
            _ => "",
        };
        constant(value) + suffix
    }

    /// REST Assured runs its path as Groovy, so a key that is no plain name must not get out of its quotes.
    fn path(self, steps: &[Step]) -> String {
        let is_name = |key: &str| regex!(r"^[A-Za-z_][A-Za-z0-9_]*$").is_match(key);
        let quoted = |key: &str| literal::string(key, '\'', Escapes::Utf16);
        let step = |step: &Step| match (self, step) {
            (_, Step::Key(key)) if is_name(key) => format!(".{key}"),
            (Self::RestAssured, Step::Key(key)) => format!(".{}", quoted(key)),
            (Self::MockMvc, Step::Key(key)) => format!("[{}]", quoted(key)),
            (_, Step::Index(index)) => format!("[{index}]"),
            (_, Step::Call(name)) => format!(".{name}()"),
            (Self::RestAssured, _) => ".size()".to_owned(),
            (Self::MockMvc, _) => ".length()".to_owned(),
        };
        let path = String::from_iter(steps.iter().map(step));
        match self {
            Self::RestAssured if !path.is_empty() => path.trim_start_matches('.').to_owned(),
            _ => format!("${path}"),
        }
    }
}

/// The static methods that `links` call, and that a file with these `imports` lacks.
pub(super) fn missing_imports(links: &str, imports: &Imports) -> Vec<String> {
    let code = regex!(r#""(?:[^"\\]|\\.)*""#).replace_all(links, "");
    let classes_of = |name: &str| match name {
        "jsonPath" | "status" => &[RESULT_MATCHERS][..],
        _ if IN_BOTH.contains(&name) => &[MATCHERS, CORE_MATCHERS],
        _ if ONLY_IN_MATCHERS.contains(&name) => &[MATCHERS],
        _ => &[],
    };
    let missing = |name: &str| {
        let classes = classes_of(name);
        let is_imported = classes.iter().any(|class| imports.method(class, name) == name);
        classes.first().filter(|_| !is_imported).map(|class| format!("{class}.{name}"))
    };
    let called = regex!(r"[( ](\w+)\b").captures_iter(&code).filter_map(|found| found.get(1));
    let called = called.filter(|name| code[name.end()..].starts_with('('));
    called.filter_map(|name| missing(name.as_str())).sorted().dedup().collect()
}
