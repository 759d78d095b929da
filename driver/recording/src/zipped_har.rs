//! A HAR in a zip archive with a file for each body, as Playwright writes it.

use std::io::{self, Cursor, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::allowance::Allowance;
use super::edit::{Edit, splice};
use super::syntax::json::{self, Syntax};
use super::syntax::strings::{Escapes, quoted, to_base64};
use super::syntax::{Flaw, Value};

/// The archive's HAR with every body put into it, which Playwright reads just as well. None if the
/// archive holds no HAR.
pub(super) fn unpack(archive: &[u8], left: &Allowance) -> Result<Option<Vec<u8>>, Flaw> {
    let damaged =
        |cause: &dyn std::fmt::Display| Flaw::at(0, format!("its zip archive is damaged: {cause}"));
    let mut archive = ZipArchive::new(Cursor::new(archive)).map_err(|error| damaged(&error))?;
    let is_har = |name: &String| name.ends_with(".har") && !name.starts_with("__MACOSX/");
    let Some(name) = archive.file_names().flatten().map(String::from).find(is_har) else {
        return Ok(None);
    };
    let mut read = |name: &str| {
        let entry = archive.by_name(name).map_err(|error| damaged(&format!("{name}: {error}")))?;
        let is_empty = entry.size() == 0;
        let bytes = left.read(entry)?.or(is_empty.then(Vec::new));
        bytes.ok_or_else(|| damaged(&format!("{name} can't be read")))
    };
    let har = read(&name)?;
    // A HAR that is not JSON is refused later, with its line.
    let Ok(tree) = json::parse(&har, Syntax::Strict) else { return Ok(Some(har)) };

    let mut edits = Vec::new();
    for entry in tree.value(&har, 0).at(&["log", "entries"]).into_iter().flat_map(Value::children) {
        for place in [["request", "postData", "_file"], ["response", "content", "_file"]] {
            let Some(file) = entry.at(&place) else { continue };
            let body = read(&file.text().unwrap_or_default())?;
            let (text, encoding) = match std::str::from_utf8(&body) {
                Ok(_) => (quoted(body, Escapes::Few), ""),
                Err(_) => (quoted(to_base64(&body), Escapes::Few), r#", "encoding": "base64""#),
            };
            // Playwright writes an empty `text` before `_file`, and of two equal keys the last one counts.
            edits.push(Edit::new(
                file.entry_span(),
                [b"\"text\": ", &text[..], encoding.as_bytes()].concat(),
            ));
        }
    }
    Edit::sort(&mut edits);
    splice(&har, &edits).map(Some).map_err(|error| damaged(&error))
}

pub(super) fn pack(har: &[u8]) -> io::Result<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    archive.start_file("har.har", options)?;
    archive.write_all(har)?;
    Ok(archive.finish()?.into_inner())
}
