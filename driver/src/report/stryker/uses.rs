//! The client's files, in which each use is shown as a mutant of the line that reads it.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::language;
use crate::mask;
use crate::model::{Use, UseState};
use crate::report::Results;

/// Each file with a use, by its path.
pub(super) fn files<'a>(results: &'a Results) -> impl Iterator<Item = (&'a str, Value)> {
    let messages = results.findings.iter().filter(|finding| finding.kind.is_about_code());
    let messages: BTreeMap<_, _> =
        messages.filter_map(|finding| Some((finding.ties.about_use?, &finding.message))).collect();
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    for (position, used) in results.uses.all.iter().enumerate() {
        let Some(at) = &used.at else { continue };
        let mut mutant = describe(used, at.line, &mask::text(results.verdicts.text_of(at)));
        mutant["id"] = format!("use-{position}").into();
        if let Some(message) = messages.get(&position) {
            mutant["statusReason"] = message.as_str().into();
        }
        by_file.entry(&*at.file).or_default().push(mutant);
    }
    by_file.into_iter().map(|(file, mutants)| {
        let language = language::of_file(file).map_or("text", |(_, name)| name);
        let lines = results.verdicts.code[file].trim_start_matches('\u{FEFF}').lines().map(mask::text);
        (file, json!({ "language": language, "source": Vec::from_iter(lines).join("\n"), "mutants": mutants }))
    })
}

/// The use is at its key if `text` has that, and otherwise at the whole line.
fn describe(used: &Use, line: u32, text: &str) -> Value {
    let key = used.key.as_deref().map(mask::text);
    let at_key = key.as_deref().and_then(|key| {
        let start =
            ['"', '\'', '.'].iter().find_map(|before| text.find(&format!("{before}{key}")))? + 1;
        Some(start..start + key.len())
    });
    let span = at_key.unwrap_or(text.len() - text.trim_start().len()..text.len());
    let position = |offset: usize| json!({ "line": line, "column": 1 + text[..offset].encode_utf16().count() });
    let status = match used.state {
        UseState::Checked | UseState::Weak => "Killed",
        UseState::Unchecked => "Survived",
        UseState::NeverPresent | UseState::Ignored => "NoCoverage",
        UseState::Undecided => "Pending",
    };
    json!({
        "mutatorName": used.state,
        "description": format!("{} {}", used.part, key.as_deref().unwrap_or_default()).trim_end(),
        "location": { "start": position(span.start), "end": position(span.end) },
        "status": status,
    })
}
