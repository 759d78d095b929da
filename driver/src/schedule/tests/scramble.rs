//! The pools that show which tests depend on a recording.

use super::*;

fn scrambled(body: &str) -> [Vec<String>; 2] {
    let census = of_files(&[("a.json", body)], scope(Strategy::Fields));
    let all: Vec<_> = census.mutants().collect();
    SCRAMBLES.map(|scramble| {
        let pool = scramble.of(&census, &all).into_iter().map(|it| Seen::of(&census, it));
        pool.map(|it| format!("{} {}", it.path, it.code)).collect()
    })
}

#[test]
fn one_scramble_retypes_every_leaf_and_the_other_removes_the_top() {
    let body = r#"{"a": {"b": 1}, "c": []}"#;
    assert_eq!(scrambled(body), [["/a/b PTC", "/c PTC"], ["/a OTPR", "/c OPR"]]);
}

#[test]
fn an_element_that_cannot_be_removed_is_destroyed_and_not_added_to() {
    assert_eq!(scrambled("[[1]]")[1], ["/0 EAS"]);
}
