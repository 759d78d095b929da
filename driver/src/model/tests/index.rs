//! Numbers, faults and fields.

use super::*;
use crate::mutation::Part;

#[test]
fn a_mutant_is_found_again_by_its_recording_and_its_change() {
    let index = alike(3, json!({ "a": [1, 2] }), Strategy::Fields);
    assert_eq!(index.all_targets().len(), 3);
    for number in index.mutants() {
        let found = index.number_of(index.target_of(number), index.mutant(number));
        assert_eq!(found, Some(number));
    }
}

#[test]
fn only_the_chosen_files_have_mutants() {
    let files = [("a.json", "[1]"), ("b.json", "[1]"), ("c.json", "[1]")];
    let index = of_files(&files, Scope { files: Some(vec![1]), ..scope(Strategy::Fields) });
    let has_mutants = index.targets().map(|it| index.mutants_of(it).len() > 0);
    assert_eq!(has_mutants.collect::<Vec<_>>(), [false, true, false]);
    assert_eq!(index.number_of(TargetNo::new(0), index.mutant(MutantNo::new(0))), None);
}

#[test]
fn mutants_that_are_asked_for_by_id_do_not_cover_each_other() {
    let files = [("a.json", "[1, 2, 3]")];
    let all = of_files(&files, scope(Strategy::Fields));
    let ids = ["/0", "/2"].map(|path| all.id(at::<1>(&all, path, "NPR")[0]));
    let chosen = of_files(&files, Scope { only: Some(ids.into()), ..scope(Strategy::Fields) });
    assert_eq!(chosen.mutants().map(|it| chosen.id(it)).collect::<Vec<_>>(), ids);
    assert!(all.covers() && !chosen.covers());
}

#[test]
fn a_status_and_an_emptied_top_level_list_are_faults_of_each_exchange() {
    let index = alike(2, json!({ "top": [1], "below": { "deep": [1] } }), Strategy::Fields);
    let are_apart = |path, code| {
        let [first, second] = at(&index, path, code).map(|it| index.fault_of(it));
        first != second
    };
    assert!(are_apart("status", "R4XX") && are_apart("/top", "EAS"));
    assert!(!are_apart("/top", "AEA") && !are_apart("/below/deep", "EAS"));
}

#[test]
fn a_field_is_named_by_its_endpoint_and_its_folded_path() {
    let index =
        of_cassettes(&[vec![json!({}), json!([{ "id": 1 }, { "id": 2 }])]], Strategy::Fields);
    let [mutant] = at(&index, "/1/id", "NPR");
    let name = index.field_name(index.field_of(mutant));
    assert_eq!(
        (name.endpoint, name.part, &*name.path, name.depth),
        ("GET api.test/b", Part::Body, "/*/id", 2)
    );
}

#[test]
fn a_recording_weighs_more_for_many_bytes_or_many_values() {
    let (long, many) = (json!(["x".repeat(2_000_000)]), json!(vec![0; 10_000]));
    let texts = [json!([1]), long, many].map(|it| it.to_string());
    let files = [("a.json", &*texts[0]), ("b.json", &texts[1]), ("c.json", &texts[2])];
    let index = of_files(&files, Scope { files: Some(Vec::new()), ..scope(Strategy::Fields) });
    let [small, long, many] = [0, 1, 2].map(|it| index.weight(TargetNo::new(it)));
    assert!(small == 1 && long > 1 && many > 1, "{small} {long} {many}");
}
