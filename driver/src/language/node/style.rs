//! Writes an assertion in JavaScript or TypeScript, as the file around it would.

use itertools::Itertools;
use regex::Regex;
use tree_sitter::Tree;

use super::chains::RESPONSE;
use crate::language::interface::syntax::{
    Insertion, children, descendants, indent_unit, listed, usual_quote,
};
use crate::language::interface::*;
use crate::recording::Edit;

/// For each library, a pattern that shows that a file uses it, and its statement of equality. In the
/// statement, `$1` is the pattern's first group. The first that fits is taken.
const LIBRARIES: [(&str, &str); 7] = [
    (r"\)\s*\.to\.\w", "expect(ACTUAL).to.equal(EXPECTED)"),
    (r"(?m)(?:^|[^.\w])expect(?:\(|\b.*\bfrom\b)", "expect(ACTUAL).toBe(EXPECTED)"),
    (r"\.should\.\w", "ACTUAL.should.equal(EXPECTED)"),
    (r"\b(\w+\.assert)\.\w", "$1.strictEqual(ACTUAL, EXPECTED)"),
    (r"(?s)assert/strict.*\bassert\.equal\(", "assert.equal(ACTUAL, EXPECTED)"),
    (r"(?m)^\s*(strictEqual)\(", "$1(ACTUAL, EXPECTED)"),
    (
        r"\bassert\b[^/\n]*(\bfrom\b|\brequire\()|\bassert[.(]",
        "assert.strictEqual(ACTUAL, EXPECTED)",
    ),
];

/// What stands for each library's equality where lists and objects are compared.
const DEEP_EQUALITIES: [(&str, &str); 5] = [
    (".to.equal(", ".to.deep.equal("),
    (".toBe(", ".toEqual("),
    (".should.equal(", ".should.eql("),
    (".strictEqual(", ".deepStrictEqual("),
    ("assert.equal(", "assert.deepEqual("),
];

/// How much an expression asks of TypeScript's types.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Typing {
    Plain,
    /// Any step may be on `undefined`.
    Optional,
    /// The variable is cast to `any`.
    Untyped,
}

pub(super) struct JavaScriptStyle {
    /// The statement of equality, with `ACTUAL` before `EXPECTED`.
    template: String,
    quote: char,
    has_semicolons: bool,
    /// None in JavaScript.
    typing: Option<Typing>,
    import: Option<Edit>,
}

impl JavaScriptStyle {
    pub(super) fn of(source: TestSource, tree: &Tree) -> Self {
        let TestSource { path, text, runner, .. } = source;
        let template = LIBRARIES.iter().find_map(|(pattern, template)| {
            let found = Regex::new(pattern).expect("it is sound").captures(text)?;
            Some(template.replace("$1", found.get(1).map_or("", |group| group.as_str())))
        });
        let nodes = descendants(tree.root_node(), |_| true).into_iter();
        let statements = nodes.filter(|node| node.kind() == "expression_statement");
        let (with, without): (Vec<_>, Vec<_>) =
            statements.partition(|statement| text[statement.byte_range()].ends_with(';'));
        let is_typescript = path.trim_end_matches('x').ends_with("ts");
        let mut style = Self {
            template: template.clone().unwrap_or_default(),
            quote: usual_quote(text),
            has_semicolons: with.len() >= without.len(),
            typing: is_typescript.then_some(Typing::Plain),
            import: None,
        };
        if template.is_none() {
            style.adopt_library(runner, is_typescript || path.ends_with(".mjs"), text, tree);
        }
        style
    }

    /// Takes the runner's own library, and imports it unless it is global.
    fn adopt_library(&mut self, runner: &str, is_module: bool, text: &str, tree: &Tree) {
        let top = children(tree.root_node());
        let last_import = top.iter().rfind(|statement| statement.kind() == "import_statement");
        let (template, import) = match runner {
            "Jest" => (LIBRARIES[1].1, None),
            "Vitest" => (
                LIBRARIES[1].1,
                Some(format!("import {{ expect }} from {}", self.string("vitest"))),
            ),
            _ if is_module || last_import.is_some() => {
                (LIBRARIES[6].1, Some(format!("import assert from {}", self.string("node:assert"))))
            }
            _ => (
                LIBRARIES[6].1,
                Some(format!("const assert = require({})", self.string("node:assert"))),
            ),
        };
        let is_preamble = |start: &str| start.starts_with(['"', '\'', '#']);
        let first = top.iter().find(|statement| !is_preamble(&text[statement.byte_range()]));
        let insertion = last_import.and_then(|last| Insertion::below(*last, text));
        let insertion = insertion.or_else(|| Insertion::above(*first?, text));
        self.template = template.to_owned();
        self.import =
            import.zip(insertion).map(|(import, insertion)| insertion.of(&self.ended(import)));
    }

    fn ended(&self, statement: String) -> String {
        if self.has_semicolons { statement + ";" } else { statement }
    }

    fn string(&self, text: &str) -> String {
        literal::string(text, self.quote, Escapes::Braced)
    }

    fn literal(&self, value: &Scalar) -> String {
        match value {
            Scalar::Null => "null".to_owned(),
            Scalar::Bool(flag) => flag.to_string(),
            Scalar::Number(number) => number.clone(),
            Scalar::String(text) => self.string(text),
        }
    }

    fn expression(&self, steps: &[Step]) -> String {
        let is_optional = self.typing == Some(Typing::Optional);
        let (dot, bracket) = if is_optional { ("?.", "?.[") } else { (".", "[") };
        steps.iter().fold(String::new(), |so_far, step| match step {
            Step::Variable(name) if self.typing == Some(Typing::Untyped) => {
                format!("({name} as any)")
            }
            Step::Variable(name) => name.clone(),
            Step::Attribute(name) | Step::Getter(name, _) | Step::Key(name)
                if is_identifier(name) =>
            {
                format!("{so_far}{dot}{name}")
            }
            Step::Attribute(name) | Step::Getter(name, _) | Step::Key(name) => {
                format!("{so_far}{bracket}{}]", self.string(name))
            }
            Step::Index(index) | Step::Element(index) => format!("{so_far}{bracket}{index}]"),
            Step::Entry(key) => format!("{so_far}{dot}get({})", self.string(key)),
            Step::Call(name) => format!("{so_far}{dot}{name}()"),
            Step::Awaited(name) => format!("(await {so_far}{dot}{name}())"),
            Step::Pointee | Step::Cast(_) | Step::Conversion(_) => so_far,
            Step::Length => format!("{so_far}{dot}length"),
            Step::Text => format!("String({so_far})"),
        })
    }

    /// None if the file imports only the function for plain values.
    fn deep_template(&self) -> Option<String> {
        let (plain, deep) =
            DEEP_EQUALITIES.iter().find(|(plain, _)| self.template.contains(plain))?;
        Some(self.template.replace(plain, deep))
    }
}

impl Style for JavaScriptStyle {
    fn loosen_types(&mut self) -> bool {
        self.typing = match self.typing {
            Some(Typing::Plain) => Some(Typing::Optional),
            Some(Typing::Optional) => Some(Typing::Untyped),
            Some(Typing::Untyped) | None => return false,
        };
        true
    }

    fn imports(&self, assertions: &[Assertion], file: &TestFile) -> Vec<Edit> {
        let needs_library = assertions.iter().any(|one| status_link(one, file).is_none());
        self.import.iter().filter(|_| needs_library).cloned().collect()
    }

    fn compares_collections(&self, point: &Point) -> bool {
        point.insertion.has_own_lines() && self.deep_template().is_some()
    }

    fn awaiting(&self, name: &str, variable: &str, method: &str) -> String {
        self.ended(format!("const {name} = await {variable}.{method}()"))
    }

    /// The call is text for `eval`, so that no type checker or module system has a say in it.
    fn watcher_call(&self, folder: &str, at: PointNo, file: &TestFile) -> String {
        let string = |text: &str| literal::string(text, '"', Escapes::Braced);
        let (path, point) = (string(&format!("{folder}/watcher.cjs")), &file.points[at.point]);
        let (start, function) = match (file.is_of_api, point.is_async) {
            (false, _) => ("", "watch"),
            (true, false) => ("", "watchResponses"),
            (true, true) => ("await ", "awaitResponses"),
        };
        let code = string(&format!(
            "(variables) => {{ const fs = process.getBuiltinModule('node:fs'), module = {{}}; \
             Function('module', fs.readFileSync({path}, 'utf8'))(module); \
             return module.exports.{function}(fs, {}, {}, variables); }}",
            at.file, at.point
        ));
        let getters = point.names().iter().map(|name| format!("{name}: () => {name}")).join(", ");
        let call = format!(
            "\n// @ts-ignore\n;try {{ {start}(0, eval)({code})({{ {getters} }}) }} catch {{}}\n"
        );
        if point.chain.is_some() { callback_link(&call) } else { call }
    }

    fn collecting(&self, name: &str, element: &str) -> [String; 2] {
        [format!("const {name} = []"), format!("{name}.push({element})")]
            .map(|line| self.ended(line))
    }

    fn links(&self, assertions: &[Assertion], file: &TestFile) -> String {
        let (mut links, mut block) = (Vec::new(), String::new());
        for assertion in assertions {
            match status_link(assertion, file) {
                Some(link) => links.push(link),
                None => block += &format!("\n{}", self.statement(assertion, file)),
            }
        }
        if !block.is_empty() {
            links.push(callback_link(
                &(block.replace('\n', &format!("\n{}", indent_unit(&file.text))) + "\n"),
            ));
        }
        links.join("\n")
    }

    fn statement(&self, assertion: &Assertion, file: &TestFile) -> String {
        if let Some(link) = status_link(assertion, file) {
            return link;
        }
        let actual = self.expression(&assertion.steps);
        let list = |items: Vec<String>| listed(items.into_iter(), ['[', ']'], &file.text);
        let (actual, expected) = match &assertion.expected {
            Expected::Value(value) => (actual, self.literal(value)),
            Expected::SameAs(other) => (actual, self.expression(other)),
            Expected::Present(blank) => (format!("typeof {actual}"), self.string(type_of(blank))),
            Expected::Elements(all) => {
                (actual, list(all.iter().map(|one| self.literal(one)).collect()))
            }
            Expected::Keys(keys) if keys.is_empty() => (actual, "{}".to_owned()),
            Expected::Keys(keys) => {
                let sorted = keys.iter().sorted_by_key(|key| Vec::from_iter(key.encode_utf16()));
                (
                    format!("Object.keys({actual}).sort()"),
                    list(sorted.map(|key| self.string(key)).collect()),
                )
            }
            Expected::Lacks(key) => {
                let steps = [&assertion.steps[..], &[Step::Key(key.clone())]].concat();
                (self.expression(&steps), "undefined".to_owned())
            }
        };
        let is_deep = matches!(assertion.expected, Expected::Elements(_) | Expected::Keys(_));
        let template = self.deep_template().filter(|_| is_deep).unwrap_or(self.template.clone());
        // The template is cut before anything goes into it, since recorded text may have its words.
        let (start, rest) = template.split_once("ACTUAL").unwrap_or_default();
        let (middle, end) = rest.split_once("EXPECTED").unwrap_or_default();
        let has_operator = start.is_empty() && actual.starts_with("typeof ");
        let separator = if self.has_semicolons { "" } else { ";" };
        let actual = if has_operator { format!("{separator}({actual})") } else { actual };
        self.ended([start, &actual, middle, &expected, end].concat())
    }
}

/// The link for an assertion on the status of a chain's response.
fn status_link(assertion: &Assertion, file: &TestFile) -> Option<String> {
    file.points[assertion.at.point].chain.as_ref()?;
    match (&assertion.steps[..], &assertion.expected) {
        ([_, Step::Attribute(name)], Expected::Value(Scalar::Number(status)))
            if name != Chain::BODY =>
        {
            Some(format!(".expect({status})"))
        }
        _ => None,
    }
}

fn callback_link(statements: &str) -> String {
    format!(".expect(({RESPONSE}) => {{{statements}}})")
}

fn type_of(value: &Scalar) -> &'static str {
    match value {
        Scalar::Null => "object",
        Scalar::Bool(_) => "boolean",
        Scalar::Number(_) => "number",
        Scalar::String(_) => "string",
    }
}

pub(super) fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_$".contains(letter))
}
