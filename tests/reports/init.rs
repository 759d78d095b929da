//! What httpmut proposes to a user who names no command, and the files that `init` writes.

use crate::project::Project;

const NPM: (&str, &str) = ("package.json", "\u{feff}{\"scripts\": {\"test\": \"jest\"}}");

fn project(files: &[(&str, &str)]) -> Project {
    let project = Project::new();
    for (name, text) in files {
        project.write(name, text);
    }
    project
}

#[test]
fn the_one_obvious_command_is_proposed_and_not_run() {
    let cases: [(&[_], _); 8] = [
        (&[NPM], "--quick -- npm test"),
        (&[("tests/unit/test_a.py", "def test(): pass")], "--quick -- pytest"),
        (
            &[("test/test_a.py", "import unittest")],
            "--quick -- python3 -m unittest discover -s test",
        ),
        (&[("test_a.py", "import unittest"), ("tox.ini", "deps = pytest")], "--quick -- pytest"),
        (
            &[
                ("go.mod", ""),
                ("package.json", r#"{"scripts": {"test": "echo no test specified"}}"#),
            ],
            "--quick -- go test ./...",
        ),
        (&[("pom.xml", ""), ("mvnw", "")], "-- ./mvnw -q -o test"),
        (&[("build.gradle.kts", "")], "-- gradle --offline test"),
        (&[(".rspec", ""), ("Gemfile", "")], "-- bundle exec rspec"),
    ];
    for (files, proposed) in cases {
        let project = project(files);
        project.drive("").exits(2).says(&format!("run\n\n    httpmut-drive {proposed}\n\n"));
        assert!(!project.path("httpmut.out").exists());
    }
    Project::new().drive("").exits(2).says("Usage:");
}

#[test]
fn init_guesses_no_command_where_there_are_several_or_none() {
    let both = project(&[NPM, ("go.mod", "")]);
    both.drive("").exits(2).says("-- go test ./...").says("-- npm test");
    both.drive("init").exits(2).says("`go test ./...` or `npm test`");
    assert!(!both.path("httpmut.toml").exists());
    Project::new().drive("init").exits(2).says("init -- COMMAND");
}

#[test]
fn init_writes_settings_that_a_run_uses_and_replaces_no_file() {
    let project = Project::new();
    project
        .write("a.http", "HTTP/1.1 200 OK\n\n[7]")
        .script("check", r#"grep -q 7 a.http && [ "$1" = 'a "b\' ]"#);
    project.drive(r#"init -- ./check 'a "b\'"#).success();
    project.drive("").success();
    assert!(project.drive("report --format json").json()["counts"]["killed"].as_u64() > Some(0));

    let settings = project.read("httpmut.toml");
    project.drive("init -- true").exits(2).says("httpmut.toml exists already");
    project.drive("init --ci --action team/httpmut@v1").success();
    project.drive("init --ci").exits(2).says("httpmut.yml exists already");
    assert_eq!(project.read("httpmut.toml"), settings);
    assert!(project.read(".github/workflows/httpmut.yml").contains(r#"uses: "team/httpmut@v1""#));
}
