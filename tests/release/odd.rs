//! What 0.1.0 made of `odd-project`, whose files today's readers see otherwise.
//!
//! They skip the snapshot and the unknown layout, know placebo's, find values in XML, hex and UTF-16,
//! and ignore nock's `headers`.

use crate::project::Project;
use crate::{assert_reports_are_kept, report, stored_report, stored_rows, with_stored};

fn project() -> Project {
    with_stored("odd-project", "0.1.0/odd")
}

#[test]
fn the_folder_has_the_mutants_that_the_readers_of_its_release_found() {
    let project = project();
    assert_reports_are_kept(&project, &stored_report(&project));
}

#[test]
fn a_verdict_of_a_mutant_that_is_no_longer_made_is_left_out_with_a_remark() {
    let project = project();
    let journal = project.read("stored/finished/journal.jsonl");
    let unknown = r#"{"survived":{"ids":["0123456789abcdef"],"pooled":false}}"#;
    project.write("stored/finished/journal.jsonl", format!("{unknown}\n{journal}"));
    assert!(report(&project, "stored/finished", "text").stdout.contains("no longer made"));
    let rows = report(&project, "stored/finished", "jsonl").rows();
    assert_eq!(rows.len(), stored_rows(&project, "mutants.jsonl").len());
}
