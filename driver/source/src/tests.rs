//! The changes that each kind of code gets.

use std::path::Path;
use std::sync::Arc;

use super::{Channels, Source, Switch};

/// Every mutant of `code`, which is the body of a function in a file with this extension.
fn mutants(extension: &str, code: &str) -> Vec<String> {
    let (before, after) = match extension {
        "go" => ("package p\nfunc f() {\n", "\n}\n"),
        "java" => ("class C { void f() {\n", "\n} }\n"),
        _ => ("void f(void) {\n", "\n}\n"),
    };
    let text = Arc::new([before, code, after].concat().into_bytes());
    let source = Source::read(&Path::new("file").with_extension(extension), text).unwrap();
    assert_eq!(source.flaw, None);
    let changes = source.sites.iter().flat_map(|site| &site.changes);
    let files = changes.map(|change| String::from_utf8(source.changed(change).unwrap()).unwrap());
    files.map(|file| file[before.len()..file.len() - after.len()].to_owned()).collect()
}

#[track_caller]
fn assert_has(extension: &str, code: &str, expected: &[&str]) {
    let mutants = mutants(extension, code);
    for one in expected {
        assert!(mutants.iter().any(|mutant| mutant == one), "no {one:?} in {mutants:#?}");
    }
}

#[test]
fn every_language_swaps_the_same_operators() {
    let swaps: [(&str, &[&str]); 14] = [
        ("+", &["-"]),
        ("-", &["+"]),
        ("<<", &[">>"]),
        (">>", &["<<"]),
        ("==", &["!="]),
        ("!=", &["=="]),
        ("<", &["==", "<=", ">", ">="]),
        ("<=", &["==", "<", ">", ">="]),
        (">", &["==", "<", "<=", ">="]),
        (">=", &["==", "<", "<=", ">"]),
        ("&&", &["||", "&"]),
        ("||", &["&&"]),
        ("&", &["&&", "|"]),
        ("|", &["&"]),
    ];
    for extension in ["c", "cc", "java", "go"] {
        for (old, new) in swaps {
            let fits_go = |new: &&&str| !matches!((old, **new), ("&", "&&") | ("&&", "&"));
            let new = new.iter().filter(|symbol| extension != "go" || fits_go(symbol));
            let expected: Vec<_> = new.map(|new| format!("x = a {new} b;")).collect();
            assert_eq!(mutants(extension, &format!("x = a {old} b;")), expected, "{extension}");
        }
        assert_eq!(mutants(extension, "x &= a; x |= b;"), ["x |= a; x |= b;", "x &= a; x &= b;"]);
        assert_eq!(mutants(extension, "x = !a;"), ["x = a;"]);
    }
}

#[test]
fn a_swap_keeps_the_tree() {
    assert_has("c", "x = a && b && c;", &["x = (a || b) && c;", "x = a && b || c;"]);
    assert_has("c", "x = a || b && c;", &["x = a && (b && c);", "x = a || (b || c);"]);
    assert_has("c", "x = a | b & c;", &["x = a & (b & c);", "x = a | (b && c);"]);
    assert_has("java", "x = a == b < c;", &["x = a == (b == c);"]);
    assert_has("go", "x = a + b & c", &["x = a + (b | c)"]);
    assert_has("go", "x = a + b | c", &["x = (a + b) & c"]);
    assert_has("cc", "x = a and b or c;", &["x = a & b or c;", "x = a and b && c;"]);
}

#[test]
fn new_tokens_never_run_into_their_neighbours() {
    assert_has("c", "x = a+-b;", &["x = a- -b;"]);
    assert_has("go", "x = a<=-b", &["x = a< -b"]);
    assert_has("c", "return!a;", &["return a;"]);
    assert_has("c", "x = a+b++;", &["x = a+ ++b;"]);
}

#[test]
fn an_increment_becomes_the_other_three_of_the_same_operand() {
    assert_eq!(mutants("java", "x = i++;"), ["x = ++i;", "x = --i;", "x = i--;"]);
    assert_has("c", "x = ++*p;", &["x = (*p)++;", "x = --*p;"]);
    assert_has("c", "x = *p++;", &["x = *++p;"]);
    assert_has("c", "x = p++->a;", &["x = (++p)->a;"]);
    assert_has("c", "x = -i++;", &["x = -++i;", "x = - --i;"]);
    assert_has("c", "x = !*p++;", &["x = !*++p;"]);
    assert_has("java", "x = -i++;", &["x = -++i;"]);
    assert_has("cc", "x = !i++;", &["x = !++i;", "x = i++;"]);
    assert_eq!(mutants("go", "i++"), ["i--"]);
}

#[test]
fn plainly_equivalent_changes_are_skipped() {
    for extension in ["c", "cc", "java"] {
        assert_eq!(mutants(extension, "i++;"), ["--i;", "i--;"]);
        assert_eq!(mutants(extension, "for (;; --i) {}"), ["for (;; ++i) {}", "for (;; i++) {}"]);
        assert_eq!(mutants(extension, "x = a + 0;"), [""; 0]);
    }
}

#[test]
fn a_break_is_removed_only_where_its_case_would_go_on() {
    let switch = |first: &str| {
        format!(
            "switch (a) {{ case 1: x = 1; {first} case 2: while (b) break; break; default: break; }}"
        )
    };
    for extension in ["c", "cc", "java"] {
        assert_eq!(mutants(extension, &switch("break;")), [switch("{}")]);
    }
    let go = |exit: &str| format!("switch a {{\ncase 1:\nif b {{ {exit} }}\nx = 1\nbreak\n}}");
    assert_eq!(mutants("go", &go("break")), [go("")]);
}

#[test]
fn a_call_statement_is_removed_and_the_lines_stay() {
    for extension in ["c", "cc", "java"] {
        assert_eq!(mutants(extension, "if (a) g(1,\n2); x = g();"), ["if (a) {\n} x = g();"]);
    }
    assert_eq!(mutants("go", "g(1,\n2)\nx = g()"), ["\n\nx = g()"]);
}

#[test]
fn comments_strings_directives_and_fenced_code_are_left_alone() {
    let code = "x = \"a + b\"; /* a + b */ // a < b\n// httpmut:disable\nx = a + b;\n\
                /* httpmut:enable */ x = c - d;";
    for extension in ["c", "cc", "java", "go"] {
        assert_eq!(mutants(extension, code), [code.replace("c - d", "c + d")]);
    }
    assert_eq!(mutants("c", "#if A && B\n#define C (1 + 2)\n#endif"), [""; 0]);
}

#[test]
fn schemata_grow_linearly_with_nesting() {
    let size = |depth: usize| {
        let code =
            format!("int f(int a) {{ return {}a{}; }}", "(a + ".repeat(depth), ")".repeat(depth));
        let source = Source::read(Path::new("deep.c"), Arc::new(code.into())).unwrap();
        assert!(source.sites.iter().all(|site| source.is_switchable(site)));
        let switch = |site: usize| Switch {
            site,
            change: &source.sites[site].changes[0],
            id: "0".repeat(16),
        };
        let switches: Vec<_> = (0..source.sites.len()).map(switch).collect();
        let channels = Channels { reached: "r".into(), astray: "a".into() };
        source.schemata(0, &switches, &channels).unwrap().text.len()
    };
    let (first, second) = (size(400) - size(200), size(800) - size(600));
    assert!(second < first + first / 10, "{first} bytes for 200 levels, then {second}");
}
