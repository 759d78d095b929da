//! A body wrapped as each recorder would keep it.

use std::io::Write;

use httpmut_recording::syntax::strings::to_base64;
use serde_json::{Value, json};

/// A file whose first exchange has status 201, a Content-Type, a Location and the body. The text
/// of any second exchange holds `WITNESS`.
pub(super) struct Cassette {
    pub(super) name: &'static str,
    pub(super) bytes: Vec<u8>,
    pub(super) sidecar: Option<Vec<u8>>,
}

pub(super) const WITNESS: &str = r#"[ 2.0 , 1e3 ]"#;
const TYPE: &str = "application/json; charset=utf-8";
const URL: &str = "https://api.test/things/7";

fn base64(bytes: &[u8]) -> String {
    String::from_utf8(to_base64(bytes)).unwrap()
}

pub(super) fn compressed(coding: &str, bytes: &[u8]) -> Vec<u8> {
    let (mut out, level) = (Vec::new(), flate2::Compression::best());
    match coding {
        "gzip" => flate2::write::GzEncoder::new(&mut out, level).write_all(bytes),
        "zlib" => flate2::write::ZlibEncoder::new(&mut out, level).write_all(bytes),
        "deflate" => flate2::write::DeflateEncoder::new(&mut out, level).write_all(bytes),
        "br" => brotli::CompressorWriter::new(&mut out, 4096, 5, 16).write_all(bytes),
        _ => zstd::stream::copy_encode(bytes, &mut out, 3),
    }
    .unwrap();
    out
}

/// In JSON's escapes, which YAML shares for all that the tests' bodies hold.
fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

fn vcrpy(body: &str, extra_headers: &str) -> String {
    format!(
        "# recorded once\ninteractions:\n- request: {{method: GET, uri: '{URL}'}}\n  response:\n    {body}\n    \
         headers:\n      Location:\n      - /next?a=1\n      content-type: ['{TYPE}']  # why\n{extra_headers}    \
         status: {{code: 201, message: Created}}\n- request: {{method: GET, uri: '{URL}'}}\n  response:\n    \
         body: {{string: '{WITNESS}'}}\n    headers: {{}}\n    status: {{code: 200, message: OK}}\nversion: 1\n"
    )
}

fn har(content: Value, extra_headers: &[(&str, &str)]) -> String {
    let headers = [("Content-Type", TYPE), ("Location", "/next")];
    let headers: Vec<_> = headers
        .iter()
        .chain(extra_headers)
        .map(|(name, value)| json!({"name": name, "value": value}))
        .collect();
    let request = json!({"method": "GET", "url": URL});
    let entries = json!([
        {"request": request, "response": {"status": 201, "statusText": "Created", "headers": headers, "content": content}},
        {"request": request, "response": {"status": 200, "headers": [], "content": {"text": WITNESS}}},
    ]);
    format!("{:#}", json!({"log": {"entries": entries}}))
}

/// `body` is a JSON object or array. A Content-Length is given where it is the body's own length.
pub(super) fn cassettes(body: &str) -> Vec<Cassette> {
    let length = body.len().to_string();
    let yaml_length = format!("      Content-Length: ['{length}']\n");
    let indented = |text: &str| text.replace('\n', "\n        ");
    let binary = |coding: &str| {
        let text = base64(&compressed(coding, body.as_bytes()));
        let header = format!("      Content-Encoding: [{}]\n", coding.replace("zlib", "deflate"));
        vcrpy(
            &format!(
                "body:\n      string: !!binary |\n        {}\n        {}",
                &text[..4],
                &text[4..]
            ),
            &header,
        )
    };
    let gzip = compressed("gzip", body.as_bytes());
    let halves = [&gzip[..9], &gzip[9..]];
    let headers = json!({"Content-Type": TYPE, "Content-Length": length, "Location": "/next"});
    let bare_headers = json!({"Location": "/next", "Content-Type": TYPE});
    let request = json!({"method": "GET", "url": URL, "uri": URL});
    let inline = |document: Value| format!("{document:#}").replace("\"BODY\"", body);
    let ruby = |body: Value| json!({"http_interactions": [{"request": request, "response": {"status": {"code": 201, "message": "Created"}, "headers": headers, "body": body}}]});
    let nock = |body: Value, coding: &[&str]| {
        let headers = [&["Content-Type", TYPE, "Location", "/next"], coding].concat();
        json!([{"scope": "https://api.test:443", "method": "GET", "path": "/things/7", "status": 201, "response": body, "rawHeaders": headers}])
    };
    let wiremock = |key: &str, body: &str| json!({"request": {"method": "GET", "url": "/things/7"}, "response": {"status": 201, "headers": bare_headers, key: body}});
    let pact = |entry: Value| json!({"consumer": {}, "provider": {}, "interactions": [entry]});
    let term = [&[131, 109][..], &(gzip.len() as u32).to_be_bytes(), &gzip].concat();
    let quoted_body = format!("body: {{string: {}}}", quoted(body));
    let texts = [
        ("quoted.yaml", vcrpy(&quoted_body, &yaml_length)),
        ("crlf.yaml", format!("\u{feff}{}", vcrpy(&quoted_body, &yaml_length).replace('\n', "\r\n"))),
        ("block.yaml", vcrpy(&format!("content: |-  # text\n        {}", indented(body)), &yaml_length)),
        ("parsed.yaml", vcrpy(&format!("parsed_body: {}", indented(body)), "")),
        ("gzip.yaml", binary("gzip")),
        ("zlib.yaml", binary("zlib")),
        ("deflate.yaml", binary("deflate")),
        ("brotli.yaml", binary("br")),
        ("zstd.yaml", binary("zstd")),
        ("ruby.json", ruby(json!({"encoding": "UTF-8", "string": body})).to_string()),
        ("ruby64.json", ruby(json!({"base64_string": base64(body.as_bytes())})).to_string()),
        ("go.yaml", format!("version: 2\ninteractions:\n- request: {request}\n  response:\n    code: 201\n    status: 201 Created\n    headers: {headers}\n    body: {}", quoted(body))),
        ("responses.yaml", format!("responses:\n- response:\n    method: GET\n    url: {URL}\n    status: 201\n    content_type: {TYPE}\n    headers:\n      Location: /next\n    body: {}\n", quoted(body))),
        ("php.json", json!([{"request": request, "response": {"status": {"code": "201"}, "headers": headers, "body": body}}]).to_string()),
        ("exvcr.json", json!([{"request": request, "response": {"type": "ok", "status_code": ["HTTP/1.1", 201, "Created"], "headers": bare_headers, "binary": true, "body": base64(&term)}}]).to_string()),
        ("nock.json", inline(nock("BODY".into(), &[]))),
        ("nock-hex.json", nock(json!(halves.map(hex::encode)), &["Content-Encoding", "gzip"]).to_string()),
        ("text.har", har(json!({"text": body}), &[("content-length", &length)])),
        ("polly.har", har(json!({"encoding": "base64", "text": json!(halves.map(base64)).to_string()}), &[("content-encoding", "gzip")])),
        ("playwright.har", har(json!({"_file": "body.bin"}), &[("content-length", &length)])),
        ("mappings/inline.json", inline(wiremock("jsonBody", "BODY"))),
        ("mappings/base64.json", wiremock("base64Body", &base64(body.as_bytes())).to_string()),
        ("mappings/file.json", wiremock("bodyFileName", "body.bin").to_string()),
        ("pact3.json", inline(pact(json!({"request": {"path": "/"}, "response": {"status": 201, "headers": bare_headers, "body": "BODY"}})))),
        ("pact4.json", pact(json!({"type": "Synchronous/HTTP", "request": {"path": "/"}, "response": {"status": 201, "headers": headers, "body": {"encoded": "json", "content": body}}})).to_string()),
        ("row.json", inline(json!({"Status Code": 201, "Headers": bare_headers, "Body": "BODY"}))),
        ("raw.http", format!("HTTP/1.1 201 Created\r\nContent-Type: {TYPE}\r\nLocation: /next\r\nContent-Length: {length}\r\n\r\n{body}")),
        ("bare.json", body.to_owned()),
    ];
    let packed = ("packed.yaml.gz", compressed("gzip", texts[0].1.as_bytes()));
    let files = texts.into_iter().map(|(name, text)| (name, text.into_bytes())).chain([packed]);
    let has_sidecar = |name: &str| matches!(name, "playwright.har" | "mappings/file.json");
    files
        .map(|(name, bytes)| Cassette {
            name,
            bytes,
            sidecar: has_sidecar(name).then(|| body.into()),
        })
        .collect()
}
