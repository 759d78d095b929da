//! The languages, with their grammars and the precedence of their operators.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
pub enum Language {
    C,
    #[strum(serialize = "C++")]
    Cpp,
    Java,
    Go,
}

/// Binary operators, from the loosest binding to the tightest. Java has the same order.
const C_LEVELS: &[&[&str]] = &[
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">=", "instanceof"],
    &["<=>"],
    &["<<", ">>", ">>>"],
    &["+", "-"],
    &["*", "/", "%"],
];
const GO_LEVELS: &[&[&str]] = &[
    &["||"],
    &["&&"],
    &["==", "!=", "<", "<=", ">", ">="],
    &["+", "-", "|", "^"],
    &["*", "/", "%", "<<", ">>", "&", "&^"],
];

impl Language {
    /// The languages that a file of this name may be in, the likeliest first.
    pub fn of(path: &Path) -> &'static [Self] {
        match path.extension().and_then(|extension| extension.to_str()).unwrap_or_default() {
            "c" => &[Self::C],
            // C++ is tried first, because C's grammar misreads much C++ without reporting an error.
            "h" => &[Self::Cpp, Self::C],
            "cc" | "cpp" | "cxx" | "c++" | "C" | "hh" | "hpp" | "hxx" | "ipp" => &[Self::Cpp],
            "java" => &[Self::Java],
            "go" => &[Self::Go],
            _ => &[],
        }
    }

    pub fn name(self) -> &'static str {
        self.into()
    }

    pub(crate) fn has_schemata(self) -> bool {
        matches!(self, Self::C | Self::Cpp)
    }

    pub(super) fn grammar(self) -> tree_sitter::Language {
        match self {
            Self::C => tree_sitter_c::LANGUAGE,
            Self::Cpp => tree_sitter_cpp::LANGUAGE,
            Self::Java => tree_sitter_java::LANGUAGE,
            Self::Go => tree_sitter_go::LANGUAGE,
        }
        .into()
    }

    /// The precedence of a binary operator, which is greater for one that binds tighter.
    pub(super) fn precedence(self, symbol: &str) -> Option<usize> {
        let levels = if self == Self::Go { GO_LEVELS } else { C_LEVELS };
        levels.iter().position(|level| level.contains(&symbol))
    }
}

/// Translates C++'s alternative tokens, such as `and`, to symbols. Other tokens stay as they are.
pub(super) fn symbol(token: &str) -> &str {
    match token {
        "and" => "&&",
        "or" => "||",
        "not" => "!",
        "not_eq" => "!=",
        "bitand" => "&",
        "bitor" => "|",
        "xor" => "^",
        "and_eq" => "&=",
        "or_eq" => "|=",
        other => other,
    }
}
