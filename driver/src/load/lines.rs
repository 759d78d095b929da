//! Reads a file of HttpMutator's rows a line at a time, so that its length costs no memory.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use crate::recording::{self, MAX_BYTES, Recording, Skipped};

const FORMAT: &str = "HttpMutator";

/// Whether the file's first line is a whole response of HttpMutator's.
pub(super) fn holds_rows(path: &Path) -> bool {
    let mut start = [0; 4];
    let opens_object = path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && matches!(start, [b'{', ..] | [0xEF, 0xBB, 0xBF, b'{']);
    opens_object && rows(path).next().is_some_and(|row| row.is_ok())
}

/// A recording of one exchange for each line that isn't blank.
pub(super) fn rows(path: &Path) -> impl Iterator<Item = Result<Recording, Skipped>> {
    let mut reader = File::open(path).map(BufReader::new);
    let mut number = 0;
    std::iter::from_fn(move || {
        let mut line = Vec::new();
        while line.trim_ascii().is_empty() {
            line.clear();
            number += 1;
            let length = reader.as_mut().map_err(|error| error.to_string()).and_then(|reader| {
                reader
                    .take(MAX_BYTES as u64 + 1)
                    .read_until(b'\n', &mut line)
                    .map_err(|error| error.to_string())
            });
            match length {
                Ok(0) => return None,
                Ok(_) => {}
                Err(cause) => return Some(Err(skipped(path, number, &cause))),
            }
        }
        Some(match recording::read(path, &|_| Ok(line.clone()), &Default::default()) {
            Ok(row) if row.format() == FORMAT && !row.is_list() => Ok(row),
            Ok(_) => Err(skipped(path, number, "a response has no status")),
            Err(one) => Err(skipped(path, number, one.reason.trim_start_matches("line 1: "))),
        })
    })
}

fn skipped(path: &Path, line: usize, cause: &str) -> Skipped {
    Skipped { path: path.to_owned(), reason: format!("line {line}: {cause}") }
}
