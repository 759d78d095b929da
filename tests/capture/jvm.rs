//! The socket tap under JUnit, both in Maven's own JVM and in the one that httpmut starts.

use crate::project::{DRIVER, Project, Ran, checkout, installed, toolchain};
use crate::results::assert_verdicts;

#[test]
fn each_junit_test_gets_its_own_response() {
    if !toolchain(["mvn".into(), installed("maven/complete")]) {
        return;
    }
    let project = Project::new();
    project.write("pom.xml", std::fs::read(checkout().join("examples/java/pom.xml")).unwrap());
    project.write("src/test/java/ClientTest.java", include_str!("ClientTest.java"));
    let options =
        format!("-Dmaven.repo.local={} -XX:TieredStopAtLevel=1", installed("maven").display());
    let mut drive = project.command(DRIVER);
    drive.args(
        "--operators NPR --strategy exhaustive --schedule pooled -- mvn -q -o test".split(' '),
    );
    Ran::of(drive.env("MAVEN_OPTS", options)).success();
    assert_verdicts(&project, &[("strong", "+/count"), ("weak", "-/count")]);
}
