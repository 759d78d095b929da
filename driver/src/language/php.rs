//! PHP: PHPUnit and Pest, whose tests run as one plain program.

use crate::language::interface::*;

pub(super) static LANGUAGE: Language = Language {
    name: "php",
    runners: &[&RUNNER],
    extensions: &[("php", &["php"])],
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
    build_files: &[r"composer\.json"],
    settings: &["composer.json"],
    ..Language::EMPTY
};

static RUNNER: RunnerKind = RunnerKind { propose, ..RunnerKind::EMPTY };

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
