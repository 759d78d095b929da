//! `export`.

use serde_json::{Value, json};

use crate::mutants::{cassette, column, list, with_file};
use crate::project::Project;
use crate::responses::{ITEM, essence, intended};

const HEADERS: &str = r#"{"Content-Type": "application/json; charset=utf-8", "Location": "/a"}"#;

fn rows_project() -> Project {
    let first =
        format!(r#"{{"id": "first", "Status Code": 201, "Headers": {HEADERS}, "Body": {ITEM}}}"#);
    with_file(
        "rows.jsonl",
        first + "\n\n" + r#"{"Status Code": 200, "Headers": {}, "Body": [ 1 ]}"#,
    )
}

fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn export(project: &Project, flags: &str) -> String {
    let ran = project.drive(&format!("export --fixtures data --output out {flags}")).success();
    project.read(ran.stdout.trim_end())
}

/// Asserts that the responses are those that `list` describes, in order.
fn are_the_listed_mutants(project: &Project, responses: &[Value]) {
    let originals = [
        json!({"status": 201, "headers": serde_json::from_str::<Value>(&HEADERS.to_lowercase()).unwrap(), "body": ITEM}),
        json!({"status": 200, "body": "[1]"}),
    ];
    let expected = list(project, "").into_iter().map(|row| {
        intended(&essence(&originals[row["exchange"].as_u64().unwrap() as usize]), &row)
    });
    assert_eq!(responses.iter().map(essence).collect::<Vec<_>>(), expected.collect::<Vec<_>>());
}

#[test]
fn a_row_is_the_whole_mutated_response_in_httpmutators_shape() {
    let project = rows_project();
    let rows = lines(&export(&project, ""));
    assert!(rows.iter().all(|row| row.as_object().unwrap().keys().eq([
        "Status Code",
        "Headers",
        "Body"
    ])));
    let response = |row: &Value| {
        let headers = json!({"content-type": row["Headers"]["Content-Type"], "location": row["Headers"]["Location"]});
        json!({"status": row["Status Code"], "headers": headers, "body": row["Body"].to_string()})
    };
    are_the_listed_mutants(&project, &rows.iter().map(response).collect::<Vec<_>>());
}

#[test]
fn meta_fields_trace_a_row_to_its_response_and_place() {
    let project = rows_project();
    let flags = "--operators R2XX,CPC,LHD,BPR";
    let rows = lines(&export(&project, &format!("--include-meta {flags}")));
    let paths = [
        "Status Code",
        "Headers/content-type/charset",
        "Headers/location",
        "Body/tags/1",
        "Status Code",
    ];
    assert_eq!(column(&rows, "_hm_original_json_path"), paths);
    assert_eq!(column(&rows, "_hm_original_id")[3..], ["first", "data/rows.jsonl#1"]);
    assert_eq!(column(&rows, "_hm_operator"), column(&list(&project, flags), "operator"));
    assert_eq!(column(&rows, "_httpmut_id"), column(&list(&project, flags), "id"));
}

#[test]
fn any_body_is_exported_and_a_right_length_follows_it() {
    let project = with_file("a.yaml", cassette("Content-Length: ['6'], Vary: [a, b]", "'[true]'"));
    project
        .write("data/b.yaml", cassette("", "!!binary /w=="))
        .write("data/c.yaml", cassette("", "'<p>'"));
    project.write("data/d.sse", "data: [true]\n\n");
    let expected = [
        json!({"Status Code": 201, "Headers": {"Content-Length": "6", "Vary": "a, b"}, "Body": [true]}),
        json!({"Status Code": 200, "Headers": {"Content-Length": "7", "Vary": "a, b"}, "Body": [false]}),
        json!({"Status Code": 201, "Headers": {}, "Body": "/w==", "_httpmut_body_encoding": "base64"}),
        json!({"Status Code": 201, "Headers": {}, "Body": "<p>"}),
        json!({"Status Code": 200, "Headers": {}, "Body": "data: [false]\n\n"}),
    ];
    assert_eq!(lines(&export(&project, "--operators R2XX,BPR")), expected);
}

#[test]
fn har_has_every_field_that_the_specification_requires() {
    let project = rows_project();
    let har: Value =
        serde_json::from_str(&export(&project, "--format har --include-meta")).unwrap();
    let entries = har["log"]["entries"].as_array().unwrap();
    assert_eq!(
        (&har["log"]["version"], &har["log"]["creator"]["name"]),
        (&json!("1.2"), &json!("httpmut"))
    );
    let required = [
        ("", "startedDateTime time request response cache timings"),
        ("/request", "method url httpVersion cookies headers queryString headersSize bodySize"),
        (
            "/response",
            "status statusText httpVersion cookies headers content redirectURL headersSize bodySize",
        ),
        ("/response/content", "size mimeType"),
        ("/timings", "send wait receive"),
    ];
    let response = |entry: &Value| {
        for (object, keys) in required {
            assert!(
                keys.split(' ').all(|key| entry.pointer(&format!("{object}/{key}")).is_some()),
                "{entry}"
            );
        }
        url::Url::parse(entry["request"]["url"].as_str().unwrap()).unwrap();
        let Value::Array(headers) = &entry["response"]["headers"] else { panic!("{entry}") };
        let headers: Value = headers
            .iter()
            .map(|one| (one["name"].as_str().unwrap().to_lowercase(), one["value"].clone()))
            .collect();
        let content = &entry["response"]["content"];
        assert_eq!(content["size"], content["text"].as_str().unwrap().len());
        json!({"status": entry["response"]["status"], "headers": headers, "body": content["text"]})
    };
    are_the_listed_mutants(&project, &entries.iter().map(response).collect::<Vec<_>>());
}

#[test]
fn shards_hold_50_000_rows_and_replace_those_of_an_earlier_export() {
    let row = json!({"Status Code": 200, "Headers": {}, "Body": vec![true; 25]}).to_string() + "\n";
    let project = with_file("rows.jsonl", row.repeat(2001));
    project.write("out/mutants-00007.jsonl.zst", "old").write("out/notes.txt", "mine");
    let ran = project
        .drive("export --fixtures data --output out --format jsonl.zst --operators BPR")
        .success();
    let unpacked = |name| {
        String::from_utf8(
            zstd::decode_all(std::fs::File::open(project.path(name)).unwrap()).unwrap(),
        )
        .unwrap()
    };
    let shards: Vec<_> = ran.stdout.lines().map(unpacked).collect();
    assert_eq!(shards.iter().map(|shard| shard.lines().count()).collect::<Vec<_>>(), [50_000, 25]);
    assert_eq!(lines(&shards[1])[24]["Body"][24], false);
    assert_eq!(
        project.shell("ls out").stdout,
        "mutants-00000.jsonl.zst\nmutants-00001.jsonl.zst\nnotes.txt\n"
    );
}

#[test]
fn csv_counts_mutants_and_keeps_ids_as_text() {
    let project = rows_project();
    project.write("data/z.json", r#"{"id": "=1+1,\"x\"", "Status Code": 200, "Body": [1, 2]}"#);
    let expected = "id,request,R2XX,NPR,total\nfirst,,1,2,3\ndata/rows.jsonl#1,,1,1,2\n\"'=1+1,\"\"x\"\"\",,1,2,3\nTOTAL,,3,5,8\n";
    assert_eq!(export(&project, "--format csv --operators R2XX,NPR"), expected);
}

#[test]
fn csv_keeps_an_id_with_a_full_width_equals_sign_as_text() {
    let project = with_file("a.json", r#"{"id": "＝1+1", "Status Code": 200, "Body": []}"#);
    assert!(export(&project, "--format csv --operators R2XX").contains("\n'＝1+1,,1,1\n"));
}

#[test]
fn a_body_file_is_exported_once_and_a_flawed_file_not_at_all() {
    let project = with_file("__files/b.json", "[true]");
    project.write(
        "data/mappings/a.json",
        r#"{"request": {"url": "/"}, "response": {"bodyFileName": "b.json"}}"#,
    );
    project
        .write("data/rows.jsonl", "{\"Status Code\": 200, \"Body\": [true]}\n{\"Status Code\": 2");
    project
        .drive("export --fixtures data --output out --operators BPR")
        .success()
        .says("data/rows.jsonl: line 2: expected");
    assert_eq!(lines(&project.read("out/mutants.jsonl")).len(), 1);
}

#[test]
fn a_failed_export_loses_nothing() {
    let project = with_file("mutants.jsonl", "[1]\n");
    project.drive("export --fixtures data --output data").exits(2).says("is among the fixtures");
    project
        .drive("export --fixtures data --output data/mutants.jsonl")
        .exits(2)
        .says("cannot write to");
    project.write("broken.json", "{").drive("export --fixtures broken.json --output data").exits(2);
    assert_eq!(project.shell("ls data; cat data/*").stdout, "mutants.jsonl\n[1]\n");
}
