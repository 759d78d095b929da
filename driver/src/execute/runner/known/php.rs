//! PHPUnit and Pest, whose tests run as one plain program.

use crate::execute::runner::assertion_style::AssertionStyle;
use crate::execute::runner::folders::FolderRule;
use crate::execute::runner::kind::{FailureSigns, RunnerKind};
use crate::execute::runner::proposal::{Proposal, existing};
use crate::literal::Escapes;

pub(super) static RUNNER: RunnerKind = RunnerKind {
    signs: FailureSigns { assertions: &["Failed asserting that"], ..FailureSigns::NONE },
    folders: &[FolderRule::vendored("composer.json")],
    assertion_styles: &[
        AssertionStyle {
            words: &["pest"],
            equals: |actual, expected| format!("expect({actual})->toBe({expected});"),
            ..STYLE
        },
        STYLE,
    ],
    propose,
    ..RunnerKind::EMPTY
};

fn propose() -> Option<Proposal> {
    existing(&["phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"])?;
    Some(Proposal::new("vendor/bin/phpunit", "composer install"))
}

const STYLE: AssertionStyle = AssertionStyle {
    words: &["php", "phpunit", "composer"],
    sigil: "$",
    status: "$response->getStatusCode()",
    header: |name| format!("$response->getHeaderLine({name})"),
    escapes: Escapes::BracedAnd('$'),
    length: |list| format!("count({list})"),
    equals: |actual, expected| format!("$this->assertSame({expected}, {actual});"),
    ..AssertionStyle::NEUTRAL
};
