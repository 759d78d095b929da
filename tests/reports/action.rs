//! The steps of the GitHub Action, run as a runner would against a git history.

use crate::project::{DRIVER, Project, Ran, checkout, toolchain};

/// Makes a new shallow checkout of `origin`, as each job gets, and runs the action's steps in it with
/// the `inputs`. The output folder stays, as the cache would keep it.
fn job(project: &Project, inputs: &str) -> Ran {
    let steps = format!(
        r#"rm -rf job path outputs summary; git clone -q --depth 1 "file://$PWD/origin" job
        export RUNNER_TEMP=$PWD GITHUB_PATH=$PWD/path GITHUB_OUTPUT=$PWD/outputs GITHUB_STEP_SUMMARY=$PWD/summary
        export PACKAGE=$PWD/package.tar.gz RELEASE= OUTPUT=$PWD/cache/default SINCE= COMMAND="sh 'check all'" {inputs}
        cd job; "$0/install"; PATH=$(cat ../path):$PATH "$0/run""#
    );
    Ran::of(project.command("bash").args(["-ec", &steps]).arg(checkout().join(".github/action")))
}

#[test]
fn the_action_reuses_its_cache_reports_on_a_change_and_never_reports_an_old_run() {
    if !toolchain(["git", "tar", "bash"]) {
        return;
    }
    let project = Project::new();
    let pack = format!("mkdir -p top/bin; ln -s '{DRIVER}' top/bin; tar -czf package.tar.gz top");
    project.shell(&pack).success();
    let commit = |before: &str| {
        let identity = "-c user.name=tests -c user.email=tests@example.com";
        project
            .shell(&format!("cd origin && {before} && git add -A && git {identity} commit -qm a"))
            .success();
    };
    project.write("origin/data/a.http", "HTTP/1.1 200 OK\n\n{\"a\": 7}");
    project.write("origin/check all", "grep -q '200 OK' data/a.http && grep -q 7 data/a.http");
    commit("git init -q -b main");
    let gate = "ARGUMENTS='--fixtures data --operators NPR,R5XX\n--min-score 100'";

    job(&project, gate).success();
    assert!(project.read("summary").contains("100"));
    project.write("origin/README.md", "This changes no test.");
    commit("true");
    job(&project, gate).success().says("1 of 1 recordings are reused");

    project.write("origin/check all", "cat data/a.http");
    commit("git checkout -q -b weaker");
    for since in ["", "SINCE=main"] {
        let weakened = job(&project, &format!("{gate} {since}")).exits(1);
        assert!(weakened.stdout.contains("::warning file=data/a.http"), "{weakened:?}");
        assert!(project.read("cache/default.sarif").contains("error-accepted"));
        assert!(project.read("outputs").contains("sarif="));
    }

    project.write("origin/check all", "false");
    commit("true");
    job(&project, gate).exits(3);
    assert!(!project.path("summary").exists() && !project.read("outputs").contains("sarif="));
}

#[test]
fn a_moving_tag_installs_the_release_that_the_actions_own_files_belong_to() {
    if !toolchain(["curl", "tar", "bash"]) {
        return;
    }
    let (project, version) = (Project::new(), env!("CARGO_PKG_VERSION"));
    let install = r#"export RUNNER_TEMP=$PWD GITHUB_PATH=$PWD/path GITHUB_SERVER_URL=file://$PWD
        export GITHUB_ACTION_PATH=$0 REPOSITORY=owner/httpmut RELEASE=v0 PACKAGE=
        "$0/.github/action/install""#;
    let pack = format!(
        "mkdir -p top/bin owner/httpmut/releases/download/v{version}; ln -s '{DRIVER}' top/bin
        tar -czf owner/httpmut/releases/download/v{version}/httpmut-{version}-$(uname -m)-linux.tar.gz top"
    );
    project.shell(&pack).success();
    let installed =
        Ran::of(project.command("bash").args(["-ec", install]).arg(checkout())).success();
    assert!(installed.stdout.contains(version), "{installed:?}");
    project.shell("test -x \"$(cat path)/httpmut-drive\"").success();
}
