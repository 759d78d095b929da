//! Which part of a string PVR changes, and into what.

use super::*;

#[track_caller]
fn assert_forms(forms: &[(&str, &str)]) {
    for (old, form) in forms {
        let outcomes = of_string("PVR", old);
        assert_all_match(&outcomes, form);
        assert!(!outcomes.contains(*old), "{old} stayed");
    }
}

#[test]
fn a_date_moves_by_a_year_and_never_to_the_start_of_unix_time() {
    assert_forms(&[
        ("2024-02-09", r"2023-(0[13-9]|1[0-2])-(0[1-8]|1[0-2])"),
        ("1972-01-01", r"1971-\d\d-\d\d"),
        ("1971-01-01", r"1972-\d\d-\d\d"),
        ("0001-01-01T00:00:00Z", r"0002-\d\d-\d\dT00:00:00Z"),
    ]);
}

#[test]
fn a_url_changes_in_its_last_segment_that_has_a_word_or_else_in_its_host() {
    assert_forms(&[
        ("https://example.test/members/jo//", r"https://example\.test/members/[a-z]{2}//"),
        ("https://example.test/members/x?longest", r"https://example\.test/members/[a-z]\?longest"),
        ("https://example.test/x/", r"https://example\.test/[a-z]/"),
        ("https://my.example/", r"https://[a-z]{2}\.example/"),
        ("ws://x", "ws://[a-z]"),
        ("file:///", "[a-z]{4}:///"),
        ("somewhere at http://x.test/y", r"[a-z]{9} at http://x\.test/y"),
    ]);
}

#[test]
fn only_an_address_changes_before_its_at_sign() {
    assert_forms(&[
        ("jo@example.org", r"[a-z]{2}@example\.org"),
        ("jo@localhost", "jo@[a-z]{9}"),
        ("to jo@example.org", r"to jo@[a-z]{7}\.org"),
    ]);
}

#[test]
fn an_escape_is_left_whole() {
    assert_forms(&[("my%20things", "[a-z]{2}%20things"), (r"my\nthings", r"[a-z]{2}\\nthings")]);
}

#[test]
fn a_uuid_of_digits_alone_or_hex_of_other_lengths_keeps_its_form() {
    assert_forms(&[
        ("00000000-0000-4000-8000-000000000000", "00000000-0000-4000-8000-000000000001"),
        ("0123456789abcdef-0123456789abcdef-0a", "0123456789abcdef-[0-9a-f]{16}-0a"),
    ]);
}

#[test]
fn a_number_within_text_or_a_lone_digit_moves_by_one() {
    for (old, new) in [
        ("10:30", "10:31"),
        ("10:31", "10:32"),
        ("10:59", "10:58"),
        ("10.0.0.255", "10.0.0.254"),
        ("7", "6"),
    ] {
        assert_exactly(of_string("PVR", old), &[new]);
    }
}

#[test]
fn a_string_of_digits_takes_any_other_last_digit() {
    let outcomes = of_string("PVR", "420");
    assert_all_match(&outcomes, "42[1-9]");
    assert!(outcomes.len() > 2, "{outcomes:?}");
}

#[test]
fn hex_stays_hex_and_a_word_is_not_held_to_it() {
    assert_forms(&[
        ("c0de", "[a-f][1-9][a-f]{2}"),
        ("FFEEDD", "[A-F]{6}"),
        ("aB3z", "[a-z][A-Z][1-9][a-z]"),
    ]);
    for word in ["added", "pending", "x1"] {
        let is_past_hex = |new: &String| new.contains(|letter| letter > 'f');
        assert!(of_string("PVR", word).iter().any(is_past_hex), "{word}");
    }
}
