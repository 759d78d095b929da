//! The socket tap under JUnit, both in Maven's own JVM and in the one that httpmut starts.

use crate::project::{DRIVER, Project, Ran, checkout, installed, toolchain};
use crate::results::assert_verdicts;

#[test]
fn each_junit_test_gets_its_own_response_in_a_project_that_has_been_built() {
    if !toolchain(["mvn".into(), installed("maven/complete")]) {
        return;
    }
    let project = Project::new();
    project.write("pom.xml", std::fs::read(checkout().join("examples/java/pom.xml")).unwrap());
    project.write("src/test/java/ClientTest.java", include_str!("ClientTest.java"));
    let options =
        format!("-Dmaven.repo.local={} -XX:TieredStopAtLevel=1", installed("maven").display());
    let run = |program, arguments: &str| {
        Ran::of(project.command(program).args(arguments.split(' ')).env("MAVEN_OPTS", &options))
    };
    run("mvn", "-q -o test").success();
    run(DRIVER, "--operators NPR --strategy exhaustive --schedule pooled -- mvn -q -o test")
        .success();
    assert_verdicts(&project, &[("strong", "+/count"), ("weak", "-/count")]);
}
