//! Each example's own script, whose weak test misses what its strong test catches.

use std::path::Path;

use crate::project::{DRIVER, Project, Ran, installed, toolchain};
use crate::verdicts::verdicts;

/// Runs the example on the numbers alone, and gives the verdicts on the number of forks.
fn forks(project: &Project, flags: &[&str]) -> Vec<String> {
    let path = format!(
        "{}:{}",
        Path::new(DRIVER).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let maven =
        format!("-Dmaven.repo.local={} -XX:TieredStopAtLevel=1", installed("maven").display());
    let mut run = project.command("./run");
    Ran::of(
        run.args(["--operators", "NPR", "--skip-operators", "NNR", "--timeout", "300"])
            .args(flags)
            .env("PATH", path)
            .env("MAVEN_OPTS", maven),
    )
    .success();
    verdicts(project).into_iter().filter(|line| line.contains("forks_count")).collect()
}

fn expected(killer: &str) -> [String; 2] {
    [format!("strong/forks_count killed +{killer}"), "weak/forks_count survived".to_owned()]
}

#[test]
fn the_c_example_runs_under_googletest() {
    if toolchain(["make", "c++", "/usr/include/gtest", "/usr/include/cjson"]) {
        let [killed, survived] = expected("Repository.Strong");
        let found = forks(&Project::copy_of("examples/c"), &["--kill-matrix"]);
        assert_eq!(found, [killed, survived + " -Repository.Weak"]);
    }
}

#[test]
fn the_node_example_runs_on_nock() {
    let modules = installed("node/node_modules");
    if toolchain(["npm".into(), modules.clone()]) {
        let project = Project::copy_of("examples/node");
        project.shell(&format!("ln -sfnT '{}' node_modules", modules.display()));
        assert_eq!(forks(&project, &[]), expected("test/forge.test.js::strong"));
    }
}

#[test]
fn the_go_example_runs_on_go_vcr() {
    if toolchain(["go"]) {
        assert_eq!(forks(&Project::copy_of("examples/go"), &[]), expected("TestStrong"));
    }
}

#[test]
fn the_ruby_example_runs_on_vcr() {
    let project = Project::copy_of("examples/ruby");
    if project.shell("ruby -rvcr -rwebmock -e 1").code != Some(0) {
        return crate::project::skip("ruby, vcr or webmock is missing");
    }
    assert_eq!(forks(&project, &[]), expected("forge_test.rb::RepositoryTest > test_strong"));
}

#[test]
fn the_java_example_runs_under_maven_and_leaves_no_mutant_in_its_target_folder() {
    if toolchain(["mvn".into(), installed("maven/complete")]) {
        let project = Project::copy_of("examples/java");
        let [killed, survived] = expected("forge.RepositoryTest::strong");
        let found = forks(&project, &["--schedule", "pooled", "--kill-matrix"]);
        assert_eq!(found, [killed, survived + " -forge.RepositoryTest::weak"]);
        project.shell("diff -r -x forge src/test/resources target/test-classes").success();
        let report = project.read("target/surefire-reports/TEST-forge.RepositoryTest.xml");
        assert!(!report.contains("<failure"));
    }
}
