//! Commands that filter or replace the variables by which httpmut's code is loaded into Python.

use crate::project::{DRIVER, Project, Ran, installed, toolchain};
use crate::results::assert_uses_as_commented;

const CLIENT: &str = r#"import json

def pet(client):
    response = client.get("https://pets.test/rex")
    response.raise_for_status()  # => status unchecked
    body = response.json()
    return body["name"], body["age"]  # => name checked, age unchecked

async def events(client):
    async with client.stream("GET", "https://pets.test/events") as response:
        async for line in response.aiter_lines():
            yield json.loads(line)["kind"], response.headers["etag"]  # => kind checked, etag unchecked
"#;

/// These use httpx2, and run under both pytest and unittest.
const TESTS: &str = r#"import unittest, httpx2, pets

class Pets(unittest.IsolatedAsyncioTestCase):
    def test_name(self):
        mock = httpx2.MockTransport(lambda _: httpx2.Response(200, json={"name": "Rex", "age": 3}))
        self.assertEqual(pets.pet(httpx2.Client(transport=mock))[0], "Rex")

    async def test_events(self):
        async def lines():
            yield b'{"kind": "fed"}\n'
        mock = httpx2.MockTransport(lambda _: httpx2.Response(200, content=lines(), headers={"ETag": "a1"}))
        self.assertEqual([kind async for kind, _ in pets.events(httpx2.AsyncClient(transport=mock))], ["fed"])
"#;

/// Runs `command` in a project that also has the `file`, with its client in `src`. The PATH has the
/// wrappers, and a Python with pytest.
fn assert_traced_behind(command: &str, (file, text): (&str, &str)) {
    let [python, wrappers] = ["capture/python/bin", "wrappers/bin"].map(installed);
    if !toolchain([&python, &wrappers.join("tox")]) {
        return;
    }
    let project = Project::new();
    project.write("src/pets.py", CLIENT).write("test_pets.py", TESTS).write(file, text);
    let system = std::env::var("PATH").unwrap();
    let path = format!("{}:{}:{system}", python.display(), wrappers.display());
    let drive = |flags: &str| {
        let arguments =
            format!("{flags} --schedule pooled --operators R4XX,NPR,PVR,HVR -- {command}");
        Ran::of(project.command(DRIVER).args(arguments.split(' ')).env("PATH", &path)).success()
    };
    drive("--quick");
    assert_uses_as_commented(&project, &["src/pets.py"]);
    let told = drive("doctor").stdout;
    assert!(told.contains("Forking    yes"), "{told}");
}

#[test]
fn tox_hands_on_httpmuts_variables_and_its_tests_are_forked() {
    let settings = "[testenv]
skip_install = true
allowlist_externals = pytest
set_env = PYTHONPATH = src
commands = pytest --disable-plugin-autoload";
    assert_traced_behind("tox -q", ("tox.ini", settings));
}

#[test]
fn a_nox_session_may_replace_the_import_path() {
    let session = "import nox
@nox.session(python=False)
def tests(session):
    session.run('pytest', '--disable-plugin-autoload', env={'PYTHONPATH': 'src'})";
    assert_traced_behind("nox", ("noxfile.py", session));
}

#[test]
fn a_recipe_may_replace_the_import_path() {
    if toolchain(["make"]) {
        let recipe = "test:\n\tPYTHONPATH=src python -m unittest\n";
        assert_traced_behind("make test", ("Makefile", recipe));
    }
}

#[test]
fn a_script_may_replace_the_import_path_and_start_python_by_its_path() {
    let script = format!(
        "PYTHONPATH=src {} -m unittest\n",
        installed("capture/python/bin/python").display()
    );
    assert_traced_behind("sh check", ("check", &script));
}
