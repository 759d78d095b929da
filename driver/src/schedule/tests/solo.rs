//! The reference schedule.

use super::super::solo::decide;
use super::*;

#[test]
fn mutants_of_one_fault_share_a_round_only_if_none_can_cover_another() {
    for (strategy, rounds) in [(Strategy::Exhaustive, 1), (Strategy::Fields, 3)] {
        let census = of_files(&[("a.json", "[1, 2, 3]")], scope(strategy));
        let transcript = play(&mut Ledger::new(&census), Tests::Exact, |_| passes(), decide);
        assert_eq!(transcript.rounds.len(), rounds);
        assert_eq!(transcript.probes().len(), census.mutants().len());
    }
}
