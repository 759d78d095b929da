//! Tells apart the calls that GraphQL and JSON-RPC send to one path.

use std::sync::LazyLock;

use regex::Regex;

use super::request::Request;
use super::syntax::json::{self, Syntax};
use super::syntax::{Kind, Value};

/// The GraphQL operation or JSON-RPC method, or those of a batch.
pub(super) fn operation(request: &Request, query: &str) -> Option<String> {
    let body = request.body.as_bytes();
    if let Ok(tree) = json::parse(body, Syntax::Strict) {
        let root = tree.value(body, 0);
        let mut names: Vec<_> = match root.kind() {
            Kind::Array => root.children().map(call).collect::<Option<_>>()?,
            _ => vec![call(root)?],
        };
        names.sort();
        names.dedup();
        return (!names.is_empty()).then(|| names.join("+"));
    }
    let is_graphql = |(name, value): &(String, String)| {
        name.eq_ignore_ascii_case("content-type") && value.starts_with("application/graphql")
    };
    if request.headers.iter().any(is_graphql) && !body.is_empty() {
        return graphql(&request.body);
    }
    let parameter = |name: &str| {
        let pairs = [query.as_bytes(), body].into_iter().flat_map(url::form_urlencoded::parse);
        pairs.filter(|(key, value)| key == name && !value.is_empty()).map(|(_, value)| value).next()
    };
    parameter("operationName").map(String::from).or_else(|| graphql(&parameter("query")?))
}

fn call(call: Value) -> Option<String> {
    let text = |key: &str| {
        let text = call.get(key).filter(|value| value.is(Kind::String))?.text()?;
        (!text.is_empty()).then(|| text.into_owned())
    };
    if call.has("jsonrpc") || (call.has("method") && call.has("params") && call.has("id")) {
        return text("method");
    }
    let is_graphql = call.has("query") || call.has("variables") || call.has("extensions");
    text("operationName").filter(|_| is_graphql).or_else(|| graphql(&text("query")?))
}

/// An operation's name or, if it has none, its first field.
fn graphql(document: &str) -> Option<String> {
    static OPERATION: LazyLock<Regex> = LazyLock::new(|| {
        let field = r"\{\s*(?:\w+\s*:\s*)?(\w+)\b\s*[\w({}@,]";
        let named = r"(?:query|mutation|subscription)\s+(\w+)\s*[({@]";
        let unnamed = format!(r"(?:query|mutation|subscription)\s*(?:\([^)]*\))?\s*{field}");
        Regex::new(&format!(r"(?:^|\}})\s*(?:{named}|{unnamed})|^\s*{field}"))
            .expect("the pattern is valid")
    });
    let code: Vec<_> = document.lines().filter_map(|line| line.split('#').next()).collect();
    let code = code.join("\n");
    let name = OPERATION.captures(&code)?.iter().skip(1).flatten().next()?;
    Some(name.as_str().to_owned())
}
