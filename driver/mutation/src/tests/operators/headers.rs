//! Content-Type and Location.

use super::*;

fn of_header(code: &str, header: &str) -> BTreeSet<String> {
    of_response(code, 200, header, "")
}

#[test]
fn a_charset_is_found_after_a_quoted_parameter_and_without_a_space() {
    let header = r#"Content-Type: a/b;v="1;2";charset=utf-8;w=3"#;
    assert_exactly(of_header("CPD", header), &[r#"a/b;v="1;2";w=3"#]);
    assert_exactly(of_header("CPD", r#"Content-Type: a/b; v="1;charset=x""#), &[]);
}

#[test]
fn another_charset_is_not_another_name_for_the_recorded_one() {
    for (old, others) in [
        ("utf8mb4", "UTF-16|UTF-32|ISO-8859-1|US-ASCII"),
        ("UTF-16LE", "UTF-8|UTF-32|ISO-8859-1|US-ASCII"),
        ("latin_1", "UTF-8|UTF-16|UTF-32"),
    ] {
        let outcomes = of_header("CPC", &format!("Content-Type: a/b; charset={old}"));
        assert_all_match(&outcomes, &format!("a/b; charset=({others})"));
    }
}

#[test]
fn a_content_type_without_a_media_type_has_no_mutants() {
    for code in ["CTC", "CTD", "CPC", "CPD"] {
        assert_exactly(of_header(code, "Content-Type: ; charset=utf-8"), &[]);
    }
}

#[test]
fn a_location_that_is_only_a_query_stays_relative() {
    assert_all_match(&of_header("LHC", "Location: ?page=2"), r"\d+\?page=2");
}

#[test]
fn no_header_but_a_location_is_dropped() {
    assert_exactly(of_header("LHD", "Location: /a"), &["null"]);
    assert_exactly(of_header("LHD", "Content-Type: a/b"), &[]);
}
