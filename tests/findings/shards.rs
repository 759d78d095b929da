//! `--shard` and `merge`.

use crate::shop::{self, PROGRAMS, caught, report};

#[test]
fn merged_shards_have_the_faults_and_findings_of_one_run() {
    let project = shop::programs();
    project.write("data/stale.json", "{}");
    project.drive(&format!("--output whole {PROGRAMS}")).success();
    let whole = report(&project, "whole");
    // With five, one shard has nothing to do.
    for count in [3, 5] {
        let mut folders = String::new();
        for k in 1..=count {
            let flags = format!("--schedule pooled --shard {k}/{count} --output s{k}");
            project.drive(&format!("{flags} {PROGRAMS}")).success();
            folders = format!("s{k} {folders}");
        }
        project.drive(&format!("merge {folders} --output merged --min-score 1")).success();
        let merged = report(&project, "merged");
        for key in ["complete", "score", "faults", "fields", "findings"] {
            assert_eq!(merged[key], whole[key], "{key} of {count} shards");
        }
        assert_eq!(caught(&project, "merged"), caught(&project, "whole"));
        assert!(project.path("merged/report.html").exists());
    }
}

#[test]
fn merging_refuses_missing_repeated_and_mismatched_shards() {
    let project = shop::programs();
    let run = |flags: &str| project.drive(&format!("--operators NPR {flags} {PROGRAMS}"));
    run("--shard 1/2 --output one").success();
    project.drive("merge one").exits(2).says("shard 2/2 is missing");
    project.drive("merge one one").exits(2).says("both shard 1/2");
    for (flags, why) in [
        ("--shard 2/2 --seed 1", "the seed"),
        ("--shard 2/3", "the number of shards"),
        ("", "not a shard"),
    ] {
        run(&format!("{flags} --output two")).success();
        project.drive("merge one two").exits(2).says(why);
    }
    project.write("data/list.json", "[8]");
    run("--shard 2/2 --output two").success();
    project.drive("merge one two").exits(2).says("the recordings have changed");
    project.drive("merge one two --output one").exits(2).says("one of the shards");
    assert!(!project.path("httpmut.out").exists());

    project.drive("report --output one --min-score 0").exits(1).says("partial");
    run("--shard 1/2 --min-score 0").exits(2).says("merge");
    run("--shard 0/2").exits(2).says("from 1");
}

#[test]
fn shards_are_balanced_by_the_times_of_an_earlier_run_which_all_must_share() {
    let project = crate::project::Project::new();
    project.write("data/slow.json", r#"{"a": 1}"#);
    for name in ["b", "c", "d"] {
        project.write(&format!("data/{name}.json"), r#"{"a": 1, "b": "x", "c": "y"}"#);
    }
    project.script("test", "cat data/*; grep -q '\"a\": 1}' data/slow.json || sleep 1");
    let run = |flags: &str| {
        project.drive(&format!("--fixtures data --operators NPR {flags} -- ./test")).success()
    };
    let judged = |output: &str| {
        let rows = project.drive(&format!("report --format jsonl --output {output}")).rows();
        Vec::from_iter(rows.iter().map(|row| row["file"].clone()))
    };
    run("--shard 1/2 --shard-weights whole --output guessed").says("whole holds no times");
    assert_eq!(judged("guessed").len(), 2);

    run("--output whole");
    run("--shard 1/2 --shard-weights whole --output one");
    run("--shard 2/2 --shard-weights whole --output two");
    assert_eq!(judged("one"), ["data/slow.json"]);
    project.drive("merge one two --output merged").success();
    project.drive("merge guessed two").exits(2).says("--shard-weights has changed");
}
