//! The tests of an API under the runners that see it only from outside: Playwright and newman.

use std::io::Read;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::node::{assert_judged_as_commented, judged, run, with_packages};
use crate::results::{finding, list, report};

/// Each probe starts the runner and the server anew, and the server has a fixed port.
const FEW_PROBES: &str = "--operators PVR,OPR --jobs 1";

/// A free port, for a server whose address is in the tests' settings.
fn free_port() -> String {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string()
}

const SERVER: &str = r#"
require("express")()
  .get("/health", (request, response) => response.json({ up: true }))
  .post("/sessions", (request, response) => response.json({ token: "open-sesame" }))
  .get("/users/:id", (request, response) => {
    if (request.query.token !== "open-sesame") return response.sendStatus(401);
    response.json({ name: "Ann", email: "ann@example.com" });
  })
  .listen(PORT, "127.0.0.1", (error) => (error ? process.exit(1) : console.log("ready")));
"#;

const PLAYWRIGHT_SETTINGS: &str = r#"
module.exports = {
  projects: [{ name: "api" }],
  use: { baseURL: "http://127.0.0.1:PORT" },
  webServer: { command: "node server.js", url: "http://127.0.0.1:PORT/health" },
};
"#;

/// The type takes up lines that the compiled code lacks.
const PLAYWRIGHT_TESTS: &str = r#"
import { expect, test } from "@playwright/test";

interface User {
  name: string;
}

test.describe("users", () => {
  let token: string;

  test.beforeAll(async ({ request }) => {
    ({ token } = await (await request.post("/sessions")).json()); // => POST /sessions: token checked
  });

  test("has a name", async ({ request }) => {
    const response = await request.get("/users/1", { params: { token } }); // => GET /users/{id}: name checked, email unchecked
    const user: User = await response.json();
    expect(user.name).toBe("Ann");
  });

  test.skip("is not ready", () => {});
});
"#;

#[test]
fn playwrights_tests_are_named_and_ask_its_web_server() {
    let port = free_port();
    let [server, settings] = [SERVER, PLAYWRIGHT_SETTINGS].map(|text| text.replace("PORT", &port));
    let files = [
        ("server.js", &*server),
        ("playwright.config.js", &settings),
        ("api.spec.ts", PLAYWRIGHT_TESTS),
    ];
    let Some(report) =
        assert_judged_as_commented(&format!("{FEW_PROBES} -- playwright test"), &files)
    else {
        return;
    };
    let test = &finding(&report, "unchecked", "/email")["test"];
    assert_eq!(test, "api.spec.ts::[api] > users > has a name");
    assert_eq!(report["checked"]["unseen"], 0);
}

/// The second item needs the token that the first has stored.
fn collection() -> String {
    let item = |name: &str, method: &str, path: &str, script: &str| {
        json!({
            "name": name,
            "request": { "method": method, "url": format!("{{{{base}}}}{path}") },
            "event": [{ "listen": "test", "script": { "exec": [script] } }],
        })
    };
    let store = "pm.globals.set('token', pm.response.json().token)";
    let check = "pm.test('name', () => pm.expect(pm.response.json().name).to.equal('Ann'))";
    let users = [item("Get a user", "GET", "/users/1?token={{token}}", check)];
    let items =
        [item("Log in", "POST", "/sessions", store), json!({ "name": "Users", "item": users })];
    format!("{:#}", json!({ "info": { "name": "API" }, "item": items }))
}

#[track_caller]
fn assert_item_is_a_test(report: &Value, other_states: &[&str]) {
    let state = |used: &Value| format!("{} {} {}", used["endpoint"], used["key"], used["state"]);
    let mut states =
        Vec::from_iter(list(report, "uses").iter().map(|it| state(it).replace('"', "")));
    states.sort();
    let users = ["GET /users/{id} email unchecked", "GET /users/{id} name checked"];
    assert_eq!(states, [&users[..], other_states].concat());

    let line = collection().lines().position(|line| line.contains("Get a user")).unwrap() + 1;
    let found = finding(report, "unchecked", "/email");
    assert_eq!(found["test"], "api.json::Users > Get a user");
    assert_eq!((&found["file"], &found["line"]), (&json!("api.json"), &json!(line)));
}

#[test]
fn newmans_items_are_tests_also_under_a_script_that_starts_the_server() {
    let port = free_port();
    let script = format!(
        "node server.js | (read ready && newman run api.json --global-var base=http://127.0.0.1:{port}; \
         echo $? >code; kill $(cat server.pid)) 2>/dev/null; exit $(cat code)"
    );
    let server = SERVER.replace("PORT", &port)
        + r#"require("node:fs").writeFileSync("server.pid", String(process.pid));"#;
    let files = [("server.js", &*server), ("run.sh", &script), ("api.json", &collection())];
    let Some(project) = judged(&format!("{FEW_PROBES} -- sh run.sh"), &files) else { return };
    assert_item_is_a_test(&report(&project), &["POST /sessions token checked"]);
}

#[test]
fn newman_is_found_under_npx_against_a_server_that_is_running() {
    let port = free_port();
    let Some((project, node)) = with_packages() else { return };
    project.write("server.js", SERVER.replace("PORT", &port)).write("api.json", collection());
    let mut server = project.command(node).arg("server.js").stdout(Stdio::piped()).spawn().unwrap();
    server.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    let ran = run(
        &project,
        &format!(
            "--server 127.0.0.1:{port} -- npx newman run api.json --global-var base=http://127.0.0.1:{port}"
        ),
    );
    server.kill().unwrap();
    server.wait().unwrap();
    ran.success();
    // The token is left alone, since a later request carries it to a server that may keep state.
    assert_item_is_a_test(&report(&project), &[]);
}
