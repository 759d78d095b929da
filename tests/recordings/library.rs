//! The crate's public interface.

use std::io::Read;
use std::path::Path;

use httpmut::{Effect, Mutator, Operator, Part, Response, Site};
use serde_json::{Value, json};

use crate::mutants::{column, gzip, with_file};
use crate::project::{DRIVER, Ran, toolchain};

#[test]
fn a_mutant_is_a_whole_response_with_a_right_length() {
    let body = gzip(b"[true]");
    let length = body.len().to_string();
    let response = Response::new(200, [("X-Empty", ""), ("Content-Length", &length)], body);
    let mutator = Mutator::builder().operators(["R5XX", "EAS"]).build().unwrap();
    let [status, emptied]: [_; 2] =
        mutator.mutants(&response).unwrap().collect::<Vec<_>>().try_into().unwrap();
    assert_eq!((status.part, status.response.status / 100), (Part::Status, 5));
    assert_eq!(
        (&status.response.headers, &status.response.body),
        (&response.headers, &response.body)
    );
    let mut text = String::new();
    flate2::read::GzDecoder::new(&*emptied.response.body).read_to_string(&mut text).unwrap();
    assert_eq!(
        (&*text, &emptied.response.headers[1].1),
        ("[]", &emptied.response.body.len().to_string())
    );
}

#[test]
fn mutants_are_made_only_when_asked_for() {
    // All of them together would take hundreds of gigabytes.
    let response = Response::new(200, [], json!(vec!["x".repeat(100); 30_000]).to_string());
    let mutants = Mutator::default().mutants(&response).unwrap();
    assert_eq!(mutants.take(2).map(|mutant| mutant.operator).collect::<Vec<_>>(), ["R2XX", "R4XX"]);
}

#[test]
fn an_added_operator_makes_only_sound_mutants() {
    struct Careless;
    impl Operator for Careless {
        fn code(&self) -> &str {
            "CARELESS"
        }
        fn mutate(&self, site: &Site) -> Option<Value> {
            (site.part() != Part::Body || site.key() == "*").then(|| json!("a\r\nb"))
        }
    }
    let mutator = Mutator::builder().with(Careless).operators(["CARELESS"]).build().unwrap();
    let response = Response::new(200, [("A", "b")], r#"["a\r\nb", 1]"#);
    assert_eq!(
        mutator.mutants(&response).unwrap().map(|mutant| mutant.path).collect::<Vec<_>>(),
        ["/1"]
    );
}

#[test]
fn an_answer_that_lacks_the_declared_effect_makes_no_mutant() {
    struct Always(Effect, Value);
    impl Operator for Always {
        fn code(&self) -> &str {
            "ALWAYS"
        }
        fn mutate(&self, _: &Site) -> Option<Value> {
            Some(self.1.clone())
        }
        fn effect(&self) -> Effect {
            self.0
        }
    }
    let response = Response::new(200, [("Tag", "b")], r#"{"n": 1, "s": "a", "list": [null]}"#);
    let places = |effect, answer| {
        let builder = Mutator::builder().with(Always(effect, answer)).operators(["ALWAYS"]);
        let mutants = builder.build().unwrap().mutants(&response).unwrap();
        mutants.map(|mutant| format!("{}:{}", mutant.part, mutant.path)).collect::<Vec<_>>()
    };
    assert_eq!(places(Effect::OtherValue, json!(500)), ["body:/n"]);
    assert_eq!(places(Effect::OtherValue, json!("x")), ["header:tag", "body:/s"]);
    assert_eq!(places(Effect::ErrorStatus, json!(500)), ["status:"]);
    assert_eq!(places(Effect::EmptiesList, json!([])), ["body:/list"]);
    assert_eq!(
        places(Effect::Retypes, json!({})),
        ["body:/n", "body:/s", "body:/list", "body:/list/0"]
    );
    assert_eq!(
        places(Effect::Removes, json!(0)),
        ["header:tag", "body:/n", "body:/s", "body:/list"]
    );
    assert_eq!(places(Effect::Nulls, json!(null)), ["body:", "body:/n", "body:/s", "body:/list"]);
    for (effect, answer) in [
        (Effect::ErrorStatus, json!(204)),
        (Effect::Nulls, json!(0)),
        (Effect::EmptiesList, json!([1])),
    ] {
        assert_eq!(places(effect, answer), [""; 0], "{effect:?}");
    }
}

#[test]
fn unusable_input_is_an_error() {
    let error = |response| Mutator::default().mutants(&response).err().unwrap().to_string();
    assert!(error(Response::new(200, [("A", "b\r\nC: d")], "")).contains("not a valid header"));
    assert!(error(Response::new(7, [], "")).contains("100 to 999"));
    assert!(Mutator::builder().skip_operators(["XYZ"]).build().is_err());
}

#[test]
fn a_program_built_with_its_own_operator_has_the_whole_command_line() {
    let example = Path::new(DRIVER).with_file_name("examples/own_operator");
    if !toolchain([&example]) {
        return;
    }
    let project = with_file("a.json", r#"{"amount": 250, "count": 2}"#);
    project.script("test", "grep -q ': 250' data/a.json");
    let drive = |flags: &str| Ran::of(project.command(&example).args(flags.split(' '))).success();
    drive("--fixtures data --operators REFUND --test-exe ./test");
    let rows = drive("report --format jsonl").rows();
    assert_eq!([column(&rows, "after"), column(&rows, "status")], [["-250"], ["killed"]]);
    // The example declares a plausible wrong value, so catching it shows that the value is checked.
    let fields = drive("report --format json").json()["fields"].take();
    assert_eq!([&fields[0]["path"], &fields[0]["status"]], ["/amount", "pinned"]);
}
