//! Go. Its agent is compiled into the tests by way of an `overlay`. A test binary without it is read by what it has `printed`.

mod overlay;
mod panic;
mod points;
mod printed;
mod runner;
mod structs;
mod style;

use std::collections::HashMap;
use std::sync::LazyLock;

use heck::{ToSnakeCase, ToUpperCamelCase};
use memchr::memmem;
use regex::regex;

use crate::language::interface::*;
use crate::language::test_files::SOURCE_FILES;

pub(super) static LANGUAGE: Language = Language {
    name: "go",
    runners: &[&runner::WITH_AGENT, &runner::WITHOUT_AGENT],
    tapped_libraries: &["net/http", "httptest.ResponseRecorder"],
    // The agent has its tracer in it, so that one build serves every execution.
    tracer: Some(AgentPart {
        files: &[],
        load: |folder, invocation| {
            invocation.env.push(("HTTPMUT_GO_TRACER".into(), folder.into()));
            Ok(())
        },
    }),
    find_schemas: Some(structs::find),
    patching: Some(Patching {
        watcher: None,
        is_compiled: true,
        parse: |TestSource { text, .. }| {
            let points = points::points(text);
            let style = Box::new(style::GoStyle::new(text, &points));
            ((points, Vec::new()), style)
        },
    }),
    extensions: &[("go", &["go"])],
    test_path: Some(r"_test\.go$"),
    import: Some(r#"(?m)^(import |\t)(\w+ )?"[\w./-]+"$"#),
    test_code: Some(r"\*testing\.[TM]\b|\btesting\.TB\b|\bhttptest\.New"),
    file_of_test,
    status_read: Some(r"^[^/]*\.(StatusCode\b[^:]|IsError\(\)|IsSuccess\(\))"),
    escapes_shim,
    printed_exception: panic::read,
    signs: FailureSigns {
        assertions: &["_test.go:"],
        exceptions: &["panic: "],
        // The trace of a panic names the test's file, just as a failed check does.
        certain_exceptions: &["\npanic: "],
        ..FailureSigns::NONE
    },
    folders: &[FolderRule::vendored("go.mod")],
    assertion_styles: &[AssertionStyle {
        words: &["go"],
        result: "got",
        status: "resp.StatusCode",
        header: |name| format!("resp.Header.Get({name})"),
        member,
        test_clients: &[
            (r"\bNewRecorder\(", TestClient::Response { status: "w.Code", body: "got", member }),
            ("", TestClient::Response { status: "resp.StatusCode", body: "got", member }),
        ],
        // A struct that isn't exported only wraps what the caller gets.
        field: |model, name| {
            Some(if model.starts_with(char::is_uppercase) {
                format!(".{name}")
            } else {
                String::new()
            })
        },
        constants: ["true", "false", "nil"],
        escapes: Escapes::FixedWidth,
        length: |list| format!("len({list})"),
        equals: |actual, expected| {
            format!(
                r#"if {actual} != {expected} {{ t.Errorf("got %v, want %v", {actual}, {expected}) }}"#
            )
        },
        ..AssertionStyle::NEUTRAL
    }],
    build_files: &[r"go\.(mod|sum)"],
    settings: &["go.mod", "go.sum"],
    products: Products {
        folders: &["go-build"],
        homes: &[("go/pkg/mod", "GOMODCACHE"), (".cache/go-build", "GOCACHE")],
        ..Products::NONE
    },
    ..Language::EMPTY
};

/// A test's name has its package's folder, unless that is the working folder.
fn file_of_test(test: &str) -> Option<String> {
    static FILES: LazyLock<HashMap<String, &str>> = LazyLock::new(|| {
        let mut files = HashMap::new();
        for path in SOURCE_FILES.iter().filter(|path| path.ends_with("_test.go")) {
            let label = path.rsplit_once('/').map_or(String::new(), |(own, _)| format!("{own}::"));
            let text = text_of(path);
            let names = regex!(r"(?m)^func ((?:Test|Example|Fuzz)\w*)\(").captures_iter(&text);
            files.extend(names.map(|found| (format!("{label}{}", &found[1]), path.as_str())));
        }
        files
    });
    FILES.get(test).map(|path| (*path).to_owned())
}

fn member(key: &str) -> Option<String> {
    member_name(key).map(|name| format!(".{}", with_initialisms(&name)))
}

/// Go's names have some words in capitals.
fn with_initialisms(name: &str) -> String {
    const INITIALISMS: [&str; 9] = ["id", "ip", "api", "url", "uri", "uuid", "html", "http", "ssh"];
    let spelt = |word: &str| match INITIALISMS.contains(&word) {
        true => word.to_uppercase(),
        false => word.to_upper_camel_case(),
    };
    name.to_snake_case().split('_').map(spelt).collect()
}

fn escapes_shim(program: &[u8]) -> Option<&'static str> {
    // The mark starts the build information, which is aligned.
    let mut marks = memmem::find_iter(program, b" Go buildinf:");
    let is_go = marks.any(|at| at % 16 == 1 && program[at - 1] == 0xff);
    is_go.then_some("is a Go program, which opens files without the C library")
}
