//! Bodies that are not plain JSON, and what must follow a change to a body.

use serde_json::json;

use crate::mutants::{column, list, mutated, raw, with_file};
use crate::project::{Project, toolchain};

fn response(headers: &str, body: impl AsRef<[u8]>) -> Project {
    with_file(
        "a.http",
        [format!("HTTP/1.1 200 OK\n{headers}\n\n").as_bytes(), body.as_ref()].concat(),
    )
}

/// The body after the mutant of `operator` at `path`.
fn body_after(project: &Project, operator: &str, path: &str) -> String {
    let rows = list(project, &format!("--operators {operator}"));
    let file = raw(project, rows.iter().find(|row| row["path"] == path).unwrap());
    String::from_utf8(file).unwrap().split_once("\n\n").unwrap().1.to_owned()
}

const XML: &str = "<?xml version='1.0'?>\r\n<!-- list --><l xmlns='u' ok='true'><a>1</a><b/> <a id=\"x\">R&amp;D</a></l>";

#[test]
fn xml_has_fields_for_its_text_attributes_and_elements() {
    let project = response("Content-Type: text/xml", XML);
    let paths = |operator| column(&list(&project, &format!("--operators {operator}")), "path");
    assert_eq!(paths("OPR,OTPR"), ["/l/@ok", "/l/a", "/l/a/1/@id", "/l/a/1/#text", "/l/b"]);
    assert_eq!(list(&project, "--operators PVR")[1]["before"], "R&D");
    assert!(paths("NPS,PTC,OPA,R5XX").iter().all(String::is_empty));

    assert_eq!(body_after(&project, "BPR", "/l/@ok"), XML.replace("true", "false"));
    assert_eq!(body_after(&project, "OPR", "/l/@ok"), XML.replace(" ok='true'", ""));
    let [first, second] = ["<a>1</a>", "<a id=\"x\">R&amp;D</a>"];
    assert_eq!(body_after(&project, "EAS", "/l/a"), XML.replace(first, "").replace(second, ""));
    assert!(body_after(&project, "AEE", "/l/a").contains(&format!("{second}<b/> {first}")));
}

#[test]
fn every_mutant_of_xml_is_well_formed_and_differs() {
    if toolchain(["python3"]) {
        let project = response("Content-Type: text/xml", XML);
        let rows = list(&project, "--operators all");
        for (number, row) in rows.iter().filter(|row| row["part"] == "body").enumerate() {
            project.write(&format!("mutants/{number}"), raw(&project, row));
        }
        let check = "import glob, xml.etree.ElementTree as tree\n\
                     read = lambda name: tree.canonicalize(open(name, newline='').read().split('\\n\\n')[1])\n\
                     mutants = [read(name) for name in glob.glob('mutants/*')]\n\
                     assert len(mutants) > 15 and read('data/a.http') not in mutants";
        project.write("check.py", check).shell("python3 check.py").success();
    }
}

#[test]
fn xml_keeps_to_the_limits_and_expands_no_entity() {
    let entities = "<?xml version='1.0'?><!DOCTYPE a [<!ENTITY x SYSTEM 'data/a.http'><!ENTITY y '&x;&x;'>]><a>&y;</a>";
    assert_eq!(list(&response("A: b", entities), "--operators PVR")[0]["before"], "&y;");
    let deep = format!("{}{}", "<a>".repeat(600), "</a>".repeat(600));
    response("Content-Type: text/xml", deep)
        .drive("list --fixtures data")
        .exits(2)
        .says("nested deeper");
}

#[test]
fn a_form_and_json_after_a_prefix_and_over_several_lines_are_changed_in_place() {
    let form = response("Content-Type: application/x-www-form-urlencoded", "ok=true&name=a+b&n=1");
    assert_eq!(list(&form, "--operators PVR")[0]["before"], "a b");
    assert_eq!(body_after(&form, "OPR", "/ok"), "name=a+b&n=1");
    assert_eq!(body_after(&form, "OPR", "/name"), "ok=true&n=1");
    assert!(
        body_after(&form, "SCA", "/name")
            .bytes()
            .all(|byte| byte.is_ascii_graphic() && byte != b'/')
    );

    for prefix in [")]}'\n", ")]}',\r\n", "while(1);"] {
        let project = response("A: b", format!("{prefix}{{\n\"ok\": true}}"));
        assert_eq!(body_after(&project, "BPR", "/ok"), format!("{prefix}{{\n\"ok\": false}}"));
    }
    let events = "data: {\"a\": 1,\ndata:  \"ok\": true}\n\ndata: [true]\n";
    let project = response("A: b", events);
    assert_eq!(column(&list(&project, "--operators BPR"), "path"), ["/0/ok", "/1/0"]);
    assert!(body_after(&project, "OPR", "/0/ok").starts_with("data: {\"a\": 1}\n"));
}

#[test]
fn a_body_keeps_the_characters_of_its_charset() {
    // The second byte of this character is a backslash in ASCII.
    let project =
        response("Content-Type: application/json; charset=Shift_JIS", b"[\"\x95\x5c\", true]");
    assert_eq!(list(&project, "--operators SPR")[0]["before"], "表");
    assert!(
        raw(&project, &list(&project, "--operators BPR")[0]).ends_with(b"[\"\x95\x5c\", false]")
    );
    let project = response("A: b", b"<?xml version='1.0' encoding='ISO-8859-1'?><a>caf\xe9</a>");
    assert_eq!(list(&project, "--operators SPR")[0]["before"], "café");
}

#[test]
fn a_checksum_that_was_right_stays_right() {
    if toolchain(["python3"]) {
        let project = Project::new();
        let write = "import base64, hashlib, sys, zlib\n\
            body = sys.argv[1].encode()\n\
            b64 = lambda name: base64.b64encode(hashlib.new(name, body).digest()).decode()\n\
            crc = base64.b64encode(zlib.crc32(body).to_bytes(4, 'big')).decode()\n\
            print(f'''HTTP/1.1 200 OK\nContent-MD5: {b64('md5')}\nDigest: SHA-256={b64('sha256')},sha={b64('sha1')}\n\
            Content-Digest: sha-512=:{b64('sha512')}:\nx-amz-crc32: {zlib.crc32(body)}\n\
            x-amz-checksum-crc32: {crc}\nx-amz-checksum-sha256: wrong\n\n{sys.argv[1]}''', end='')";
        project.write("write.py", write);
        let file = |body| project.shell(&format!("python3 write.py {body}")).success().stdout;
        assert_eq!(mutated(&with_file("a.http", file("[true]")), "BPR"), file("[false]"));
    }
}

#[test]
fn a_template_is_kept_whole_or_replaced_whole() {
    let template = "{{randomValue length=8 type='NUMERIC'}}";
    let body = json!({"id": template, "url": format!("{template}/items/cup")});
    let stub = json!({"request": {"url": "/a"}, "response": {"jsonBody": body}});
    let project = with_file("a.json", stub.to_string());
    for seed in 0..8 {
        for row in list(&project, &format!("--operators PVR,SCA,SRE --seed {seed}")) {
            let after = row["after"].as_str().unwrap();
            assert!(after.starts_with(template) || !after.contains(['{', '}']), "{row}");
            assert_ne!(row["after"], row["before"]);
        }
    }
    let named = json!({"request": {"url": "/a"}, "response": {"bodyFileName": "{{request.path.[1]}}.json"}});
    with_file("mappings/a.json", named.to_string())
        .drive("list --fixtures data")
        .says("name is a template");
}

#[test]
fn new_kinds_of_body_are_judged_outside_the_score_and_the_others_are_counted() {
    let project =
        response("Content-Type: text/xml", "<a><read>true</read><unread>true</unread></a>");
    project.write(
        "data/page.http",
        "HTTP/1.1 200 OK\nContent-Type: text/html; charset=utf-8\n\n<p>Hello",
    );
    project.write("data/b.json", "[true]");
    project.script("check", "cat data/* && grep -q '<read>true' data/a.http");
    let summary = project.drive("--fixtures data --operators BPR,OPR -- ./check").success().stdout;
    assert!(summary.contains("Some bodies get no mutants: 1 text/html."), "{summary}");
    let report = project.drive("report --format json").success().json();
    assert_eq!((&report["counts"]["killed"], report["score"].as_f64()), (&json!(2), Some(0.0)));
    assert!(summary.contains("check 1 of the 1 field"), "{summary}");
}
