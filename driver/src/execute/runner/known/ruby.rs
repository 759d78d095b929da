//! RSpec and minitest, whose tests run as one plain program.

use crate::execute::runner::assertion_style::AssertionStyle;
use crate::execute::runner::folders::FolderRule;
use crate::execute::runner::kind::{FailureSigns, RunnerKind};
use crate::literal::Escapes;

pub(super) static RUNNER: RunnerKind = RunnerKind {
    signs: FailureSigns { assertions: &["Failure:\n"], ..FailureSigns::NONE },
    folders: &[FolderRule::vendored("Gemfile")],
    assertion_styles: &[
        AssertionStyle {
            words: &["rspec"],
            equals: |actual, expected| format!("expect({actual}).to eq({expected})"),
            ..STYLE
        },
        STYLE,
    ],
    ..RunnerKind::EMPTY
};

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
