//! Recorded text goes through a patch and a real interpreter, and must come out the same.

use std::fs;
use std::process::Command;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::diff;
use crate::language::{Assertion, Expected, PointNo, Scalar, Step, TestSource, patching};
use crate::skipping::skip;

/// Texts made of what ends a literal, a comment or a line somewhere, and of any other characters.
fn hostile_texts() -> Vec<String> {
    let pieces = "'|\"|'''|\"\"\"|`|${1}|\\|\\u0022|\\N{DASH}|\n|\r|\r\n|\0|\u{c}|\u{85}|\u{2028}|\u{202e}|\
                  \u{feff}|😀|#|//|*/|$1|EXPECTED|\n+++ b/x|); ";
    let piece = prop_oneof![
        3 => proptest::sample::select(Vec::from_iter(pieces.split('|'))).prop_map(str::to_owned),
        1 => any::<char>().prop_map(String::from),
    ];
    let text = proptest::collection::vec(piece, 0..8).prop_map(|pieces| pieces.concat());
    let mut runner = TestRunner::deterministic();
    (0..400).map(|_| text.new_tree(&mut runner).unwrap().current()).collect()
}

/// `source` has one test, in which `data` maps each text to itself, and it prints "ran" at its end.
fn assert_texts_survive(name: &str, source: &str, interpreter: &str) {
    if let Some(missing) = [interpreter, "git", "patch"].iter().find(|it| which::which(it).is_err())
    {
        return skip(&format!("{missing} is missing"));
    }
    let (folder, texts) = (tempfile::tempdir().unwrap(), hostile_texts());
    let file = patching(name).unwrap().read(TestSource {
        path: name,
        text: source,
        runner: "",
        is_of_api: false,
    });
    let assertion = |(node, text): (usize, &String)| Assertion {
        at: PointNo { file: 0, point: 0 },
        node,
        steps: vec![Step::Variable("data".into()), Step::Key(text.clone())],
        expected: Expected::Value(Scalar::String(text.clone())),
    };
    let assertions: Vec<_> = texts.iter().enumerate().map(assertion).collect();
    let patched = file.with_assertions(&Vec::from_iter(&assertions));
    assert_eq!(patched.lines().count(), source.lines().count() + texts.len());
    assert!(!patched.replace("\r\n", "\n").contains(httpmut_base::terminal::steers));

    let run = |program: &str, arguments: &[&str]| {
        let output = Command::new(program).args(arguments).current_dir(&folder).output().unwrap();
        (
            output.status.success(),
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
        )
    };
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    write("fix.diff", &diff::unified(name, source, &patched));
    for (program, arguments) in [("git", ["apply", "fix.diff"]), ("patch", ["-p1", "-ifix.diff"])] {
        write(name, source);
        let (has_applied, output) = run(program, &arguments);
        assert!(has_applied, "{output}");
        assert_eq!(fs::read_to_string(folder.path().join(name)).unwrap(), patched);
    }
    let pairs = |last: &str| {
        serde_json::to_string(&Vec::from_iter(texts.iter().map(|text| (text, text.clone() + last))))
    };
    write("data.json", &pairs("").unwrap());
    assert_eq!(run(interpreter, &[name]), (true, "ran\n".to_owned()));
    write("data.json", &pairs("x").unwrap());
    assert!(run(interpreter, &[name]).1.contains("AssertionError"));
}

#[test]
fn recorded_text_stays_in_its_python_literal() {
    let source = "import json\n\ndef test():\n    data = dict(json.load(open('data.json', 'rb')))\n\ntest()\nprint('ran')";
    assert_texts_survive("test a.py", source, "python3");
    assert_texts_survive("tést.py", &source.replace('\'', "\"").replace('\n', "\r\n"), "python3");
}

#[test]
fn recorded_text_stays_in_its_javascript_literal() {
    let source = "const assert = require('assert')\nconst it = (_, test) => test()\nit('a', () => {\n  \
                  const data = Object.fromEntries(require('./data.json'))\n})\nconsole.log('ran')\n";
    assert_texts_survive("a.test.cjs", source, "node");
    assert_texts_survive(
        "b.test.cjs",
        &format!("\u{feff}{}", source.replace('\'', "\"").replace('\n', "\r\n")),
        "node",
    );
}
