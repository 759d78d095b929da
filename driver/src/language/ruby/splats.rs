//! Rewrites `**hash` in the client's code, since Ruby spreads a hash without calling any of its methods.

use crate::language::interface::syntax::{children, descendants, parse};

/// Puts calls of the tracer around each hash that is spread, and around each literal that it is spread into.
pub(super) fn rewrite(_path: &str, text: &str) -> Option<String> {
    let tree = text.contains("**").then(|| parse(text, tree_sitter_ruby::LANGUAGE))?;
    let mut insertions = Vec::new();
    for splat in descendants(tree.root_node(), |_| true) {
        let is_splat = splat.kind() == "hash_splat_argument";
        let Some(hash) = children(splat).pop().filter(|_| is_splat) else { continue };
        let literal = splat.parent().filter(|parent| parent.kind() == "hash");
        for (node, method) in [(hash, "spread")].into_iter().chain(literal.zip(Some("copied"))) {
            insertions.push((
                node.start_byte(),
                node.id(),
                format!("(::Httpmut::Tracer.{method}("),
            ));
            insertions.push((node.end_byte(), node.id(), "))".to_owned()));
        }
    }
    if insertions.is_empty() || tree.root_node().has_error() {
        return None;
    }
    insertions.sort();
    insertions.dedup();
    let mut rewritten = text.to_owned();
    insertions.iter().rev().for_each(|(offset, _, code)| rewritten.insert_str(*offset, code));
    Some(rewritten)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_hash_that_is_spread_is_rewritten() {
        let rewritten = |text| super::rewrite("client.rb", text);
        assert_eq!(rewritten("def f(**options) = 2**3 # **a"), None);
        assert_eq!(rewritten("f(**a.b)").unwrap(), "f(**(::Httpmut::Tracer.spread(a.b)))");
        assert_eq!(
            rewritten("x = { **a, **b }").unwrap().replace("::Httpmut::Tracer.", ""),
            "x = (copied({ **(spread(a)), **(spread(b)) }))"
        );
    }
}
