//! Numbers, strings, arrays and objects, within the ranges.

use super::*;

fn floats(least: f64, most: f64) -> BTreeSet<String> {
    let ranges = Ranges { float: (least, most), ..Ranges::default() };
    outcomes_within(ranges, "NPR", "body.json", "[0.5]")
}

#[test]
fn the_plausible_operators_are_those_of_the_catalogue() {
    let rules = Rules::default();
    let plausible = rules.operators().iter().filter(|operator| rules.is_plausible(**operator));
    assert_eq!(
        plausible.map(|operator| rules.code(*operator)).collect::<Vec<_>>().join(" "),
        "R2XX R4XX R5XX CTC CTD CPC CPD LHC LHD AER AEE BPR NPR PVR"
    );
}

#[test]
fn integers_come_from_the_whole_range_but_for_the_recorded_one() {
    let ranges = Ranges { integer: (4, 7), ..Ranges::default() };
    assert_exactly(outcomes_within(ranges, "NPR", "body.json", "[5]"), &["4", "6", "7"]);
}

#[test]
fn a_float_has_two_decimals_at_most_where_its_range_has_room() {
    let outcomes = floats(-1.0, 1.0);
    assert_all_match(&outcomes, r"-?(0\.\d\d?|1\.0)");
    assert!(outcomes.len() > 32, "{outcomes:?}");
    assert_all_match(&floats(100.0, 102.0), r"10[012]\.\d\d?");
}

#[test]
fn a_float_is_not_rounded_where_that_would_leave_few_values() {
    let outcomes = floats(0.5, 0.504);
    assert_all_match(&outcomes, r"0\.50[0-3]\d*");
    assert_eq!(outcomes.len(), 64);
}

#[test]
fn a_whole_float_keeps_its_decimal_point() {
    assert_all_match(&floats(1e17, 2e17), r"\d{18}\.0");
}

#[test]
fn a_string_reaches_each_of_its_boundaries() {
    let ranges = Ranges { string_length: (2, 7), ..Ranges::default() };
    let outcomes = outcomes_within(ranges, "SRE", "body.json", r#"["Open"]"#);
    assert_eq!(outcomes.iter().map(String::len).collect::<BTreeSet<_>>(), [0, 2, 4, 7].into());
    assert!(outcomes.contains("open") && outcomes.contains("OPEN"), "{outcomes:?}");
}

#[test]
fn an_element_never_moves_past_only_its_equals_in_another_spelling() {
    assert_all_match(&of_body("AEE", "[1, 1.0, 2]"), r"\[.*2,.+\]");
}

#[test]
fn an_added_property_never_takes_the_name_of_a_recorded_one() {
    let added = of_body("OPA", "{}").into_iter();
    let taken: serde_json::Map<_, _> = added
        .flat_map(|json| serde_json::from_str::<serde_json::Map<_, _>>(&json).unwrap())
        .collect();
    // The place and the seeds are the same, so each first draw is one of these names.
    let outcomes = of_body("OPA", &Value::from(taken.clone()).to_string());
    let length = |json: &String| serde_json::from_str::<serde_json::Map<_, _>>(json).unwrap().len();
    assert_eq!(outcomes.iter().map(length).collect::<BTreeSet<_>>(), [taken.len() + 1].into());
}

#[test]
fn lengths_and_counts_take_every_value_of_their_ranges() {
    let ranges =
        Ranges { string_length: (3, 4), added: (2, 3), removed: (2, 2), ..Ranges::default() };
    let of = |code, body| outcomes_within(ranges.clone(), code, "body.json", body);
    let lengths: BTreeSet<_> = of("SPR", r#"["a"]"#).iter().map(String::len).collect();
    assert_eq!(lengths, [3, 4].into());
    assert_exactly(of("AEA", "[7]"), &["[7,7,7]", "[7,7,7,7]"]);
    assert_exactly(of("AER", "[1, 2, 3]"), &["[1]", "[2]", "[3]"]);
}
