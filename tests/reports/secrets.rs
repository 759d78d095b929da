//! Values that an environment or a request has named as secrets, in all that is stored or printed.

use base64::prelude::*;
use serde_json::{Value, json};

use crate::project::{DRIVER, Project, Ran, toolchain};
use crate::suite::{FORMATS, Reports};

/// Every secret has this in it several times, so no mutant of one is without it.
const MARK: &str = "zq7";
const KEY: &str = "zq7/zq7+\"zq7\"-key";

/// Runs httpmut with `variables`, which are written as for a shell.
fn drive_with(project: &Project, variables: &str, arguments: &str) -> Ran {
    let ran = project.shell(&format!("{variables} {DRIVER} {arguments}"));
    assert_clean(arguments, &format!("{}{}", ran.stdout, ran.stderr));
    ran
}

#[track_caller]
fn assert_clean(what: &str, text: &str) {
    // The last three are the mark, three times over, at each offset in Base64.
    let marks = [MARK, "enE3enE3", "cTd6cTd6", "N3pxN3px"].map(str::to_lowercase);
    let text = text.to_lowercase();
    let around =
        |at: usize| String::from_utf8_lossy(&text.as_bytes()[at.saturating_sub(80)..at + 3]);
    let leak = marks.iter().find_map(|mark| text.find(mark)).map(around);
    assert_eq!(leak, None, "{what}");
}

/// Looks at every stored file, and at every report of a process that knows no secret.
fn assert_output_is_clean(project: &Project) -> Reports {
    for entry in walkdir::WalkDir::new(project.path("httpmut.out")) {
        let path = entry.unwrap().into_path();
        let bytes = std::fs::read(&path).unwrap_or_default();
        let bytes = zstd::decode_all(&bytes[..]).unwrap_or(bytes);
        // The packed data is looked at below. Its Base64 could have the mark by chance.
        let is_packed = |line: &&str| line.contains("application/gzip");
        let text = String::from_utf8_lossy(&bytes);
        let text = Vec::from_iter(text.lines().filter(|line| !is_packed(line))).join("\n");
        assert_clean(
            &path.to_string_lossy(),
            &format!("{}\n{text}", path.file_name().unwrap().display()),
        );
    }
    let reports = Reports::of(project);
    FORMATS.iter().filter(|it| **it != "html").for_each(|it| assert_clean(it, reports.text(it)));
    assert_clean("the page's data", &reports.unpacked_page());
    reports
}

fn verdicts(reports: &Reports) -> Vec<[Value; 2]> {
    reports.rows().iter().map(|row| ["id", "status"].map(|key| row[key].clone())).collect()
}

const CLIENT: &str = r#"exports.logIn = async (shop, key, password, tenant) => {
  const headers = { authorization: `Basic ${btoa(`ann:${password}`)}`, "x-tenant": tenant };
  const body = JSON.stringify({ jsonrpc: "2.0", method: "enter", tenant });
  const login = await (await fetch(`${shop}/login?tenant=${tenant}`, { method: "POST", headers, body })).json();
  const me = await (await fetch(`${shop}/me`, { headers: { cookie: `sid=${login.ticket}` } })).json();
  return { echo: login.echo, home: login.home, ticket: login.ticket, town: me.town };
};
exports.notify = async (shop, bot) => ({ said: (await (await fetch(`${shop}/bot${bot}/send`)).json()).said });
"#;

#[test]
fn no_secret_of_a_captured_run_is_stored_or_printed_and_the_tests_get_the_real_ones() {
    if !toolchain(["node"]) {
        return;
    }
    let project = Project::new();
    project.write("client.cjs", CLIENT).write("shop.test.cjs", include_str!("secret_client.cjs"));
    project.write("vault", "zq7zq7zq7zq7pass zq7zq7zq7-session zq7zq7zq7:bot zq7-tenant");
    let key = format!("SHOP_API_KEY='{KEY}'");
    let flags = "--operators PVR,SCA --schedule pooled";
    let command = "-- env WRAPPED_SECRET=zq7zq7zq7-wrapped node --test shop.test.cjs";
    drive_with(&project, &key, &format!("{flags} {command}")).success();
    let reports = assert_output_is_clean(&project);

    let rows = reports.rows();
    let row = |path: &str| rows.iter().find(|row| row["path"] == path).unwrap();
    assert_eq!([&row("/echo")["status"], &row("/echo")["before"]], ["killed", "***"]);
    assert_eq!([&row("/user")["status"], &row("/user")["before"]], ["survived", "ann"]);
    assert_eq!(row("/user")["endpoint"], "POST 127.0.0.1/login#enter");
    assert_eq!(
        [&row("/said")["status"], &row("/said")["endpoint"]],
        ["survived", "GET 127.0.0.1/{id}/send"]
    );
    let is_link =
        |finding: &Value| finding["kind"] == "link-ignored" && finding["path"] == "/ticket";
    assert!(reports.findings().iter().any(is_link), "{}", reports.text("text"));

    let id = row("/echo")["id"].as_str().unwrap();
    for arguments in ["list --format jsonl", &format!("show {id}"), "accept --baseline known.json"]
    {
        drive_with(&project, "", arguments).success();
    }
    assert_clean("the baseline", &project.read("known.json"));
    drive_with(&project, &key, &format!("replay {id} --operators PVR,SCA {command}")).exits(1);

    drive_with(&project, &key, "suggest").exits(2).says("Set the variable WRAPPED_SECRET");
    let patch = drive_with(&project, &format!("{key} WRAPPED_SECRET=zq7zq7zq7-wrapped"), "suggest");
    assert!(patch.stdout.contains("Bath"), "{patch:?}");
    assert_output_is_clean(&project);

    let again = format!("{flags} --incremental --baseline known.json {command}");
    drive_with(&project, "SHOP_API_KEY=zq7zq7zq7-renewed", &again)
        .success()
        .says("2 of 2 recordings are reused");
    assert_eq!(verdicts(&assert_output_is_clean(&project)), verdicts(&reports));
}

#[test]
fn the_copy_of_a_recording_has_no_secret_and_gives_the_same_results() {
    let (key, sent) = ("zq7zq7zq7-KEY", "zq7zq7zq7-sent");
    let entry = |content: Value| {
        let request = json!({"method": "GET", "url": format!("http://a.test/{key}"), "headers": [{"name": "X-Api-Key", "value": sent}]});
        json!({"request": request, "response": {"status": 200, "headers": [], "content": content}})
    };
    let body = json!({"echo": key, "other": sent, key: {"count": 1}, "town": "Bath"}).to_string();
    let entries = [
        entry(json!({"text": body})),
        entry(json!({"text": BASE64_STANDARD.encode(&body), "encoding": "base64"})),
    ];
    let project = Project::new();
    project.write("a.har", format!("{:#}", json!({"log": {"entries": entries}})));
    // PyYAML breaks such a body into lines, here in the middle of the key.
    let packed = BASE64_STANDARD.encode(json!([key]).to_string());
    let (start, rest) = packed.split_at(12);
    let response = format!(
        "    status: {{code: 200}}\n    body:\n      string: !!binary |\n        {start}\n        {rest}\n"
    );
    project.write("b.yaml", format!("interactions:\n- request: {{method: GET, uri: /b}}\n  response:\n{response}version: 1\n"));
    let check = r#"grep -c "a.test/$(cat vault)" a.har | grep -q 2 && grep -qF "echo\\\":\\\"$(cat vault)\\" a.har"#;
    project.write("vault", key).script("check", &format!("{check} && grep -q town a.har"));
    let run = "--fixtures a.har --fixtures b.yaml --operators PVR,SCA,SRE,OPR,KCS,UEV,TRB --schedule pooled --test-exe ./check";
    let ran = drive_with(&project, &format!("SHOP_TOKEN={key}"), run).success();

    project.shell("mkdir away && mv a.har b.yaml away").success();
    let reports = assert_output_is_clean(&project);
    assert_eq!(reports.text("text"), ran.stdout);
    project.shell("mv away/* .").success();
    let listed =
        project.drive(&format!("list --format jsonl {}", run.split(" --schedule").next().unwrap()));
    let ids = |rows: Vec<Value>| Vec::from_iter(rows.iter().map(|row| row["id"].clone()));
    assert_eq!(ids(reports.rows()), ids(listed.success().rows()));

    // Only with the real key do the tests pass, and the finding about the town get fixed.
    project.script("check", &format!("{check} && grep -q Bath a.har"));
    let rechecked = drive_with(&project, "", "recheck");
    assert!(
        rechecked.stdout.lines().any(|line| line.starts_with("fixed") && line.contains("/town")),
        "{rechecked:?}"
    );
    assert_output_is_clean(&project);
}

#[test]
fn quoted_output_loses_a_known_secret_and_keeps_what_is_no_secret() {
    let project = Project::new();
    let said = "1 true enabled 300000 a.test/x";
    project
        .write(".env", "export FILED_TOKEN='zq7zq7-filed' # for the shop\n")
        .write("a.json", "[1]");
    project.script(
        "check",
        &format!("echo {said} $A_SECRET zq7zq7-filed zq7zq7-in-url zq7zq7-i...l; false"),
    );
    let variables = "A_SECRET=zq7zq7-own DATABASE=db://ann:zq7zq7-in-url@a.test USE_TOKEN=1 \
        NEEDS_PASSWORD=true AUTH=enabled MAX_TOKENS=300000 COOKIE_DOMAIN=a.test";
    let ran = drive_with(&project, variables, "--fixtures a.json --test-exe ./check");
    ran.exits(3).says(&format!("{said} *** *** *** ***"));
}
