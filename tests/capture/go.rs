//! The socket tap under `go test`.

use std::collections::BTreeMap;

use crate::project::{Project, toolchain};
use crate::results::{FLAGS, first_of, owner, rows, text, verdicts};

fn verdicts_by_id(project: &Project) -> BTreeMap<String, String> {
    rows(project).iter().map(|row| (text(&row["id"]).into(), text(&row["status"]).into())).collect()
}

#[test]
fn parallel_tests_of_one_server_each_get_their_own_responses_under_stable_ids() {
    if !toolchain(["go"]) {
        return;
    }
    let project = Project::new();
    project.write("go.mod", "module example.com/client\n\ngo 1.24\n");
    project.write("client/client_test.go", include_str!("parallel_test.go"));
    project.shell("go test ./...").success();
    project.drive(&format!("{FLAGS} -- go test ./...")).success();

    let found = verdicts(&project);
    assert_eq!(found["TestChecksA"], "+status +/a -/b");
    assert_eq!(found["TestChecksB"], "+status -/a +/b");
    assert_eq!(found["TestChecksSecond"], "+status -/a -/b +status +/a -/b");
    // The key that is new in each run gets no mutant, and the fresh id still reaches the test.
    assert_eq!(found["TestFreshId"], "+status +/a -/at");
    assert_eq!(first_of(&project, "TestFreshId", "endpoint"), "GET /things/{id}");
    for row in rows(&project).iter().filter(|row| row["status"] == "killed") {
        assert_eq!(row["killed_by"], serde_json::json!([format!("client::{}", owner(row))]));
        let is_own_key = text(&row["request"]).ends_with(text(&row["path"]));
        assert!(owner(row) != "TestTable" || is_own_key, "{row}");
    }
    assert_eq!(found["TestTable"].matches('+').count(), 4);

    let pooled = verdicts_by_id(&project);
    let sample: BTreeMap<_, _> = pooled.into_iter().step_by(3).collect();
    project.write("ids", Vec::from_iter(sample.keys().cloned()).join("\n"));
    let solo = FLAGS.replace("pooled", "solo");
    project.drive(&format!("{solo} --mutants ids -- go test ./...")).success();
    assert_eq!(verdicts_by_id(&project), sample);
}
