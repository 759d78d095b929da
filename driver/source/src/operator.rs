//! The source operators. Each is named for what it leaves in the code.

/// An operator on source code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operator {
    pub code: &'static str,
    /// The symbol that the operator writes. In an increment or decrement, `x` marks the operand.
    pub(super) writes: &'static str,
}

const fn operator(code: &'static str, writes: &'static str) -> Operator {
    Operator { code, writes }
}

/// Each symbol, with the symbols that mutants put in its place.
const SWAPS: &[(&str, &[&str])] = &[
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
    ("&=", &["|="]),
    ("|=", &["&="]),
    ("++x", &["x++", "--x", "x--"]),
    ("x++", &["++x", "--x", "x--"]),
    ("--x", &["++x", "x++", "x--"]),
    ("x--", &["++x", "x++", "--x"]),
];

impl Operator {
    pub(super) const NO_NOT: Self = operator("NO_NOT", "");
    pub(super) const NO_BREAK: Self = operator("NO_BREAK", "");
    pub(super) const NO_CALL: Self = operator("NO_CALL", "");

    pub const ALL: [Self; 23] = [
        operator("TO_ADD", "+"),
        operator("TO_SUB", "-"),
        operator("TO_SHL", "<<"),
        operator("TO_SHR", ">>"),
        operator("TO_EQ", "=="),
        operator("TO_NE", "!="),
        operator("TO_LT", "<"),
        operator("TO_LE", "<="),
        operator("TO_GT", ">"),
        operator("TO_GE", ">="),
        operator("TO_AND", "&&"),
        operator("TO_OR", "||"),
        operator("TO_BITAND", "&"),
        operator("TO_BITOR", "|"),
        operator("TO_AND_EQ", "&="),
        operator("TO_OR_EQ", "|="),
        operator("TO_PREINC", "++x"),
        operator("TO_POSTINC", "x++"),
        operator("TO_PREDEC", "--x"),
        operator("TO_POSTDEC", "x--"),
        Self::NO_NOT,
        Self::NO_BREAK,
        Self::NO_CALL,
    ];

    /// The operators that replace `symbol`.
    pub(super) fn replacing(symbol: &str) -> impl Iterator<Item = Self> + use<> {
        let swap = SWAPS.iter().find(|(old, _)| *old == symbol);
        let others = swap.map_or(&[][..], |(_, others)| others);
        Self::ALL.into_iter().filter(|operator| others.contains(&operator.writes))
    }
}
