//! The imports of a Java file: which names it has, and where a new static one goes.

use regex::regex;

use crate::language::interface::syntax::line_ending;
use crate::recording::Edit;

/// Each import without its keywords.
pub(super) struct Imports(Vec<String>);

impl Imports {
    pub(super) fn of(text: &str) -> Self {
        let imports = regex!(r"(?m)^import +(?:static +)?([\w.*]+);").captures_iter(text);
        Self(imports.map(|found| found[1].to_owned()).collect())
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.0.iter().any(|own| own == name)
    }

    pub(super) fn has_any_from(&self, start: &str) -> bool {
        self.0.iter().any(|own| own.starts_with(start))
    }

    /// The shortest name of a static method that needs no new import.
    pub(super) fn method(&self, class: &str, name: &str) -> String {
        let (package, simple) = class.rsplit_once('.').unwrap_or_default();
        if self.has(&format!("{class}.{name}")) || self.has(&format!("{class}.*")) {
            name.to_owned()
        } else if self.has(class) || self.has(&format!("{package}.*")) {
            format!("{simple}.{name}")
        } else {
            format!("{class}.{name}")
        }
    }
}

/// Imports the static `member` in its alphabetical place among the others, or else after the last import.
pub(super) fn add_static(member: &str, text: &str) -> Edit {
    let line = format!("import static {member};{}", line_ending(text));
    let all = Vec::from_iter(regex!(r"(?m)^(import|package) .*\n").find_iter(text));
    let statics = || all.iter().filter(|it| it.as_str().starts_with("import static"));
    let offset = match statics().find(|it| it.as_str() > line.as_str()) {
        Some(next) => next.start(),
        None => statics().next_back().or(all.last()).map_or(0, |last| last.end()),
    };
    Edit::new(offset..offset, line)
}
