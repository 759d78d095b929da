//! The `drift` set.

use super::*;

const JSON: &str = "Content-Type: application/json";

#[test]
fn a_short_word_in_one_case_becomes_an_unknown_one_in_the_same_style() {
    assert_all_match(&of_string("UEV", "in_review"), "new_[a-z]+");
    assert_all_match(&of_string("UEV", "IN-REVIEW"), "NEW-[A-Z]+");
    assert_all_match(&of_string("UEV", &"a".repeat(32)), "new_[a-z]+");
    for other in ["", "Open", "in review", "_open", "v2", &"a".repeat(33), &"a".repeat(80)] {
        assert_exactly(of_string("UEV", other), &[]);
    }
}

#[test]
fn only_a_name_is_restyled_and_never_into_its_neighbour() {
    assert_exactly(of_body("KCS", r#"{"user-id": 1}"#), &[r#"{"user_id":1}"#]);
    assert_exactly(of_body("KCS", r#"{"_links": 1, "a.b": 2, "2fa_on": 3}"#), &[]);
    assert_exactly(of_body("KCS", r#"{"user_id": 1, "userId": 2}"#), &[]);
}

#[test]
fn a_big_integer_fits_64_signed_bits_and_no_double() {
    let outcomes = of_body("BIG", "[7]");
    let is_rounded = |new: i64| new as f64 as i64 != new;
    assert!(
        outcomes.len() > 1 && outcomes.iter().all(|number| is_rounded(number.parse().unwrap()))
    );
    assert_exactly(of_body("BIG", r#"[7.5, "7"]"#), &[]);
}

#[test]
fn a_date_keeps_its_moment_in_another_format() {
    for (old, new) in [
        ("2020-01-02T03:04:05+01:00", "Thu, 02 Jan 2020 02:04:05 GMT"),
        ("Thu, 02 Jan 2020 03:04:05 GMT", "2020-01-02T03:04:05Z"),
        ("2020-01-02T03:04", "01/02/2020 03:04"),
        ("2020-01-02", "01/02/2020"),
        ("02 Jan 2020", "2020-01-02"),
        ("31.01.2020 03:04", "2020-01-31 03:04"),
        ("20200102T030405Z", "2020-01-02T03:04:05Z"),
        ("20200102T030405", "2020-01-02T03:04:05"),
    ] {
        assert_exactly(of_string("DFC", old), &[new]);
    }
    for other in ["2020-13-02", "2020-1-2 at 10", "20200102", "soon"] {
        assert_exactly(of_string("DFC", other), &[]);
    }
}

#[test]
fn only_the_whole_body_of_a_success_becomes_an_error() {
    assert_all_match(&of_response("ERB", 299, JSON, "{}"), r#"\{"error":\{.+\}\}"#);
    assert_exactly(of_response("ERB", 300, JSON, "{}"), &[]);
    assert_exactly(of_response("ERB", 200, JSON, r#"{"error": {}}"#), &[]);
    assert_exactly(of_response("ERB", 200, JSON, "7"), &[]);
    assert_exactly(of_response("ERB", 200, "Content-Type: application/x-ndjson", "{}\n{}\n"), &[]);
}

#[test]
fn a_response_that_is_throttled_already_has_no_such_mutant() {
    assert_exactly(of_response("R429", 429, JSON, "{}"), &[]);
}
