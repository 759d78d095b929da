//! RSpec and Minitest, through a plugin that every Ruby process loads.

use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::execute::launch::Reuse;
use crate::execute::launcher::Launcher;
use crate::execute::runner::assertion_style::AssertionStyle;
use crate::execute::runner::first_run::FirstRun;
use crate::execute::runner::folders::FolderRule;
use crate::execute::runner::hooks;
use crate::execute::runner::kind::{Detection, FailureSigns, Hook, RunnerKind};
use crate::execute::runner::proposal::{Proposal, existing, text_of};
use crate::execute::runner::test_process::{Adapter, TestProcess};
use crate::execute::system::Invocation;
use crate::literal::Escapes;

pub(super) static RUNNER: RunnerKind = RunnerKind {
    hook: Some(Hook { name: PLUGIN, inject }),
    detection: Detection::Processes { find, reports: None },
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
    fs::write(folder.join(format!("{PLUGIN}.rb")), include_str!("_httpmut_ruby.rb"))?;
    hooks::prepend(invocation, "RUBYLIB", &folder, ":");
    hooks::append(invocation, "RUBYOPT", &format!("-r{PLUGIN}"));
    Ok(())
}

fn find(first_run: &FirstRun, _: &mut Launcher) -> Result<Vec<TestProcess>> {
    hooks::processes_of(first_run, &ADAPTERS)
}
