//! The tracer for Python.

use crate::project::{DRIVER, Project, Ran, toolchain};
use crate::results::{assert_uses_as_commented, pytest};

#[test]
fn captured_responses_are_traced_through_each_library_and_into_models() {
    let Some(tests) = pytest() else { return };
    let project = Project::copy_of("tests/uses/libraries");
    project.drive(&format!("--quick --capture {tests}")).success();
    assert_uses_as_commented(&project, &["shop.py"]);
}

pub const CLIENT: &str = r#"import json
def pet(name):
    body = json.load(open(f"data/{name}.json"))
    return (
        body["name"],  # => name checked
        body["age"],  # => age unchecked
    )
"#;

/// A project whose client is in the `file`, and whose one test is the script `check.py`.
pub fn pets(file: &str) -> Option<Project> {
    let project = toolchain(["python3"]).then(Project::new)?;
    project.write(file, CLIENT).write("data/rex.json", r#"{"name": "Rex", "age": 3, "unread": 1}"#);
    project.write("check.py", "import pets\nassert pets.pet('rex')[0] == 'Rex'\n");
    Some(project)
}

#[test]
fn an_installed_client_is_named_by_its_file_in_the_checkout() {
    let Some(project) = pets("src/pets/__init__.py") else { return };
    let environment = tempfile::tempdir().unwrap();
    let installed = environment.path().join("site-packages");
    project.shell(&format!("cp -R src {}", installed.display())).success();
    let mut drive = project.command(DRIVER);
    drive
        .args(["--quick", "--fixtures", "data", "--", "python3", "check.py"])
        .env("PYTHONPATH", installed)
        .env("PYTEST_CURRENT_TEST", "test_that_starts_httpmut (call)");
    Ran::of(&mut drive).success();
    assert_uses_as_commented(&project, &["src/pets/__init__.py"]);
}

#[test]
fn a_plain_script_is_traced_behind_a_shell_that_replaces_the_import_path() {
    let Some(project) = pets("src/pets.py") else { return };
    project.drive("--quick --fixtures data -- sh -c 'PYTHONPATH=src python3 check.py'").success();
    assert_uses_as_commented(&project, &["src/pets.py"]);
}

#[test]
fn a_client_as_windows_saves_it_has_the_same_uses_and_lines() {
    let Some(project) = pets("pets.py") else { return };
    project.write("pets.py", format!("\u{FEFF}{}", CLIENT.replace('\n', "\r\n")));
    let summary = project.drive("--quick --fixtures data -- python3 check.py").success().stdout;
    assert_uses_as_commented(&project, &["pets.py"]);
    assert!(summary.contains("pets.py:6  body[\"age\"],  # => age unchecked\n"), "{summary}");
}

#[test]
fn tests_in_which_the_tracer_sees_no_client_get_fields_and_a_remark() {
    let Some(project) = pets("pets.py") else { return };
    let test = "import json, unittest
class Pets(unittest.TestCase):
    def test_name(self):
        self.assertEqual(json.load(open('data/rex.json'))['name'], 'Rex')";
    project.write("test_pets.py", test);
    let ran = project.drive("--fixtures data --operators PVR -- python3 -m unittest").success();
    assert!(ran.stdout.contains("The tracer saw no client read"), "{}", ran.stdout);
}
