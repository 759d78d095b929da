//! The socket tap under JUnit, both in the build tool's own JVM and in the one that httpmut starts.

use crate::project::{DRIVER, Project, Ran, checkout, installed, toolchain};
use crate::results::assert_verdicts;

/// Builds the project as its user would have, and then judges it with the same `command`.
fn assert_captured_once_built(build_file: &str, command: &str, variable: (&str, String)) {
    let (project, build_file) = (Project::new(), checkout().join(build_file));
    let name = build_file.file_name().unwrap().to_str().unwrap();
    project.write(name, std::fs::read(&build_file).unwrap());
    project.write("src/test/java/ClientTest.java", include_str!("ClientTest.java"));
    let (variable, value) = variable;
    Ran::of(project.command("sh").args(["-c", command]).env(variable, &value)).success();

    let flags = "--operators NPR --strategy exhaustive --schedule pooled --";
    let mut drive = project.command(DRIVER);
    Ran::of(drive.args(flags.split(' ')).args(command.split(' ')).env(variable, value)).success();
    assert_verdicts(&project, &[("strong", "+/count"), ("weak", "-/count")]);
}

#[test]
fn each_junit_test_gets_its_own_response_in_a_built_maven_project() {
    if toolchain(["mvn".into(), installed("maven/complete")]) {
        let options =
            format!("-Dmaven.repo.local={} -XX:TieredStopAtLevel=1", installed("maven").display());
        assert_captured_once_built(
            "examples/java/pom.xml",
            "mvn -q -o test",
            ("MAVEN_OPTS", options),
        );
    }
}

#[test]
fn each_junit_test_gets_its_own_response_in_a_built_gradle_project() {
    let gradle = installed("gradle/bin/gradle");
    if toolchain([gradle.clone(), installed("maven/frameworks")]) {
        let home = tempfile::tempdir().unwrap();
        let command = format!(
            "{} --no-daemon --offline -q -Prepository={} test",
            gradle.display(),
            installed("maven").display()
        );
        let home = ("GRADLE_USER_HOME", home.path().display().to_string());
        assert_captured_once_built("tests/runners/jvm/build.gradle", &command, home);
    }
}
