//! Runners that httpmut doesn't know, described with --list-tests or --junit.

use crate::project::Project;
use crate::verdicts::{NUMBERS, assert_matrix, project, verdicts};

const TESTS: [&str; 4] = ["a", "a; $(glance)", "b", "c"];

fn scripted() -> Project {
    let project = project();
    project.script(
        "one",
        r#"case $1 in *glance*) cat data/a.json;; *) grep -q '"n": 1,' data/$1.json;; esac"#,
    );
    project.write("names", TESTS.join("\n"));
    project.script(
        "all",
        r#"mkdir -p reports; code=0
        { echo '<testsuite>'
          while read -r name || [ -n "$name" ]; do
            echo "<testcase name='$name'>"
            ./one "$name" >/dev/null || { code=1; echo '<failure message="a &lt; b"/>'; }
            echo '</testcase>'
          done <names
          echo '<testcase name="off"><skipped/></testcase></testsuite>'
        } >reports/all.xml
        exit $code"#,
    );
    project
}

#[test]
fn listed_tests_are_run_by_name_and_their_names_stay_text() {
    assert_matrix(&scripted(), "--list-tests 'cat names' -- ./one {test}", TESTS);
}

#[test]
fn a_listing_that_cannot_work_is_refused_with_its_cause() {
    let project = scripted();
    for (arguments, cause) in [
        ("--list-tests 'cat names' -- ./one", "needs {test} in the command"),
        ("-- ./one {test}", "give --list-tests"),
        ("--list-tests true -- ./one {test}", "named no test"),
        ("--list-tests 'cat nothing' -- ./one {test}", "cat: nothing"),
    ] {
        project.drive(&format!("{NUMBERS} {arguments}")).exits(2).says(cause);
    }
}

#[test]
fn junit_xml_names_the_killers_and_keeps_no_failure_of_a_mutant() {
    for (schedule, path) in [("solo", "reports"), ("pooled", "reports/all.xml")] {
        let project = scripted();
        project
            .drive(&format!("{NUMBERS} --schedule {schedule} --junit {path} -- ./all"))
            .success();
        let kills: Vec<_> =
            verdicts(&project).into_iter().filter(|it| !it.ends_with("m survived")).collect();
        assert_eq!(kills, ["a/n killed +a", "b/n killed +b", "c/n killed +c"]);
        assert!(!project.path("reports").exists());
    }
}

#[test]
fn a_report_that_is_stale_or_out_of_reach_is_refused() {
    let project = scripted();
    project.shell("./all").success();
    project
        .drive(&format!("{NUMBERS} --junit reports -- ./one a"))
        .exits(2)
        .says("wrote no JUnit XML");
    project
        .drive(&format!("{NUMBERS} --junit ../all.xml -- ./all"))
        .exits(2)
        .says("inside the working folder");
}
