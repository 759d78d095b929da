//! Finds in the client's source the lines that a read belongs to, where the tracer can't tell.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::fs;
use std::sync::Arc;

use regex::{Regex, regex};
use rustc_hash::FxHashMap;

use super::notes::{Note, Value};
use super::reads::Read;
use crate::language::{self, Schema};
use crate::model::{CodeLine, LineTraits, MutantIndex, RunEvent};
use crate::mutation::Part;

/// The user's files, each read once.
#[derive(Default)]
pub(super) struct Code(FxHashMap<Arc<str>, Vec<String>>);

fn text_of(file: &str) -> Option<String> {
    Some(String::from_utf8_lossy(&fs::read(file).ok()?).into_owned())
}

impl Code {
    fn lines(&mut self, file: &Arc<str>) -> &[String] {
        let lines = || text_of(file).unwrap_or_default().lines().map(String::from).collect();
        self.0.entry(file.clone()).or_insert_with(lines)
    }

    /// The numbers of the lines that take `key` from something, as an attribute or by its name.
    pub(super) fn lines_that_take(&mut self, file: &Arc<str>, key: &str) -> Vec<u32> {
        let takes = |line: &str| {
            line.match_indices(key).any(|(start, _)| {
                regex!(r#"(\.|(\[|get\(|pop\(|getattr\(.*, *)["']|(\[|(fetch|dig)\():|(fetch|dig)\(["'])$"#).is_match(&line[..start])
                    && !regex!(r"^[\w(]").is_match(&line[start + key.len()..])
            })
        };
        let numbered = self.lines(file).iter().zip(1..);
        numbered.filter(|(line, _)| takes(line)).map(|(_, number)| number).collect()
    }

    pub(super) fn line(&mut self, at: &CodeLine) -> &str {
        self.lines(&at.file).get((at.line as usize).wrapping_sub(1)).map_or("", String::as_str)
    }
}

/// Reports show the user's code as it was during the run, so it is kept with the verdicts.
pub(crate) fn code_events(files: BTreeSet<Arc<str>>) -> Vec<RunEvent> {
    files
        .into_iter()
        .filter_map(|file| Some(RunEvent::Code { text: text_of(&file)?, file }))
        .collect()
}

type Schemas = Vec<(&'static str, Schema)>;

/// Tells which schema a library reads a key for. A schema reads all its keys from one object.
pub(super) struct Declarations<'a> {
    /// The keys that a library has read from each object, by the line that called it.
    keys: FxHashMap<(&'a Option<CodeLine>, &'a str, &'a str), BTreeSet<&'a str>>,
    schemas: LazyCell<Schemas>,
}

impl<'a> Declarations<'a> {
    pub(super) fn of(notes: &'a [Note]) -> Self {
        let mut keys = FxHashMap::<_, BTreeSet<_>>::default();
        for note in notes {
            if let Note::Value(value @ Value { is_by_library: true, key: Some(key), .. }) = note {
                keys.entry((&value.reader.at, &*value.document, &*value.pointer))
                    .or_default()
                    .insert(&**key);
            }
        }
        Self {
            keys,
            schemas: LazyCell::new(|| language::schemas(|file| !language::is_test_file(file))),
        }
    }

    /// Of the schemas that fit, the largest is taken, and then one that the calling line or its file names.
    /// Every schema fits a library that copies all keys, so one must then be named, or have just those keys.
    pub(super) fn line_of(&self, value: &'a Value, code: &mut Code) -> Option<CodeLine> {
        let (at, key) =
            (value.reader.at.as_ref()?, value.key.as_deref().filter(|_| value.is_by_library)?);
        let read = self.keys.get(&(&value.reader.at, &*value.document, &*value.pointer))?;
        let fitting = self.schemas.iter().filter_map(|(file, schema)| {
            let (_, line) = schema.keys.iter().find(|(own, _)| own == key)?;
            schema
                .keys
                .iter()
                .all(|(own, _)| read.contains(&**own))
                .then_some((*file, schema, *line))
        });
        let calling = code.line(at);
        let is_named = |schema: &Schema| {
            calling
                .split(|it: char| !it.is_alphanumeric() && it != '_')
                .any(|word| word == schema.name)
        };
        let fitting = fitting.filter(|(_, schema, _)| {
            !value.is_listed_by_library || is_named(schema) || schema.keys.len() == read.len()
        });
        let (file, schema, line) = fitting.max_by_key(|(file, schema, _)| {
            (schema.keys.len(), is_named(schema), *file == &*at.file)
        })?;
        Some(CodeLine { file: file.into(), line, function: schema.name.as_str().into() })
    }
}

/// Adds a read for each line that has a branch for a status which another line has put into a variable.
pub(super) fn add_status_variables(index: &MutantIndex, reads: &mut Vec<Read>, code: &mut Code) {
    let (mut branches, mut added) = (FxHashMap::default(), Vec::new());
    for read in reads.iter().filter(|read| read.name.1 == Part::Status && read.can_be_handed) {
        let (at, Ok(place)) = (&read.name.0, &read.place) else { continue };
        let status = index.recording(read.target).exchange_at(*place).status().unwrap_or_default();
        for (line, traits) in &*branches.entry(at).or_insert_with(|| branches_after(at, code)) {
            let name = (CodeLine { line: *line, ..at.clone() }, Part::Status, None);
            added.push(Read { name, through: Some(at.clone()), ..read.clone() });
            // The branch that takes a status keeps it from the later ones.
            if traits.handles(status) {
                break;
            }
        }
    }
    reads.append(&mut added);
}

/// The later lines in the block of `at` that compare the status which `at` holds or switches on.
fn branches_after(at: &CodeLine, code: &mut Code) -> Vec<(u32, LineTraits)> {
    let assigned = regex!(
        r"([\w.]+)(?: *:[^=]+)? *:?= *[^=;]+(?:\.status(?:_code|Code)?|\.code|\[:status\])(?:\.to_i)? *(?:$|[;#/)])"
    );
    let unpacked = regex!(r"\{[^}]*\b(status(?:Code)?)\b(?: *: *(\w+))?[^}]*\} *=");
    let text = code.line(at).to_owned();
    let found = assigned.captures(&text).or_else(|| unpacked.captures(&text));
    let uses_it = match found.and_then(|found| found.get(2).or(found.get(1))) {
        _ if regex!(r"^\s*(switch|match)\b").is_match(&text) => r"^\s*case\b".to_owned(),
        _ if regex!(r"^\s*case [^:]*(:status\])?$").is_match(&text) => r"^\s*when\b".to_owned(),
        Some(variable) => {
            format!(
                r"(^|[^\w.]){}\b|^\s*(case|when) ['\x22]?[1-5]\d\d\b",
                regex::escape(variable.as_str())
            )
        }
        None => return Vec::new(),
    };
    let uses_it = Regex::new(&uses_it).expect("the name is escaped");
    let indent = |line: &str| line.len() - line.trim_start().len();
    let later = code.lines(&at.file).iter().zip(1..).skip(at.line as usize);
    let later = later.filter(|(line, _)| !line.trim().is_empty());
    let block = later.take_while(|(line, _)| indent(line) >= indent(&text));
    let compares =
        regex!(r"(==|!=|[<>]=?|\bin|\bcase|\bwhen) *[(\[{]?['\x22]?[1-5]\d\d\b|\b[1-5]\d\d *[<>=]");
    let branches = block.filter(|(line, _)| uses_it.is_match(line) && compares.is_match(line));
    branches.map(|(line, number)| (number, LineTraits::of(line))).collect()
}
