//! Source mutants among those of recordings.

use super::*;

#[test]
fn a_source_mutant_runs_once_and_alone_in_a_fresh_process() {
    let files = [("a.json", "[1, 2]"), ("a.c", "int less(int a, int b) { return a < b; }")];
    let census = of_files(&files, scope(Strategy::Fields));
    let in_source: Vec<_> = census.mutants_of(SubjectNo::new(1)).collect();
    for (tests, fresh) in [(Tests::Selected, Tests::Isolated), (Tests::Exact, Tests::Exact)] {
        let mut probes = play(&mut Ledger::new(&census), tests, |_| passes(), decide).probes();
        probes.retain(|probe| probe.mutants().iter().any(|it| in_source.contains(it)));
        let expected: Vec<_> =
            in_source.iter().map(|it| Probe::of(vec![*it], fresh.clone())).collect();
        assert_eq!((probes.len(), probes), (4, expected));
    }
}
