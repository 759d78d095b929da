//! The library taps for Python, with the real mocks.

use crate::project::{Project, installed, toolchain};
use crate::results::{FLAGS, assert_usual_verdicts, first_of, owner, rows};

/// The interpreter that has the libraries, unless the test must be skipped.
pub fn python() -> Option<String> {
    let python = installed("capture/python/bin/python");
    toolchain([&python]).then(|| python.display().to_string())
}

#[test]
fn every_mock_is_tapped_once_under_pytest() {
    let Some(python) = python() else { return };
    let project = Project::new();
    project.write("test_mocks.py", include_str!("mocks_test.py"));
    project
        .drive(&format!("{FLAGS} -- {python} -m pytest --disable-plugin-autoload -p requests_mock"))
        .success();
    assert_usual_verdicts(
        &project,
        "test_responses test_requests_mock test_respx test_respx_async test_mock_transport \
         test_aioresponses test_vcr_requests test_vcr_httpx test_vcr_aiohttp test_both_taps \
         shared_response",
    );
    for row in rows(&project) {
        let origin = if owner(&row) == "test_both_taps" { "socket" } else { "library" };
        assert_eq!(row["origin"], origin, "{row}");
    }
    assert_eq!(first_of(&project, "test_respx", "request"), "GET https://api.test/thing");
}

const UNITTEST: &str = r#"
import sys, unittest
import requests, responses

class Client(unittest.TestCase):
    @responses.activate
    def test_thing(self):
        responses.get("https://api.test/thing", json={"checked": 1, "unchecked": 2})
        response = requests.get("https://api.test/thing")
        self.assertEqual((response.status_code, response.json()["checked"]), (200, 1))
        self.assertFalse({"httpx", "aiohttp"} & set(sys.modules))
        self.assertTrue(sys.has_own_sitecustomize)
"#;

#[test]
fn unittest_is_tapped_with_no_other_library_imported_and_the_users_sitecustomize_kept() {
    let Some(python) = python() else { return };
    let project = Project::new();
    project.write("test_client.py", UNITTEST);
    project.write("site/sitecustomize.py", "import sys\nsys.has_own_sitecustomize = True\n");
    let mut drive = project.command(crate::project::DRIVER);
    drive.args(FLAGS.split(' ')).args(["--", &python, "-m", "unittest"]);
    crate::project::Ran::of(drive.env("PYTHONPATH", project.path("site"))).success();
    assert_usual_verdicts(&project, "test_thing");
}

#[test]
fn a_version_that_a_tap_does_not_know_gets_a_message_and_no_verdict() {
    let Some(python) = python() else { return };
    let project = Project::new();
    project.write("requests.py", "__version__ = '3.0.0'\n").write("t.py", "import requests\n");
    project.drive(&format!("-- {python} t.py")).exits(3).says("no tap for requests 3.0.0");
}
