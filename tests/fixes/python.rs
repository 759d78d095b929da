//! Patches for pytest and unittest.

use crate::project::Project;
use crate::steps::{PYTEST, added, apply_suggested, findings, labelled, python};

const CLIENT: &str = r#"import dataclasses, datetime, json, time

def get(name):
    with open(f"data/{name}.json") as file:
        return json.load(file)

@dataclasses.dataclass
class Owner:
    login: str

class Repo:
    def __init__(self, body):
        self.raw = body
        self.name = body["name"]
        self.forks = body["forks_count"]
        self._private = body["private"]
        self.owner = Owner(body["owner"]["login"])
        self.created = datetime.date.fromisoformat(body["created"])
        self.token = body["access_token"]
        self.stamp = f'{body["etag"]} {time.time():.0f}'

    @property
    def is_private(self):
        return self._private

def repo():
    return Repo(get("repo"))

def tags():
    for tag in get("tags"):
        yield tag["title"].upper()

def stars():
    return get("stars")["count"]
"#;

fn project_with(tests: &str) -> Project {
    let mut project = Project::new();
    project.has_real_waits = true;
    let repo = r#"{"name": "it's \"tea\"", "forks_count": 12, "private": true, "owner": {"login": "ada"},
        "created": "2021-03-14", "access_token": "hunter2hunter2", "etag": "abc"}"#;
    project.write("forge.py", CLIENT).write("test_forge.py", tests).write("data/repo.json", repo);
    project.write("data/tags.json", r#"[{"title": "v1"}, {"title": "v2"}]"#);
    project.write("data/stars.json", r#"{"count": 41}"#);
    project
}

#[test]
fn a_patch_speaks_in_the_terms_of_a_pytest_test_and_recheck_clears_what_it_claims() {
    let Some(python) = python() else { return };
    let project = project_with(
        "import forge\n\ndef test_repo():\n    found = forge.repo()\n    assert found  # It exists.\n\n\
         def test_tags():\n    for tag in forge.tags():\n        assert tag\n\n\
         def test_stars():\n    assert forge.stars() is not None",
    );
    project.drive(&format!("--quick --fixtures data -- {python} {PYTEST}")).success();
    let ran = apply_suggested(&project, "", &["test_forge.py", "forge.py"]);
    let expected = [
        r#"assert found.name == "it's \"tea\"""#,
        "assert found.forks == 12",
        "assert found.is_private is True",
        r#"assert found.owner.login == "ada""#,
        r#"assert found.created.isoformat() == "2021-03-14""#,
        "tags = []",
        "tags.append(tag)",
        "assert len(tags) == 2",
        r#"assert tags[0] == "V1""#,
    ];
    assert_eq!(added(&ran.stdout), expected);
    assert!(!ran.stderr.contains("hunter2"));
    ran.says("The value is a secret")
        .says("differs from run to run")
        .says("No variable of test_forge.py::test_stars holds the value")
        .says("the result of `forge.stars(...)`");
    let is_claimed =
        |one: &&serde_json::Value| one["suggestion"].as_str().unwrap().starts_with("in ");
    let claimed = findings(&project).iter().filter(is_claimed).count();

    let rechecked = project.drive("recheck").exits(1);
    assert_eq!(labelled(&rechecked, "fixed").len(), claimed, "{}", rechecked.stdout);
    let standing = labelled(&rechecked, "stands  unchecked").join("\n");
    assert_eq!(standing.lines().count(), 3, "{standing}");
    assert!(
        ["access_token", "etag", "count"].iter().all(|key| standing.contains(key)),
        "{standing}"
    );
    assert_eq!(project.drive("suggest").success().stdout, "");
}

#[test]
fn unittest_gets_its_own_methods_in_a_file_as_windows_saves_it() {
    let Some(python) = python() else { return };
    let tests = "\u{feff}import unittest\nimport forge\n\nclass TestForge(unittest.TestCase):\n\
                 \tdef test_stars(self):\n\t\tstars = forge.stars()\n\t\tself.assertIsNotNone(stars, 'none')\n\
                 \t\tstars = None\n";
    let project = project_with(&tests.replace('\n', "\r\n"));
    project.drive(&format!("--quick --fixtures data/stars.json -- {python} -m unittest")).success();
    apply_suggested(&project, "", &["test_forge.py"]);
    let patched = project.read("test_forge.py");
    assert!(
        patched.ends_with("'none')\r\n\t\tself.assertEqual(stars, 41)\r\n\t\tstars = None\r\n"),
        "{patched:?}"
    );
    project.drive("recheck").success();
}

#[test]
fn nothing_is_asserted_of_a_test_s_own_copy_or_of_a_value_that_differs_between_cases() {
    let Some(python) = python() else { return };
    let project = project_with(
        "import json, pytest, forge\n\n@pytest.fixture\ndef served():\n    return json.load(open('data/stars.json'))\n\n\
         def test_echo(served):\n    expected = json.load(open('data/stars.json'))\n    \
         assert forge.stars() == expected['count']\n\n\
         @pytest.mark.parametrize('position', [0, 1])\ndef test_tag(position):\n    \
         tag = list(forge.tags())[position]\n    assert tag\n",
    );
    let fixtures = "--fixtures data/stars.json --fixtures data/tags.json";
    project.drive(&format!("--quick {fixtures} -- {python} {PYTEST}")).success();
    let ran = project.drive("suggest").success().says("expects the very fixture that it serves");
    assert_eq!(ran.says("from case to case").stdout, "");
}

#[test]
fn a_captured_response_gets_a_patch_for_one_cause() {
    let Some(python) = python() else { return };
    let project = Project::new();
    let client = "import requests\n\ndef age():\n    return requests.get('http://api.test/pet').json()['age']\n\n\
                  def size():\n    return requests.get('http://api.test/box').json()['size']\n";
    let test = |key: &str, path: &str| {
        format!(
            "\n@responses.activate\ndef test_{key}():\n    \
             responses.get('http://api.test/{path}', json={{'{key}': 3, 'id': 1}})\n    {key} = pets.{key}()\n    \
             assert {key} > -1e30\n"
        )
    };
    project.write("pets.py", client);
    project.write(
        "test_pets.py",
        format!("import responses, pets\n{}{}", test("age", "pet"), test("size", "box")),
    );
    project.drive(&format!("--quick --operators NPR -- {python} {PYTEST}")).success();
    let causes = project.drive("report --format json").success().json()["causes"].clone();
    let position = causes
        .as_array()
        .unwrap()
        .iter()
        .position(|cause| cause["message"].as_str().unwrap().starts_with("size"));
    let cause = format!("--cause {}", position.unwrap() + 1);
    project.drive(&format!("recheck {cause}")).exits(1);
    assert_eq!(
        added(&apply_suggested(&project, &cause, &["test_pets.py"]).stdout),
        ["assert size == 3"]
    );
    assert_eq!(labelled(&project.drive(&format!("recheck {cause}")).success(), "fixed").len(), 1);
    project.drive("suggest --cause 9").exits(2).says("numbered from 1");
}
