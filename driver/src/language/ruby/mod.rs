//! Ruby, with RSpec and Minitest.

mod splats;
mod start_up;

use anyhow::Result;

use crate::language::interface::*;

pub(super) static LANGUAGE: Language = Language {
    name: "ruby",
    runners: &[&RUNNER],
    taps: Some(AgentPart {
        files: &[start_up::FILES, TAPS],
        load: |folder, invocation| start_up::load("_httpmut_tap", folder, invocation),
    }),
    tapped_libraries: &["Net::HTTP", "rack-test"],
    tracer: Some(AgentPart {
        files: &[start_up::FILES, TRACER],
        load: |folder, invocation| start_up::load("_httpmut_tracer", folder, invocation),
    }),
    rewrite_for_tracer: Some(splats::rewrite),
    flow: Some(Flow {
        parse: |_, text| syntax::parse(text, tree_sitter_ruby::LANGUAGE),
        calls: &["call"],
        wrappers: &[
            "parenthesized_statements",
            "body_statement",
            "begin",
            "then",
            "else",
            "if",
            "unless",
            "elsif",
        ],
        drops: &["body_statement", "begin", "then", "else"],
        returns: &["return", "method", "singleton_method"],
        members: &["call"],
        bindings: &["assignment"],
        functions: &["method", "singleton_method"],
        handlers: &["rescue"],
        raises: &["raise", "fail"],
        continuations: &["then", "tap", "yield_self"],
    }),
    extensions: &[("ruby", &["rb"])],
    test_path: Some(r"((^|/)test_[^/]*|_(test|spec))\.rb$"),
    import: Some(r"(?m)^[ \t]*(require|require_relative|load|autoload)\b.*"),
    test_code: Some(
        r#"(?m)^[ \t]*(require[ (]+["'](rspec|minitest|test/unit|webmock|vcr)\b|RSpec\.(configure|describe|shared_))"#,
    ),
    status_tests: &[r#"== *["']"#, r#"\bwhen +["']?"#],
    negations: &["unless "],
    signs: FailureSigns {
        accessors: &["method_missing", "[]"],
        assertions: &["Failure:\n", "RSpec::Expectations::", "Minitest::Assertion"],
        ..FailureSigns::NONE
    },
    folders: &[FolderRule::vendored("Gemfile")],
    assertion_styles: &[
        AssertionStyle {
            words: &["rspec"],
            equals: |actual, expected| format!("expect({actual}).to eq({expected})"),
            ..STYLE
        },
        STYLE,
    ],
    build_files: &["Gemfile"],
    products: Products { folders: &[".bundle"], ..Products::NONE },
    ..Language::EMPTY
};

static RUNNER: RunnerKind = RunnerKind {
    hook: Some(Hook {
        name: PLUGIN,
        inject: |hooks, invocation| AGENT.inject(&hooks.join("ruby"), invocation),
    }),
    detection: Detection::Processes { find, reports: None },
    propose,
    ..RunnerKind::EMPTY
};

fn propose() -> Option<Proposal> {
    let runner = match existing(&[".rspec", "spec/spec_helper.rb"]) {
        Some(_) => "rspec",
        None if text_of("Rakefile").contains("TestTask") => "rake test",
        None => return None,
    };
    Some(match existing(&["Gemfile"]) {
        Some(_) => Proposal::new(format!("bundle exec {runner}"), "bundle install"),
        None => Proposal::new(runner, "true"),
    })
}

const STYLE: AssertionStyle = AssertionStyle {
    words: &["rb", "ruby", "Ruby", "rake", "rails", "bundle"],
    has_traced_names: true,
    constants: ["true", "false", "nil"],
    escapes: Escapes::BracedAnd('#'),
    length: |list| format!("{list}.size"),
    test_clients: &[
        (
            r"\blast_response\b|Rack::Test",
            TestClient::new("last_response.status", "JSON.parse(last_response.body)"),
        ),
        ("", TestClient::new("response.status", "JSON.parse(response.body)")),
    ],
    equals: |actual, expected| match expected {
        "nil" => format!("assert_nil {actual}"),
        _ => format!("assert_equal {expected}, {actual}"),
    },
    ..AssertionStyle::NEUTRAL
};

const PLUGIN: &str = "_httpmut_ruby";

/// The plugin records each process under the name of its adapter.
static ADAPTERS: [Adapter; 2] = [
    Adapter { is_traced: true, ..Adapter::with_plugin("RSpec", "ruby", Reuse::Forks) },
    Adapter { is_traced: true, ..Adapter::with_plugin("Minitest", "ruby", Reuse::Forks) },
];

fn find(first_run: &FirstRun) -> Result<Vec<TestProcess>> {
    processes_of(first_run, &ADAPTERS)
}

static AGENT: AgentPart = AgentPart {
    files: &[start_up::FILES, files!["_httpmut_ruby.rb"]],
    load: |folder, invocation| start_up::load(PLUGIN, folder, invocation),
};
const TAPS: Files = files![
    "_httpmut_tap.rb",
    "_httpmut_tap/askers.rb",
    "_httpmut_tap/exchange.rb",
    "_httpmut_tap/for_net_http.rb",
    "_httpmut_tap/for_parsers.rb",
    "_httpmut_tap/for_rack_test.rb",
    "_httpmut_tap/routes.rb"
];
const TRACER: Files = files![
    "_httpmut_tracer.rb",
    "_httpmut_tracer/bodies.rb",
    "_httpmut_tracer/callers.rb",
    "_httpmut_tracer/copies.rb",
    "_httpmut_tracer/escapes.rb",
    "_httpmut_tracer/handing.rb",
    "_httpmut_tracer/hashes.rb",
    "_httpmut_tracer/heads.rb",
    "_httpmut_tracer/lines.rb",
    "_httpmut_tracer/names.rb",
    "_httpmut_tracer/notes.rb",
    "_httpmut_tracer/origins.rb",
    "_httpmut_tracer/reads.rb"
];
