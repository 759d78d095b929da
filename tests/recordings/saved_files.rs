//! Files as people and recorders really save them.

use std::os::unix::fs::symlink;

use serde_json::json;

use crate::mutants::{cassette, column, gzip, list, mutated, raw, with_file};

/// Asserts that negating the file's one `true` changes these texts, and no other byte.
#[track_caller]
fn flips(name: &str, text: &str, changes: &[(&str, &str)]) {
    let project = with_file(name, text);
    assert_eq!(list(&project, "--operators BPR").len(), 1, "{text}");
    let expected = changes.iter().fold(text.to_owned(), |text, (old, new)| text.replace(old, new));
    assert_eq!(mutated(&project, "BPR"), expected);
}

const FLIP: (&str, &str) = ("true", "false");

#[test]
fn odd_names_marks_and_spellings_stay_as_they_are() {
    let text = "\u{feff}{\r\n\t\"é\": [123456789012345678901234567890, 2.0, 1E400, \"\\ud83d\\/\"],\r\n\t\"ok\": true\r\n}";
    for name in ["no extension", "Größe #1.JSON", "wrong.yaml"] {
        flips(name, text, &[FLIP]);
    }
    let ran =
        with_file("a", text).drive("list --fixtures data --format jsonl --operators EAS").success();
    assert!(
        ran.stdout.contains(r#""before":[123456789012345678901234567890,2.0,1E400,"\ud83d\/"]"#)
    );
}

#[test]
fn a_body_inside_a_json_string_keeps_its_escapes() {
    let text = r#"{"log": {"entries": [{"request": {}, "response": {"status": 200, "content": {"text": "[\"\u00e9\/é\ud83d\ude00\udc00\",\ntrue]"}}}]}}"#;
    flips("a.har", text, &[FLIP]);
}

#[test]
fn utf_16_and_compressed_files_are_served_the_same_way() {
    let wide = |text: &str| -> Vec<u8> { text.encode_utf16().flat_map(u16::to_le_bytes).collect() };
    let project = with_file("a.json", wide("\u{feff}[\"é\", true]"));
    assert_eq!(
        raw(&project, &list(&project, "--operators BPR")[0]),
        wide("\u{feff}[\"é\", false]")
    );
    let project = with_file("a.json.gz", gzip(b"[true]"));
    project.write("out.gz", raw(&project, &list(&project, "--operators BPR")[0]));
    assert_eq!(project.shell("gzip -dc out.gz").success().stdout, "[false]");
}

#[test]
fn of_duplicate_keys_only_the_last_counts_and_all_are_removed() {
    let project = with_file("a.json", r#"{"a": true, "b": 0, "\u0061": false}"#);
    assert_eq!(column(&list(&project, "--operators BPR"), "before"), ["false"]);
    let removal = list(&project, "--operators OPR").pop().unwrap();
    assert_eq!(raw(&project, &removal), br#"{"b": 0}"#);
}

#[test]
fn a_length_follows_the_body_only_if_it_was_right() {
    flips("c.yaml", &cassette(r#"CONTENT-length: ["6"]"#, r#""[true]""#), &[FLIP, ("6", "7")]);
    flips("c.yaml", &cassette(r#"Content-Length: ["60"]"#, r#""[true]""#), &[FLIP]);
    // An editor has put a line break after the body that the length is of.
    flips("c.yaml", &cassette(r#"Content-Length: ["6"]"#, r#""[true]\n""#), &[FLIP, ("6", "7")]);
    let latin = json!({"recorded_with": "betamax/0.9", "http_interactions": [{"response": {
        "status": {"code": 200}, "headers": {"Content-Length": "10"}, "body": {"encoding": "ISO-8859-1", "string": "[\"é\",true]"},
    }}]});
    flips("c.json", &latin.to_string(), &[FLIP, ("10", "11")]);
    let nock = r#"[{"scope": "http://a", "path": "/", "response": [ 1.0, "\u00e9", true ], "rawHeaders": ["Content-Length", "13"]}]"#;
    flips("c.json", nock, &[FLIP, ("13", "14")]);
    let go = "interactions:\n- request: {url: /}\n  response: {code: 200, content_length: 6, body: \"[true]\"}\n";
    flips("c.yaml", go, &[FLIP, ("6", "7")]);
}

#[test]
fn a_parsed_body_has_the_length_of_pythons_dump() {
    let text = cassette("content-length: ['30']", "x").replace(
        "body:\n      string: x",
        "parsed_body:\n    - é: true\n    - 1.0e-07\n    - ''\n    - null # end",
    );
    // json.dumps([{"é": True}, 1e-07, "", None]) has 35 characters.
    let new = mutated(&with_file("c.yaml", text.replace("30", "35")), "BPR");
    assert!(new.contains("[\"36\"]}\n    parsed_body: [{\"\\u00e9\": false}, 1.0e-07, \"\", null] # end\nversion: 1"), "{new}");
}

#[test]
fn plain_empty_and_absent_bodies_are_read_whatever_the_headers_say() {
    flips("c.yaml", &cassette("Content-Encoding: [gzip]", r#""[true]""#), &[FLIP]);
    for body in ["''", "null", "", "!!binary ''", "'<html>'", "'{\"cut\": '"] {
        let headers =
            "Content-Encoding: [gzip], Content-Length: ['512'], Content-Type: [application/json]";
        let project = with_file("c.yaml", cassette(headers, body).replace("GET", "HEAD"));
        assert_eq!(
            column(&list(&project, ""), "operator"),
            ["R2XX", "R4XX", "R5XX", "CTC", "CTD", "CPC"]
        );
        assert!(mutated(&project, "R4XX").contains("['512']"));
    }
}

#[test]
fn a_block_scalar_at_the_end_of_the_file_has_no_final_newline() {
    let text = cassette(r#"Content-Length: ["6"]"#, "| # a > b\n        [true]")
        .replace("\nversion: 1\n", "");
    flips("c.yaml", &text, &[("| # a > b\n        [true]", "\"[false]\""), ("6", "7")]);
}

#[test]
fn a_mutant_of_an_anchored_response_changes_one_exchange_only() {
    let text = "interactions:\n- request: &q {uri: /a, headers: &h {A: [b]}}\n  response: &r\n    status: &s {code: 200}\n    \
                headers: &t\n      Location: [/b]\n    body: {string: '[true]'}\n- request: {uri: /b, headers: *h}\n  response: *r\n\
                - request: {uri: /c}\n  response:\n    <<: *r\n    status: *s\n    headers: {<<: *t}\n";
    let project = with_file("c.yaml", text);
    assert_eq!(column(&list(&project, "--operators BPR"), "line"), ["7", "9", "12"]);
    let values = |project| column(&list(project, "--operators R2XX,LHC,BPR"), "before");
    let original = values(&project);
    let rows = list(&project, "--operators R2XX,LHC,BPR");
    let changed: Vec<_> = rows.iter().map(|row| with_file("c.yaml", raw(&project, row))).collect();
    for (index, changed) in changed.iter().enumerate() {
        let mut expected = original.clone();
        expected[index] = column(&rows, "after").remove(index);
        assert_eq!(values(changed), expected);
        assert!(changed.read("data/c.yaml").contains("headers: *h"));
    }
    assert_eq!(rows.len(), 9);
}

#[test]
fn location_is_dropped_from_every_layout_of_headers() {
    let tuple = |name: &str| format!("\n    - !!python/tuple\n      - {name}\n      - [/b]");
    let (location, other) = (tuple("Location"), tuple("Other"));
    for (old, new) in [
        (format!("{location}{other}"), other.as_str()),
        (format!("{other}{location}"), &other),
        (location.clone(), " []"),
        ("\n      location:\n      - /b".into(), " {}"),
        (
            "\n      A: |\n        a\n      Location: /b\n      B:".into(),
            "\n      A: |\n        a\n      B:",
        ),
        ("\n      A:\n      Location: /b".into(), "\n      A:"),
    ] {
        let with = |headers: &str| cassette("", "''").replace(" {}", headers);
        assert_eq!(mutated(&with_file("c.yaml", with(&old)), "LHD"), with(new));
    }
}

#[test]
fn streams_and_home_grown_text_keep_a_value_a_line() {
    for (name, text, path) in [
        ("a.jsonl", "{\"a\": 1}\r\n\r\n{\"ok\": true}", "/1/ok"),
        ("a.sse", ": hi\n\nevent: x\ndata: {\"a\": 1}\n\ndata:[true]\n\ndata: [DONE]\n\n", "/1/0"),
        ("a.txt", "[GET /users] at noon\n200\n  {\"ok\": true}\n{not json}\n", "/0/ok"),
    ] {
        flips(name, text, &[FLIP]);
        assert_eq!(list(&with_file(name, text), "--operators BPR")[0]["path"], path);
    }
    flips("c.yaml", &cassette("", r#""data: [true]\n\ndata: [DONE]\n\n""#), &[FLIP]);
}

#[test]
fn of_curls_output_the_last_response_is_mutated() {
    flips(
        "r",
        "HTTP/1.1 100 Continue\r\n\r\nHTTP/2 200 \r\ncontent-length: 6\r\n\r\n[true]",
        &[FLIP, ("6", "7")],
    );
    flips(
        "r",
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n6\r\n[true]\r\n0\r\n\r\n",
        &[FLIP, ("6", "7")],
    );
    assert_eq!(
        mutated(&with_file("r", "HTTP/1.1 200 OK\nA: b\n\nhi"), "R2XX"),
        "HTTP/1.1 201 Created\nA: b\n\nhi"
    );
}

#[test]
fn php_vcrs_json_keeps_its_braces_in_pairs() {
    let body = r#"{"a": {"b": 1, "c": 2}}"#;
    let text = json!([{"request": {"method": "GET", "url": "/"}, "response": {"status": 200, "body": body}}]);
    let new = mutated(&with_file("c", text.to_string()), "TRB");
    assert_eq!(new.matches('{').count(), new.matches('}').count(), "{new}");
}

#[test]
fn a_body_file_is_counted_once_however_many_stubs_name_it() {
    let stub = r#"{"request": {"url": "/"}, "response": {"bodyFileName": "b.json"}}"#;
    let project = with_file("__files/b.json", "[true]");
    project
        .write("data/mappings/1.json", format!(r#"{{"mappings": [{stub}, {stub}]}}"#))
        .write("data/mappings/2.json", stub);
    let rows = list(&project, "--operators BPR");
    assert_eq!(
        [column(&rows, "file"), column(&rows, "body_file")],
        [["data/mappings/1.json"], ["data/__files/b.json"]]
    );
    assert_eq!(raw(&project, &rows[0]), b"[false]");
    assert_eq!(list(&project, "--operators R2XX").len(), 3);
}

#[test]
fn linked_folders_are_followed_and_a_file_with_two_names_is_read_once() {
    let project = with_file("real.json", "[1]");
    project.write("elsewhere/b.json", "[1]");
    for (target, link) in
        [("../elsewhere", "data/linked"), ("real.json", "data/alias.json"), (".", "data/loop")]
    {
        symlink(target, project.path(link)).unwrap();
    }
    assert_eq!(
        column(&list(&project, "--files"), "file"),
        ["data/linked/b.json", "data/real.json"]
    );
}

#[test]
fn a_body_that_only_resembles_a_cassette_is_a_body() {
    for body in [
        json!({"responses": [{"response": "yes"}]}),
        json!({"interactions": [{"type": "like"}], "version": 1}),
        json!({"log": {"entries": ["started"]}}),
        json!({"request": {"method": "card"}, "response": {"status": "approved"}}),
        json!([{"scope": "read", "path": "/"}]),
        json!([]),
    ] {
        assert_eq!(
            list(&with_file("a.json", body.to_string()), "--files")[0]["format"],
            "JSON",
            "{body}"
        );
    }
}

#[test]
fn an_empty_list_among_nocks_files_is_an_empty_cassette() {
    let project = with_file("used.json", r#"[{"scope": "http://a", "path": "/", "status": 200}]"#);
    project.write("data/unused.json", "[]");
    project
        .drive("list --fixtures data")
        .success()
        .says("data/unused.json: it is an empty cassette");
}

#[test]
fn a_status_with_a_point_and_rows_in_a_list_are_still_recognised() {
    for (text, format) in [
        (r#"{"request": {"url": "/"}, "response": {"status": 200.0}}"#, "WireMock"),
        (r#"[{"Status Code": "200", "Body": {}}]"#, "HttpMutator"),
    ] {
        let project = with_file("a.json", text);
        assert_eq!(list(&project, "--files")[0]["format"], format);
        assert_eq!(column(&list(&project, "--operators R2XX"), "before"), ["200"]);
    }
}
