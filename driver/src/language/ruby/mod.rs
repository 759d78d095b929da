//! Ruby: RSpec and Minitest, through a plugin that every Ruby process loads.

use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::language::interface::*;

pub(super) static LANGUAGE: Language = Language {
    name: "ruby",
    runners: &[&RUNNER],
    untapped: &["WebMock"],
    extensions: &[("ruby", &["rb"])],
    test_path: Some(r"((^|/)test_[^/]*|_(test|spec))\.rb$"),
    signs: FailureSigns {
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
    hook: Some(Hook { name: PLUGIN, inject }),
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
    constants: ["true", "false", "nil"],
    escapes: Escapes::BracedAnd('#'),
    length: |list| format!("{list}.size"),
    equals: |actual, expected| match expected {
        "nil" => format!("assert_nil {actual}"),
        _ => format!("assert_equal {expected}, {actual}"),
    },
    ..AssertionStyle::NEUTRAL
};

const PLUGIN: &str = "_httpmut_ruby";

/// The plugin records each process under the name of its adapter.
static ADAPTERS: [Adapter; 2] = [
    Adapter::with_plugin("RSpec", "ruby", Reuse::Forks),
    Adapter::with_plugin("Minitest", "ruby", Reuse::Forks),
];

/// The plugin is found on the load path, because `RUBYOPT` can't hold a path with a space.
fn inject(hook_folder: &Path, invocation: &mut Invocation) -> Result<()> {
    let folder = hook_folder.join("ruby");
    fs::create_dir_all(&folder)?;
    fs::write(folder.join(format!("{PLUGIN}.rb")), include_str!("agent/_httpmut_ruby.rb"))?;
    invocation.prepend("RUBYLIB", &folder, ":");
    invocation.append("RUBYOPT", &format!("-r{PLUGIN}"));
    Ok(())
}

fn find(first_run: &FirstRun) -> Result<Vec<TestProcess>> {
    processes_of(first_run, &ADAPTERS)
}
