//! Seeded properties: every mutant loads, differs from the original, and changes nothing else.

mod cassettes;
mod operators;

use std::path::Path;

use cassettes::{Cassette, WITNESS, cassettes};
use httpmut_recording::{Recording, Served};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rand::{RngExt, SeedableRng};
use serde_json::Value;

use super::site::Random;
use super::{Choices, Extent, Mutant, Part, RecordingTarget, Row, Rules};

fn scalar() -> impl Strategy<Value = Value> {
    let forms = "2020-01-3[01]T10:00:00Z|https://a\\.test/b/7|a@b\\.test|[0-9]{1,3}|open|";
    prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        (-3..3).prop_map(Value::from),
        (-9..9).prop_map(|halves| Value::from(f64::from(halves) + 0.5)),
        "[a-cA é😀\"\\\\/{}:,#'\n]{0,5}".prop_map(Value::from),
        forms.prop_map(Value::from),
    ]
}

fn container(inner: impl Strategy<Value = Value> + Clone) -> impl Strategy<Value = Value> {
    prop_oneof![
        prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
        prop::collection::vec(("[ab_é~/\"]{0,3}", inner), 0..4).prop_map(Value::from_iter),
    ]
}

/// A JSON object or array, compact or on many lines.
fn body() -> impl Strategy<Value = String> {
    (container(scalar().prop_recursive(3, 12, 3, container)), any::<bool>())
        .prop_map(|(value, pretty)| if pretty { format!("{value:#}") } else { value.to_string() })
}

fn load(cassette: &Cassette, served: &[Served]) -> Recording {
    let read = |path: &Path| {
        let file = usize::from(path.ends_with("body.bin"));
        let original = if file == 0 { &cassette.bytes } else { cassette.sidecar.as_ref().unwrap() };
        Ok(served.iter().find(|one| one.file == file).map_or(original, |one| &one.bytes).clone())
    };
    httpmut_recording::read(Path::new(cassette.name), &read, &Default::default()).unwrap_or_else(
        |skipped| panic!("{skipped:?}\n{}", String::from_utf8_lossy(&read(Path::new("")).unwrap())),
    )
}

fn target(cassette: &Cassette, seed: u64) -> RecordingTarget {
    let choices = Choices { seed, operators: vec!["all".into()], ..Choices::default() };
    RecordingTarget::new(load(cassette, &[]), &Rules::new(choices, &[]).unwrap())
}

/// What a client would get from one exchange. A body that is not JSON is null.
#[derive(Clone, Debug, PartialEq)]
struct Seen {
    request: String,
    status: Option<u16>,
    headers: Vec<(String, String)>,
    body: Value,
}

/// Also asserts that each Content-Length is right.
fn seen(recording: &Recording) -> Vec<Seen> {
    let see = |exchange: &httpmut_recording::Exchange| {
        let body = exchange.body().unwrap().bytes();
        let length = body.len().to_string();
        assert_eq!(
            exchange.header("content-length").unwrap_or(&length),
            length,
            "{:?}",
            recording.path()
        );
        let headers = exchange.headers().iter().filter(|header| !header.is("content-length"));
        Seen {
            request: exchange.request().to_owned(),
            status: exchange.status(),
            headers: headers
                .map(|header| (header.name.to_lowercase(), header.value.clone()))
                .collect(),
            body: serde_json::from_slice(&body).unwrap_or_default(),
        }
    };
    recording.exchanges().iter().map(see).collect()
}

/// Does to `all` what the row says, by other means than the code under test.
fn expect(all: &mut [Seen], row: &Row) {
    let seen = &mut all[row.exchange as usize];
    let [before, after] =
        [&row.before, &row.after].map(|raw| serde_json::from_str::<Value>(raw.get()).unwrap());
    match (row.part, &*row.operator) {
        (Part::Status, _) => seen.status = after.as_u64().map(|status| status as u16),
        (Part::Header, _) => {
            let at = seen
                .headers
                .iter()
                .position(|(name, value)| *name == row.path && *value == before)
                .unwrap();
            match after.as_str() {
                Some(value) => seen.headers[at].1 = value.to_owned(),
                None => _ = seen.headers.remove(at),
            }
        }
        (_, "TRB") => seen.body = Value::Null,
        (_, "OPR" | "OTPR" | "KCS") => {
            let (parent, key) = row.path.rsplit_once('/').unwrap();
            let object = seen.body.pointer_mut(parent).unwrap().as_object_mut().unwrap();
            assert_eq!(object.remove(&key.replace("~1", "/").replace("~0", "~")), Some(before));
            object.extend(after.as_object().cloned().unwrap_or_default());
        }
        _ => {
            let value = seen.body.pointer_mut(&row.path).unwrap();
            assert_eq!(std::mem::replace(value, after), before);
        }
    }
}

/// Mutants that may be applied together, drawn with the given eagerness.
fn pool(target: &RecordingTarget, share: f64, random: &mut Random) -> Vec<Mutant> {
    let (mut pool, mut free_from) = (Vec::new(), 0);
    for rivals in target.mutants().chunk_by(|a, b| a.place == b.place) {
        let mutant = rivals[random.random_range(0..rivals.len())];
        // Two renamed keys may meet, which no oracle can foresee.
        if mutant.place >= free_from
            && target.rules().code(mutant.operator) != "KCS"
            && random.random_bool(share)
        {
            pool.push(mutant);
            if target.rules().extent(mutant.operator) == Extent::Subtree {
                free_from = target.places()[mutant.place as usize].end;
            }
        }
    }
    pool
}

fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 64,
        ..Config::default()
    }
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn every_mutant_loads_differs_and_changes_nothing_else(body in body(), seed: u64) {
        for cassette in cassettes(&body) {
            let target = target(&cassette, seed);
            let original = seen(target.recording());
            prop_assert_eq!(&original[0].body, &serde_json::from_str::<Value>(&body)?, "{}", cassette.name);
            let has_witness = |bytes: &[u8]| String::from_utf8_lossy(bytes).contains(WITNESS);
            for &mutant in target.mutants() {
                let (row, served) = (target.describe(mutant), target.apply(&[mutant]).unwrap());
                if row.exchange > 0 || (row.operator == "TRB" && cassette.name == "bare.json") {
                    continue;
                }
                let mut expected = original.clone();
                expect(&mut expected, &row);
                prop_assert_ne!(&expected, &original, "{:?}", row);
                prop_assert_eq!(seen(&load(&cassette, &served)), expected, "{:?}", row);
                prop_assert!(served[0].file > 0 || has_witness(&served[0].bytes) == has_witness(&cassette.bytes));
            }
        }
    }

    #[test]
    fn a_pool_does_what_each_of_its_mutants_does(body in body(), seed: u64) {
        let random = &mut Random::seed_from_u64(seed);
        for cassette in cassettes(&body) {
            let target = target(&cassette, seed);
            for share in [0.2, 0.5, 0.8, 1.0] {
                let mut pool = pool(&target, share, random);
                pool.retain(|mutant| target.rules().code(mutant.operator) != "TRB");
                let mut expected = seen(target.recording());
                pool.iter().for_each(|&mutant| expect(&mut expected, &target.describe(mutant)));
                pool.reverse();
                prop_assert_eq!(seen(&load(&cassette, &target.apply(&pool).unwrap())), expected, "{}", cassette.name);
            }
        }
    }

    #[test]
    fn a_control_means_the_same_at_another_length_and_a_corrupt_file_is_unreadable(body in body()) {
        for cassette in cassettes(&body) {
            let target = target(&cassette, 0);
            let (files, control) = (target.recording().files(), target.recording().control().unwrap());
            prop_assert_eq!(seen(&load(&cassette, &control)), seen(target.recording()));
            prop_assert_eq!(control.len(), files.len());
            prop_assert!(control.iter().all(|one| one.bytes.len() != files[one.file].bytes.len()));
            let corrupt = target.recording().corrupt();
            prop_assert!(httpmut_recording::read(Path::new(cassette.name), &|_| Ok(corrupt[0].bytes.clone()), &Default::default()).is_err());
        }
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_replaced_value_is_spliced_at_the_offset_that_its_row_gives(body in body(), seed: u64) {
        let target = target(&Cassette { name: "bare.json", bytes: body.clone().into(), sidecar: None }, seed);
        for &mutant in target.mutants() {
            let row = target.describe(mutant);
            if !target.places()[mutant.place as usize].kind.is_container() && !row.removed && row.operator != "KCS" {
                let (start, rest) = body.split_at(row.offset as usize);
                let expected = [start, row.after.get(), rest.strip_prefix(row.before.get()).unwrap()].concat();
                prop_assert_eq!(String::from_utf8(target.apply(&[mutant]).unwrap().remove(0).bytes)?, expected);
                prop_assert_eq!(row.line as usize, start.matches('\n').count() + 1);
                prop_assert_eq!(row.column as usize, start.rsplit('\n').next().unwrap().chars().count() + 1);
            }
        }
    }

    #[test]
    fn the_json_reader_accepts_what_serde_json_does(text in r#"([\[\]{},:" ]|-?[01]\.?5?(e\+?1)?|true|nul|null|"a":|\\[nx"]){0,7}"#) {
        use httpmut_recording::syntax::json::{Syntax, parse};
        prop_assert_eq!(parse(text.as_bytes(), Syntax::Strict).is_ok(), serde_json::from_str::<Value>(&text).is_ok());
    }
}

#[test]
fn all_properties_can_go_while_another_is_added() {
    let cassette = Cassette {
        name: "bare.json",
        bytes: br#"{ "a": 1, "b": 2, "a": 3 }"#.into(),
        sidecar: None,
    };
    let target = target(&cassette, 0);
    let mut pool = target.mutants().to_vec();
    pool.retain(|mutant| matches!(target.rules().code(mutant.operator), "OPR" | "OPA"));
    let body = seen(&load(&cassette, &target.apply(&pool).unwrap())).remove(0).body;
    assert_eq!(body.as_object().unwrap().keys().map(String::len).collect::<Vec<_>>(), [8]);
}

#[test]
fn an_exchange_with_a_broken_request_loads_but_matches_no_request() {
    for cassette in cassettes(r#"{"a": 1}"#) {
        let target = target(&cassette, 0);
        let before = seen(target.recording());
        let Some(served) = target.recording().break_requests(&[0]).unwrap() else {
            assert_eq!(before[0].request, "", "{}", cassette.name);
            continue;
        };
        let after = seen(&load(&cassette, &served));
        assert!(after[0].request.ends_with("/httpmut-unplayed"), "{}", after[0].request);
        assert_eq!((after[0].status, after[0].body.get("a")), (Some(500), None));
        assert_eq!(after[1..], before[1..]);
    }
}

#[test]
fn stored_rules_give_the_same_mutants() {
    let choices = Choices { seed: 9, ignore_paths: vec!["/a".into()], ..Choices::default() };
    let rules = Rules::new(choices, &[]).unwrap();
    let stored: Rules = serde_json::from_str(&serde_json::to_string(&rules).unwrap()).unwrap();
    let cassette =
        Cassette { name: "bare.json", bytes: br#"{"a": 1, "b": 2}"#.into(), sidecar: None };
    let [first, second] = [rules, stored].map(|rules| {
        let target = RecordingTarget::new(load(&cassette, &[]), &rules);
        target.mutants().iter().map(|&mutant| target.apply(&[mutant]).unwrap()).collect::<Vec<_>>()
    });
    assert_eq!((first.len(), &first), (5, &second));
}

#[test]
fn the_fuzzers_seeds_and_past_findings_pass_its_checks() {
    let seeds =
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fuzz/seeds")).unwrap();
    for seed in seeds {
        super::fuzzing::check_recording(&std::fs::read(seed.unwrap().path()).unwrap());
    }
}
