//! Writes a C or C++ file with many of its mutants in it, each behind a switch.
//!
//! Only one switch is ever on, so a mutant's branch holds its plain text, and only the unmutated
//! branch has further switches. That keeps types, overloads and short-circuiting exactly. To keep
//! the size linear, a long expression has its operands put in variables instead.
//!
//! Each switch is a macro on a line of its own, by which a compiler's error names it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use anyhow::Result;
use httpmut_protocol::event::Line;
use httpmut_protocol::variable;

use super::context::Usage;
use super::{Change, Form, Site, Source};
use crate::recording::{Edit, splice, splice_part};

/// The most bytes of an expression that its mutants repeat.
const LONGEST_REPEATED: usize = 240;

/// What GCC could say of the switches, or of a mutant, and `-Werror` would make an error.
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
pub(crate) struct Channels {
    /// Gains the id of each switch that is reached while the mutant's name is [`Self::SURVEY`].
    pub reached: PathBuf,
    /// Gains the id of each switch that is reached where it can't be switched: during the build,
    /// or in a process that has lost the variables.
    pub astray: PathBuf,
}

impl Channels {
    pub(crate) const SURVEY: &str = "switches";
    pub(crate) const BUILD: &str = "schemata";
}

/// A mutant to put behind a switch.
pub(crate) struct Switch<'a> {
    pub site: usize,
    pub change: &'a Change,
    /// The value of `HTTPMUT_MUTANT` that switches it on.
    pub id: String,
}

/// A file with switches.
pub(crate) struct Schemata {
    pub text: Vec<u8>,
    /// The switches, by their positions, that each line of macros is about.
    macros: BTreeMap<usize, Vec<usize>>,
    /// The lines of the original that each switch spans.
    lines: Vec<Range<usize>>,
}

impl Source {
    /// Whether the syntax allows a switch here. The compiler has the last word.
    pub(crate) fn is_switchable(&self, site: &Site) -> bool {
        let text = &self.text[site.whole.clone()];
        let has = |part: &[u8]| memchr::memmem::find(text, part).is_some();
        let mut later_lines = text.split(|byte| *byte == b'\n').skip(1);
        let has_directive = later_lines.any(|line| line.trim_ascii_start().starts_with(b"#"));
        let has_long_token = has(b"\\\n") || has(b"\\\r") || has(b"R\"") && has(b"\n");
        let fits_a_macro = !has_directive && !has_long_token;
        let fits = match site.form {
            Form::Statement => true,
            // A compound literal would not outlive the variables' block.
            Form::Binary(_) if text.len() > LONGEST_REPEATED => fits_a_macro && !has(b"{"),
            _ => fits_a_macro && text.len() <= LONGEST_REPEATED,
        };
        self.language.has_schemata() && !site.is_fixed && fits
    }

    /// `file` is the number by which a probe's log knows this file. `switches` are in order.
    pub(crate) fn schemata(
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
        for group in switches.chunk_by(|a, b| a.site == b.site) {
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
        writer.insertions.sort_by_key(|it| (it.1.span.start, it.0));
        let edits: Vec<_> = writer.insertions.into_iter().map(|it| it.1).collect();
        let body = splice(&self.text, &edits)?;
        text.extend(body.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&body));

        let line_of = |offset: usize| breaks.partition_point(|it| *it < offset) + 1;
        let wholes = switches.iter().map(|switch| &self.sites[switch.site].whole);
        let lines = wholes.map(|it| line_of(it.start)..line_of(it.end) + 1).collect();
        Ok(Schemata { text, macros, lines })
    }
}

impl Schemata {
    /// The switches whose own code is on this line.
    pub(crate) fn defined_on(&self, line: usize) -> &[usize] {
        self.macros.get(&line).map_or(&[], Vec::as_slice)
    }

    /// The switches that wrap code on this line of the original.
    pub(crate) fn used_on(&self, line: usize) -> impl Iterator<Item = usize> {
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
    /// Each macro's name and body, and the switches that it is about.
    macros: Vec<(Vec<u8>, Range<usize>)>,
    /// At one offset, the least rank comes first: inner ends, outer ends, outer starts, inner starts.
    insertions: Vec<((u8, isize), Edit)>,
}

impl Writer<'_> {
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

    /// Gives what opens and what closes the site, and replaces its operator.
    fn through_variables(&mut self, site: &Site, old: &str, own: Range<usize>) -> (String, String) {
        let [left, right] = ["l", "r"].map(|it| format!("httpmut_{it}{}_{}", self.file, own.start));
        let needs_right = |symbol: &str| match symbol {
            "&&" => format!("!!{left}"),
            "||" => format!("!{left}"),
            _ => "1".to_owned(),
        };
        let usage = if site.usage == Usage::Discarded { Usage::Truth } else { site.usage };
        let original = format!("{left} {old} {right}");
        let (mut goes_on, mut branches) = (String::new(), String::new());
        for at in own.clone() {
            let new = self.switches[at].change.operator.writes;
            goes_on += &format!("{} ? {} : ", self.on(at), needs_right(new));
            let mutant = format!("{left} {new} {right}");
            branches += &self.branch(at, site, usage, mutant.as_bytes(), original.as_bytes());
        }
        let (before, after) = around(usage);
        // `0` agrees with the type of any sum, even a pointer.
        let otherwise = if matches!(old, "+" | "-") { "0".into() } else { format!("!!{left}") };
        let [open, middle, close] = [
            format!("(__extension__({{ httpmut_let({left}) ("),
            format!(
                ") httpmut_end; ({goes_on}{}) ? __extension__({{ httpmut_let({right}) (",
                needs_right(old)
            ),
            format!(") httpmut_end; {branches}{before}{original}{after}; }}) : {otherwise}; }}))"),
        ]
        .map(|body| self.define(body.into(), own.clone()));
        self.insertions.push(((1, 0), Edit::new(site.token.clone(), middle)));
        (open, close)
    }

    /// The name of a macro for `switch is on ? mutant :`.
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

    fn on(&self, at: usize) -> String {
        let (file, id) = (self.file, &self.switches[at].id);
        let proof = Line::Opened { file, served: true };
        format!(r#"httpmut_on(httpmut_state{file}[{at}], "{id}\n", "{proof}\n")"#)
    }

    /// Gives the macro's name, between spaces.
    fn define(&mut self, body: Vec<u8>, about: Range<usize>) -> String {
        let name = format!(" httpmut{}_{} ", self.file, self.macros.len());
        self.macros.push(([name.as_bytes(), &body].concat(), about));
        name
    }

    /// The site with `edits` made, on one line.
    fn excerpt(&self, site: &Site, edits: &[Edit]) -> Result<Vec<u8>> {
        let text = splice_part(&self.plain, site.whole.clone(), edits)?;
        Ok(text.into_iter().map(|it| if matches!(it, b'\n' | b'\r') { b' ' } else { it }).collect())
    }
}

/// What goes around each branch, so that their types agree wherever the type doesn't matter.
fn around(usage: Usage) -> (&'static str, &'static str) {
    match usage {
        Usage::Discarded => ("(void)(", ")"),
        Usage::Truth => ("((", ") ? !0 : !1)"),
        Usage::Converted | Usage::Value => ("(", ")"),
    }
}
