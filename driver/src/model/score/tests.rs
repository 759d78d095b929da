//! The score and the states of fields, from verdicts that are written down.

use super::*;
use crate::model::UseState::{self, Checked, Ignored, Unchecked, Undecided};
use crate::model::tests::{all_survived, at, of_files, scope};
use crate::model::{FieldStates, Kill, MutantIndex, MutantNo, RunEvent, Strategy};

/// A bare body and, after it, a source file with one mutant.
fn index(body: &str) -> MutantIndex {
    let code = "int sum(int a, int b) { return a + b; }";
    of_files(&[("body.json", body), ("sum.c", code)], scope(Strategy::Fields))
}

/// The mutant with a name such as `/a NPR`. One of the source file has only its operator.
fn named(index: &MutantIndex, name: &str) -> MutantNo {
    let (path, code) = name.split_once(' ').unwrap_or(("", name));
    at::<1>(index, path, code)[0]
}

/// All survive, but for these kills and errors.
fn verdicts<'a>(index: &'a MutantIndex, kills: &[(&str, Reason)], errors: &[&str]) -> Verdicts<'a> {
    let mut verdicts = all_survived(index);
    for &(name, reason) in kills {
        let kill = Kill {
            tests: Vec::new(),
            reason,
            answer: None,
            bystanders: Vec::new(),
            trust: Default::default(),
        };
        verdicts.apply(&RunEvent::Killed { mutant: named(index, name), kill });
    }
    let mutants = errors.iter().map(|name| named(index, name)).collect();
    verdicts.apply(&RunEvent::Error { mutants, why: String::new() });
    verdicts
}

fn state_of_a(value: &str, kills: &[&str], errors: &[&str]) -> Option<UseState> {
    let index = index(&format!(r#"{{"a": {value}}}"#));
    let kills: Vec<_> = kills.iter().map(|name| (*name, Reason::Exit)).collect();
    let verdicts = verdicts(&index, &kills, errors);
    let mut fields = index.mutants().map(|mutant| index.field_of(mutant));
    let field = fields.find(|field| index.field_name(*field).path == "/a").unwrap();
    FieldStates::of(&verdicts, &Score::of(&verdicts)).state(field)
}

#[test]
fn the_score_is_the_caught_share_of_the_decided_faults_of_responses() {
    let index = index(r#"{"a": 1}"#);
    let kills =
        [("/a NPR", Reason::Timeout), ("/a NPS", Reason::Timeout), ("TO_SUB", Reason::Assertion)];
    let score = Score::of(&verdicts(&index, &kills, &["/a PTC"]));
    assert_eq!(
        [Fate::Caught, Fate::Missed, Fate::Undecided].map(|fate| score.faults(fate)),
        [2, 2, 1]
    );
    assert_eq!((score.decided(), score.percent()), (4, Some(50.0)));
    assert_eq!(score.split(), "2 timeout");
    let counts: Vec<_> = score.counts.into_iter().filter(|it| it.1 > 0).collect();
    assert_eq!(
        counts,
        [(Status::Killed, 1), (Status::Timeout, 2), (Status::Survived, 2), (Status::Error, 1)]
    );
}

#[test]
fn without_a_decided_fault_there_is_no_score_and_no_decided_field() {
    let index = index(r#"{"a": 1}"#);
    let mut unreached = Verdicts::new(&index);
    index
        .targets()
        .for_each(|target| unreached.apply(&RunEvent::Unreached { target, exchange: None }));
    for (verdicts, undecided) in [(Verdicts::new(&index), 5), (unreached, 0)] {
        let score = Score::of(&verdicts);
        assert_eq!(score.percent(), None);
        assert_eq!(FieldStates::of(&verdicts, &score).decided().count(), 0);
        assert_eq!(score.faults(Fate::Undecided), undecided);
    }
}

#[test]
fn a_fault_counts_once_for_its_most_telling_kill() {
    let kills = [
        ("/0 NPR", Reason::Crash),
        ("/1 NPR", Reason::Assertion),
        ("/2 NPR", Reason::Exit),
        ("/0 NPS", Reason::Exception),
        ("/0 PTC", Reason::Exception),
    ];
    let score = Score::of(&verdicts(&index("[1, 2, 3]"), &kills, &["/1 PTC"]));
    assert_eq!(score.split(), "2 exception, 1 assertion");
    assert_eq!((score.faults(Fate::Caught), score.faults(Fate::Undecided)), (3, 0));
}

#[test]
fn a_fields_state_follows_from_which_of_its_faults_are_caught() {
    assert_eq!(state_of_a("1", &["/a NPR"], &[]), Some(Checked));
    assert_eq!(state_of_a("1", &["/a OPR"], &[]), Some(Unchecked));
    assert_eq!(state_of_a("1", &[], &[]), Some(Ignored));
}

#[test]
fn a_field_is_undecided_while_a_fault_could_change_its_state() {
    assert_eq!(state_of_a("1", &["/a OPR"], &["/a NPR"]), Some(Undecided));
    assert_eq!(state_of_a("1", &[], &["/a OPR"]), Some(Undecided));
    assert_eq!(state_of_a("1", &["/a NPR"], &["/a OPR"]), Some(Checked));
    assert_eq!(state_of_a("1", &["/a NPS"], &["/a OPR"]), Some(Unchecked));
}

#[test]
fn an_object_or_a_null_that_the_code_needs_has_no_value_to_check() {
    assert_eq!(state_of_a("{}", &["/a OTPR"], &[]), None);
    assert_eq!(state_of_a("null", &["/a OPR"], &[]), None);
    assert_eq!(state_of_a("null", &[], &[]), Some(Ignored));
}
