//! The estimated chance that a mutant is killed.

use super::forecast::{Forecast, LIKELY, UNLIKELY};
use super::reads::{Read, Reads};
use crate::model::tests::*;
use crate::model::*;
use serde_json::json;

fn three_files() -> MutantIndex {
    alike(3, json!({ "a": "x", "b": "y", "inner": { "a": "x", "b": "y" } }), Strategy::Fields)
}

fn learn_as_representative(forecast: &mut Forecast, mutant: MutantNo, killed: bool) {
    forecast.plan_representative(mutant, forecast.estimate_representative(mutant));
    forecast.learn(mutant, killed);
}

#[test]
fn a_killed_representative_tells_most_about_its_key_and_parent_and_nothing_about_other_operators() {
    let index = three_files();
    let first = |path, code| at::<3>(&index, path, code)[0];
    let mut forecast = Forecast::new(&index, Reads::default());
    let before = forecast.estimate_representative(first("/b", "NPS")).chance;
    learn_as_representative(&mut forecast, first("/a", "OPR"), true);

    let chance = |path, code| forecast.estimate_representative(first(path, code)).chance;
    assert!(before < LIKELY && chance("/b", "OPR") >= LIKELY);
    assert!(chance("/inner/a", "OPR") > chance("/inner/b", "OPR"));
    assert!(chance("/b", "OPR") > chance("/inner/b", "OPR"));
    assert_eq!(chance("/b", "NPS"), before);
}

#[test]
fn a_representative_is_expected_to_end_like_those_in_fields_with_the_same_history() {
    let body = json!({ "used": 1, "ignored": 1, "also_used": 1, "also_ignored": 1 });
    let index = alike(1, body, Strategy::Fields);
    let only = |path, code| at::<1>(&index, path, code)[0];
    let mut forecast = Forecast::new(&index, Reads::default());
    for path in ["/used", "/ignored", "/also_used", "/also_ignored"] {
        learn_as_representative(&mut forecast, only(path, "OPR"), path.ends_with("used"));
    }
    learn_as_representative(&mut forecast, only("/used", "NPS"), true);
    learn_as_representative(&mut forecast, only("/ignored", "NPS"), false);

    assert!(forecast.estimate_representative(only("/also_used", "NPS")).chance >= LIKELY);
    assert!(forecast.estimate_representative(only("/also_ignored", "NPS")).chance < LIKELY);
}

#[test]
fn a_value_is_unread_once_it_could_be_both_removed_and_made_null() {
    let index = three_files();
    let first = |path, code| at::<3>(&index, path, code)[0];
    for null_is_killed in [false, true] {
        let mut forecast = Forecast::new(&index, Reads::default());
        learn_as_representative(&mut forecast, first("/inner", "OTPR"), false);
        assert!(!forecast.is_unread(first("/inner/a", "PTC")));
        learn_as_representative(&mut forecast, first("/inner", "NPS"), null_is_killed);
        assert_eq!(forecast.is_unread(first("/inner/a", "PTC")), !null_is_killed);
        assert!(!forecast.is_unread(first("/a", "PTC")));
    }
}

#[test]
fn a_sibling_is_less_likely_to_be_killed_the_more_of_its_fault_come_before_it() {
    let index = three_files();
    let [_, sibling, _] = at(&index, "/a", "PTC");
    let forecast = Forecast::new(&index, Reads::default());
    let [none, one, ten] = [0, 1, 10].map(|ahead| forecast.estimate_sibling(sibling, ahead));
    assert!(none == one && (one / ten - 10.0).abs() < 0.01, "{none} {one} {ten}");
}

#[test]
fn a_killed_sibling_makes_kills_likely_in_its_fault_and_at_its_place_only() {
    let index = three_files();
    let [representative, killed, same_fault] = at(&index, "/a", "PTC");
    let [_, same_place, elsewhere] = at(&index, "/a", "NPS");
    let mut forecast = Forecast::new(&index, Reads::default());
    learn_as_representative(&mut forecast, representative, false);
    let before = forecast.estimate_sibling(elsewhere, 0);
    forecast.learn(killed, true);

    assert!(forecast.estimate_sibling(same_fault, 0) >= LIKELY);
    assert!(forecast.estimate_sibling(same_place, 0) >= LIKELY);
    let after = forecast.estimate_sibling(elsewhere, 0);
    assert!(before < after && after < UNLIKELY, "{before} {after}");
}

#[test]
fn in_a_failed_pool_a_key_that_was_killed_elsewhere_weighs_the_most() {
    let index = three_files();
    let mut forecast = Forecast::new(&index, Reads::default());
    learn_as_representative(&mut forecast, at::<3>(&index, "/a", "OPR")[0], true);
    let weight = |path| forecast.weight_in_failed_pool(at::<3>(&index, path, "OPR")[1]);
    assert!(weight("/inner/a") > 100.0 * weight("/b"));
}

#[test]
fn a_fault_gets_more_siblings_in_a_round_only_where_each_needs_a_verdict() {
    let limit_after_a_verdict = |strategy| {
        let index = alike(2, json!({ "a": "x" }), strategy);
        let [representative, sibling] = at(&index, "/a", "PTC");
        let mut forecast = Forecast::new(&index, Reads::default());
        learn_as_representative(&mut forecast, representative, false);
        forecast.sibling_quota(sibling).limit
    };
    assert_eq!(limit_after_a_verdict(Strategy::Fields), 1);
    assert!(limit_after_a_verdict(Strategy::Exhaustive) > 1);
}

#[test]
fn a_place_is_never_read_only_where_the_client_looks_into_what_is_around_it() {
    let body = json!({ "a": "x", "b": { "c": "y" }, "whole": { "c": "y" } });
    let index = alike(2, body, Strategy::Fields);
    let first = |path| at::<2>(&index, path, "NPS")[0];
    let lookup = Lookup {
        at: CodeLine { file: "client.py".into(), line: 1, function: "".into() },
        part: crate::mutation::Part::Body,
        key: None,
        test: None,
        access: Access::Required,
        places: vec![index.mutant(first("/a")).place, index.mutant(first("/whole")).place],
        nearest: None,
    };
    let reads = Reads::new(&index, [(index.target_of(first("/a")), &lookup)].into_iter());
    let found = ["/a", "/b", "/b/c", "/whole/c"].map(|path| reads.of(&index, first(path)));
    assert_eq!(found, [Read::Required, Read::Never, Read::Never, Read::Unknown]);
    assert_eq!(reads.of(&index, at::<2>(&index, "/b", "NPS")[1]), Read::Unknown);

    let mut forecast = Forecast::new(&index, reads);
    learn_as_representative(&mut forecast, first("/a"), true);
    let chance = |path| forecast.estimate_representative(first(path)).chance;
    assert!(chance("/b") < LIKELY && chance("/whole") >= LIKELY);
}
