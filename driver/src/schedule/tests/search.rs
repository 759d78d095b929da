//! The pooled schedule's first pass.

use super::super::search::decide;
use super::*;

#[test]
fn the_stages_are_announced_from_the_shallowest_on() {
    let census = alike(1, json!({ "a": { "b": { "c": 1 } } }), Strategy::Fields);
    let transcript = play(&mut Ledger::new(&census), Tests::Selected, |_| fails(), decide);
    assert_eq!(transcript.phases[..5], ["statuses", "headers", "depth 1", "depth 2", "deeper"]);
    assert_eq!(transcript.witnessed.phases, transcript.phases);
}

#[test]
fn a_header_shares_no_pool_with_a_body_that_it_could_keep_from_being_read() {
    let census = alike(3, json!({ "a": 1, "b": [2, 3] }), Strategy::Fields);
    let probes = play(&mut Ledger::new(&census), Tests::Selected, |_| passes(), decide).probes();
    assert!(probes.iter().any(|probe| probe.mutants().len() > 1));
    for probe in probes {
        let parts: Vec<_> = probe.mutants().iter().map(|it| census.place(*it).part).collect();
        assert!(parts.windows(2).all(|pair| pair[0] == pair[1]), "{parts:?}");
    }
}

#[test]
fn an_emptied_list_runs_alone_however_unlikely_its_kill() {
    let census = alike(20, json!({ "a": "text", "b": [2, 3] }), Strategy::Fields);
    let emptied = at::<20>(&census, "/b", "EAS");
    let probes = play(&mut Ledger::new(&census), Tests::Selected, |_| passes(), decide).probes();
    for mutant in emptied {
        assert!(probes.contains(&Probe::of(vec![mutant], Tests::Selected)));
    }
}

#[test]
fn at_one_place_the_most_destructive_scout_goes_first_and_an_addition_last() {
    let census = alike(1, json!({ "b": [2, 3] }), Strategy::Fields);
    let probes = play(&mut Ledger::new(&census), Tests::Selected, |_| passes(), decide).probes();
    let seen = probes.iter().flat_map(Probe::mutants).map(|it| Seen::of(&census, *it));
    let codes: Vec<_> = seen.filter(|it| it.path == "/b").map(|it| it.code).collect();
    assert_eq!([&codes[0], &codes[1], &codes[codes.len() - 1]], ["OPR", "NPS", "AEA"]);
}
