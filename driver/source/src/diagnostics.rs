//! Reads the places that a C or C++ compiler names in its errors.

use std::path::PathBuf;

use regex::regex;

/// A line that a diagnostic refers to. The path is spelt as the compiler spelt it.
#[derive(Debug, PartialEq)]
pub struct Mention {
    pub path: PathBuf,
    pub line: usize,
}

/// For each error in a build's output, the places that it and its notes name.
pub fn errors(output: &[u8]) -> Vec<Vec<Mention>> {
    let diagnostic = regex!(r"(?m)^(.+?):([0-9]+):(?:[0-9]+:)? (?:fatal )?(error|warning|note):");
    let output = String::from_utf8_lossy(output);
    let (mut errors, mut in_error) = (Vec::new(), false);
    for found in diagnostic.captures_iter(&console::strip_ansi_codes(&output)) {
        if &found[3] != "note" {
            in_error = &found[3] == "error";
            if in_error {
                errors.push(Vec::new());
            }
        }
        if in_error
            && let Some(error) = errors.last_mut()
            && let Ok(line) = found[2].parse()
        {
            error.push(Mention { path: found[1].into(), line });
        }
    }
    errors
}
