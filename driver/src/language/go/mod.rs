//! Go, which has no agent: httpmut reads what its test binaries print.

mod panic;
mod runner;

use heck::{ToSnakeCase, ToUpperCamelCase};
use memchr::memmem;

use crate::language::interface::*;

pub(super) static LANGUAGE: Language = Language {
    name: "go",
    runners: &[&runner::RUNNER],
    untapped: &["a Go RoundTripper"],
    extensions: &[("go", &["go"])],
    test_path: Some(r"_test\.go$"),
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
        member: |key| member_name(key).map(|name| format!(".{}", with_initialisms(&name))),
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
