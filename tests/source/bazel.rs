//! Real Bazel, offline, in a network namespace that has only loopback.

use serde_json::{Value, json};

use crate::grades::{BANDS, HOLDS, assert_only_boundaries_survive};
use crate::project::{DRIVER, Project, skip, toolchain};

const BUILD: &str = r#"
cc_library(name = "grade", srcs = ["grade.c"])
cc_library(name = "spare", srcs = ["spare.c"], testonly = True)
cc_test(name = "middles", srcs = ["middles.c"], deps = [":grade", ":spare"], linkstatic = True)
cc_test(name = "smoke", srcs = ["smoke.c"], deps = [":grade"], linkstatic = True)
filegroup(name = "exams", srcs = ["exam.json"])
sh_test(name = "reads", srcs = ["reads.sh"], data = [":exams"], args = ["$(location :exams)"])
"#;

/// Stands in for the repositories that Bazel 4 would download, with rules that are the native ones.
fn write_offline_workspace(project: &Project) {
    let repositories = [
        (
            "rules_cc",
            "cc",
            "cc_binary cc_import cc_library cc_proto_library cc_test cc_toolchain cc_toolchain_suite objc_library",
        ),
        (
            "rules_java",
            "java",
            "java_binary java_import java_library java_plugin java_proto_library java_runtime java_test java_toolchain",
        ),
        ("remote_coverage_tools", "unused", ""),
    ];
    let mut settings =
        format!("startup --output_user_root={}\n", project.path("outputs").display());
    settings += "startup --host_jvm_args=-XX:TieredStopAtLevel=1 --max_idle_secs=300\n";
    settings += "build --nosandbox_debug --spawn_strategy=local\n";
    for (name, package, rules) in repositories {
        let native = |rule| format!("def {rule}(**arguments):\n    native.{rule}(**arguments)\n");
        let rules: String = rules.split_whitespace().map(native).collect();
        project.write(&format!("{name}/{package}/defs.bzl"), rules);
        for file in ["WORKSPACE", "BUILD", &format!("{package}/BUILD")] {
            project.write(&format!("{name}/{file}"), "");
        }
        settings +=
            &format!("common --override_repository={name}={}\n", project.path(name).display());
    }
    let tool = |name| {
        format!("filegroup(name='{name}', srcs=['tool'], visibility=['//visibility:public'])\n")
    };
    project.write(
        "remote_coverage_tools/BUILD",
        tool("lcov_merger") + &tool("coverage_report_generator"),
    );
    project.script("remote_coverage_tools/tool", "");
    project.write("work/WORKSPACE", "").write("work/.bazelrc", settings);
}

/// One test, since a server takes seconds to start, and lives in one namespace.
#[test]
fn each_mutant_runs_the_targets_that_depend_on_its_file() {
    if !toolchain(["bazel", "cc", "ip", "unshare"]) {
        return;
    }
    let project = Project::new();
    if project.shell("unshare -rn true").code != Some(0) {
        return skip("user namespaces are refused");
    }
    write_offline_workspace(&project);
    let grade = format!("int grade(int score) {{{BANDS}}}\n");
    project.write("work/lib/BUILD", BUILD).write("work/lib/grade.c", &grade);
    project.write("work/lib/spare.c", "int spare(int a) { return a + 1; }\n");
    project.write(
        "work/lib/middles.c",
        format!("int grade(int);\nint main(void) {{ return !({HOLDS}); }}\n"),
    );
    project.write("work/lib/smoke.c", "int grade(int);\nint main(void) { return !grade(1); }\n");
    project.write("work/lib/exam.json", r#"{"score":85,"name":"Ada"}"#);
    project
        .script("work/lib/reads.sh", r#"grep -q '"score":85,' "$1" && touch "$TEST_TMPDIR/done""#);
    project.script(
        "steps",
        &format!(
            "set -e; ip link set lo up; cd work; export TMPDIR=$PWD/../tmp; mkdir $TMPDIR
            trap 'bazel clean --expunge' EXIT
            drive='{DRIVER}'; few='--operators NPR,SPR,source'
            \"$drive\" --bazel-query //... --bazel-sources $few
            \"$drive\" report --format jsonl >../both
            ls -A . $TMPDIR >../left
            \"$drive\" --bazel-query //lib:reads $few
            \"$drive\" report --format jsonl >../recordings
            id=$(grep '\"killed\"' ../recordings | cut -d'\"' -f4)
            \"$drive\" replay $id --bazel-query //lib:reads || echo $? >../replayed
            \"$drive\" list --bazel-query //lib:grade 2>../no-test || true
            \"$drive\" list --bazel-query //absent:all 2>../no-package || true"
        ),
    );
    let ran = project.shell("unshare -rn ./steps").success();
    assert!(ran.stdout.contains("12 source mutants were switches"), "{}", ran.stdout);

    let rows = |file: &str| project.shell(&format!("cat {file}")).rows();
    let (sources, recordings): (Vec<_>, Vec<_>) =
        rows("both").into_iter().partition(|it| it["part"] == "source");
    assert_only_boundaries_survive(&sources);
    let targets = |row: &Value| json!([row["killed_by"], row["missed_by"]]);
    for row in &sources {
        let expected = match row["status"] == "killed" {
            true => json!([["//lib:middles"], ["//lib:smoke"]]),
            false => json!([[], ["//lib:middles", "//lib:smoke"]]),
        };
        assert_eq!(targets(row), expected, "{row}");
    }
    for rows in [recordings, rows("recordings")] {
        let targets: Vec<_> = rows.iter().map(targets).collect();
        assert_eq!(targets, [json!([["//lib:reads"], []]), json!([[], ["//lib:reads"]])]);
    }
    assert_eq!(project.read("work/lib/grade.c"), grade);
    let left = project.read("left");
    assert!(!left.contains("bazel-"), "{left}");
    assert_eq!(project.read("replayed"), "1\n");
    assert!(project.read("no-test").contains("finds no test"));
    assert!(project.read("no-package").contains("no such package 'absent'"));
}
