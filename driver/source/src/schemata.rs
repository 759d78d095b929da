//! Writes a C or C++ file with many of its mutants in it, each behind a switch.
//!
//! A site becomes `switch is on ? mutant : original`. Only one switch is ever on, so the mutant's
//! branch is a plain copy of the expression, and only the original's branch has nested switches.
//! That preserves types, overloads and short-circuiting. Copying long expressions would make the
//! file's size quadratic, so their operands are put in variables instead.
//!
//! Each switch is a macro on a line of its own, so the line of a compiler's error identifies it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use anyhow::Result;
use httpmut_protocol::event::Line;
use httpmut_protocol::variable;
use httpmut_recording::{Edit, splice, splice_part};

use super::context::Usage;
use super::{Change, Form, Site, Source};

/// The length in bytes of the longest expression that is copied into its mutants' branches.
const LONGEST_REPEATED: usize = 240;

/// The GCC warnings that a switch or a mutant can cause. They are turned off, since `-Werror`
/// would make them errors.
const WARNINGS: &str = "address array-bounds bool-compare bool-operation cast-qual c++-compat \
    conversion dangling-else duplicated-branches duplicated-cond empty-body float-equal \
    implicit-fallthrough int-in-bool-context logical-not-parentheses logical-op \
    maybe-uninitialized misleading-indentation missing-declarations missing-prototypes nonnull \
    null-dereference old-style-cast parentheses pedantic redundant-decls return-type \
    sequence-point shadow shift-negative-value shift-overflow sign-compare sign-conversion \
    strict-overflow stringop-overflow tautological-compare type-limits uninitialized \
    unused-function unused-macros unused-result unused-value unused-variable useless-cast \
    zero-as-null-pointer-constant extra";

/// How a program with switches reports to the driver.
pub struct Channels {
    /// A file to which each switch appends its id when it is reached while `HTTPMUT_MUTANT` is
    /// [`Self::SURVEY`].
    pub reached: PathBuf,
    /// A file to which each switch appends its id when it is reached where it can't be turned on:
    /// during the build, or in a process that lacks httpmut's environment variables.
    pub astray: PathBuf,
}

impl Channels {
    pub const SURVEY: &str = "switches";
    pub const BUILD: &str = "schemata";
}

/// A mutant to put behind a switch.
pub struct Switch<'a> {
    pub site: usize,
    pub change: &'a Change,
    /// The value of `HTTPMUT_MUTANT` that switches it on.
    pub id: String,
}

/// A file with switches.
pub struct Schemata {
    pub text: Vec<u8>,
    /// For each line that defines a macro, the indices of the switches that the macro implements.
    macros: BTreeMap<usize, Vec<usize>>,
    /// The lines of the original that each switch spans.
    lines: Vec<Range<usize>>,
}

impl Source {
    /// Whether the syntax allows a switch at `site`. The compiler may still reject it.
    pub fn is_switchable(&self, site: &Site) -> bool {
        let text = &self.text[site.whole.clone()];
        let has = |part: &[u8]| memchr::memmem::find(text, part).is_some();
        let mut later_lines = text.split(|byte| *byte == b'\n').skip(1);
        let has_directive = later_lines.any(|line| line.trim_ascii_start().starts_with(b"#"));
        let has_long_token = has(b"\\\n") || has(b"\\\r") || has(b"R\"") && has(b"\n");
        let fits_a_macro = !has_directive && !has_long_token;
        let fits = match site.form {
            Form::Statement => true,
            // A brace may open a compound literal, whose lifetime would end with the block that
            // holds the operands' variables.
            Form::Binary(_) if text.len() > LONGEST_REPEATED => fits_a_macro && !has(b"{"),
            _ => fits_a_macro && text.len() <= LONGEST_REPEATED,
        };
        self.language.has_schemata() && !site.is_fixed && fits
    }

    /// Writes the file with `switches`, which must be sorted by site. `file` is the number that
    /// identifies this file in a probe's log.
    pub fn schemata(
        &self,
        file: u32,
        switches: &[Switch],
        channels: &Channels,
    ) -> Result<Schemata> {
        let mut plain = self.text.to_vec();
        self.comments.iter().for_each(|comment| plain[comment.clone()].fill(b' '));
        let breaks: Vec<_> = memchr::memchr_iter(b'\n', &self.text).collect();
        let mut writer =
            Writer { plain, file, switches, macros: Vec::new(), insertions: Vec::new() };
        let mut first = 0;
        for group in switches.chunk_by(|one, next| one.site == next.site) {
            writer.site(&self.sites[group[0].site], first..first + group.len())?;
            first += group.len();
        }

        // The macros are numbered past the file's own lines, which keep their numbers.
        let (start, mut macros) = (breaks.len() + 1000, BTreeMap::new());
        let mut text = format!(
            "#line {}\n{}#ifndef httpmut_file{file}\n#define httpmut_file{file}\n\
             httpmut_extern unsigned char httpmut_state{file}[];\n\
             unsigned char httpmut_state{file}[{}] __attribute__((weak)) = {{0}};\n#line {start}\n",
            breaks.len() + 2,
            prelude(channels),
            switches.len(),
        )
        .into_bytes();
        for ((definition, about), line) in writer.macros.into_iter().zip(start..) {
            text.extend([b"#define ", &definition[..], b"\n"].concat());
            macros.insert(line, about.collect());
        }
        text.extend(b"#endif\n#line 1\n");
        writer.insertions.sort_by_key(|(rank, edit)| (edit.span.start, *rank));
        let edits: Vec<_> = writer.insertions.into_iter().map(|(_, edit)| edit).collect();
        let body = splice(&self.text, &edits)?;
        text.extend(body.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&body));

        let line_of = |offset: usize| breaks.partition_point(|line_break| *line_break < offset) + 1;
        let wholes = switches.iter().map(|switch| &self.sites[switch.site].whole);
        let lines = wholes.map(|whole| line_of(whole.start)..line_of(whole.end) + 1).collect();
        Ok(Schemata { text, macros, lines })
    }
}

impl Schemata {
    /// The switches whose own code is on this line.
    pub fn defined_on(&self, line: usize) -> &[usize] {
        self.macros.get(&line).map_or(&[], Vec::as_slice)
    }

    /// The switches that wrap code on this line of the original.
    pub fn used_on(&self, line: usize) -> impl Iterator<Item = usize> {
        (0..self.lines.len()).filter(move |at| self.lines[*at].contains(&line))
    }
}

fn prelude(channels: &Channels) -> String {
    let ignore = |name| format!("#pragma GCC diagnostic ignored \"-W{name}\"\n");
    let quoted = |path: &PathBuf| -> String {
        path.as_os_str().as_bytes().iter().map(|byte| format!("\\{byte:03o}")).collect()
    };
    include_str!("switches.h")
        .replace("@WARNINGS@", &WARNINGS.split(' ').map(ignore).collect::<String>())
        .replace("@APPEND@", &(libc::O_WRONLY | libc::O_APPEND).to_string())
        .replace("@MUTANT@", variable::MUTANT)
        .replace("@LOG@", variable::LOG)
        .replace("@SURVEY@", Channels::SURVEY)
        .replace("@BUILD@", Channels::BUILD)
        .replace("@REACHED@", &quoted(&channels.reached))
        .replace("@ASTRAY@", &quoted(&channels.astray))
}

struct Writer<'a> {
    /// The text with its comments blanked.
    plain: Vec<u8>,
    file: u32,
    switches: &'a [Switch<'a>],
    /// Each macro's definition, with the indices of the switches that it implements.
    macros: Vec<(Vec<u8>, Range<usize>)>,
    /// The edits to the file, each with a rank that orders those at one offset so that the sites
    /// nest: first the ends of inner sites, then those of outer ones, then the starts of outer
    /// sites, and last those of inner ones.
    insertions: Vec<((u8, isize), Edit)>,
}

impl Writer<'_> {
    /// Wraps `site` in the switches with the indices `own`.
    fn site(&mut self, site: &Site, own: Range<usize>) -> Result<()> {
        let (open, close) = match site.form {
            Form::Statement => {
                let body = format!("if ({}) {{}} else", self.on(own.start));
                (format!("{} {{", self.define(body.into(), own)), "}".to_owned())
            }
            Form::Binary(old) if site.whole.len() > LONGEST_REPEATED => {
                self.through_variables(site, old, own)
            }
            _ => {
                let original = self.excerpt(site, &[])?;
                let mut open = "(".to_owned();
                for at in own {
                    let mutant = self.excerpt(site, &self.switches[at].change.edits)?;
                    open += &self.branch(at, site, site.usage, &mutant, &original);
                }
                let (before, after) = around(site.usage);
                (open + before, format!("{after})"))
            }
        };
        let (Range { start, end }, length) = (site.whole.clone(), site.whole.len() as isize);
        self.insertions.push(((1, -length), Edit::new(start..start, format!(" {open}"))));
        self.insertions.push(((0, length), Edit::new(end..end, close)));
        Ok(())
    }

    /// Wraps a long binary expression, whose operands are evaluated once into variables. Replaces
    /// its operator, and returns the text to put before the site and the text to put after it.
    fn through_variables(&mut self, site: &Site, old: &str, own: Range<usize>) -> (String, String) {
        let [left, right] =
            ["l", "r"].map(|side| format!("httpmut_{side}{}_{}", self.file, own.start));
        let needs_right = |symbol: &str| match symbol {
            "&&" => format!("!!{left}"),
            "||" => format!("!{left}"),
            _ => "1".to_owned(),
        };
        let usage = if site.usage == Usage::Discarded { Usage::Truth } else { site.usage };
        let original = format!("{left} {old} {right}");
        let (mut evaluates_right, mut branches) = (String::new(), String::new());
        for at in own.clone() {
            let new = self.switches[at].change.operator.writes;
            evaluates_right += &format!("{} ? {} : ", self.on(at), needs_right(new));
            let mutant = format!("{left} {new} {right}");
            branches += &self.branch(at, site, usage, mutant.as_bytes(), original.as_bytes());
        }
        let (before, after) = around(usage);
        // This is the value if the right operand is skipped. A sum never skips it, but the types
        // must agree, and `0` converts to the type of any sum, even a pointer.
        let otherwise = if matches!(old, "+" | "-") { "0".into() } else { format!("!!{left}") };
        let [open, middle, close] = [
            format!("(__extension__({{ httpmut_let({left}) ("),
            format!(
                ") httpmut_end; ({evaluates_right}{}) ? __extension__({{ httpmut_let({right}) (",
                needs_right(old)
            ),
            format!(") httpmut_end; {branches}{before}{original}{after}; }}) : {otherwise}; }}))"),
        ]
        .map(|body| self.define(body.into(), own.clone()));
        self.insertions.push(((1, 0), Edit::new(site.token.clone(), middle)));
        (open, close)
    }

    /// Defines a macro for `switch is on ? mutant :`, and returns its name. Where the type matters,
    /// the macro fails to compile if the mutant has another type than the original.
    fn branch(
        &mut self,
        at: usize,
        site: &Site,
        usage: Usage,
        mutant: &[u8],
        original: &[u8],
    ) -> String {
        let is_narrowed = site.form == Form::Binary("&") && usage == Usage::Converted;
        let check = match usage {
            Usage::Discarded | Usage::Truth => Vec::new(),
            // The 0 or 1 of `&&` is the same number in any type that `&` gives.
            _ if is_narrowed => {
                [b"httpmut_convertible((", mutant, b"), (", original, b")) && "].concat()
            }
            _ => [b"httpmut_same((", mutant, b"), (", original, b")) && "].concat(),
        };
        let (before, after) = around(usage);
        let start = format!("{} ? {before}", self.on(at));
        self.define(
            [&check, start.as_bytes(), mutant, after.as_bytes(), b" :"].concat(),
            at..at + 1,
        )
    }

    /// The C condition that is true if the switch with the index `at` is on.
    fn on(&self, at: usize) -> String {
        let (file, id) = (self.file, &self.switches[at].id);
        let proof = Line::Opened { file, served: true };
        format!(r#"httpmut_on(httpmut_state{file}[{at}], "{id}\n", "{proof}\n")"#)
    }

    /// Defines a macro for the switches `about`, and returns its name with a space on each side.
    fn define(&mut self, body: Vec<u8>, about: Range<usize>) -> String {
        let name = format!(" httpmut{}_{} ", self.file, self.macros.len());
        self.macros.push(([name.as_bytes(), &body].concat(), about));
        name
    }

    /// The site with `edits` made, on one line.
    fn excerpt(&self, site: &Site, edits: &[Edit]) -> Result<Vec<u8>> {
        let text = splice_part(&self.plain, site.whole.clone(), edits)?;
        Ok(text
            .into_iter()
            .map(|byte| if matches!(byte, b'\n' | b'\r') { b' ' } else { byte })
            .collect())
    }
}

/// The text to put before and after each branch. Where the usage makes a branch's type irrelevant,
/// this converts all branches to one type.
fn around(usage: Usage) -> (&'static str, &'static str) {
    match usage {
        Usage::Discarded => ("(void)(", ")"),
        Usage::Truth => ("((", ") ? !0 : !1)"),
        Usage::Converted | Usage::Value => ("(", ")"),
    }
}
