//! Writes the command that shows a finding.

use crate::journal::Manifest;
use crate::mutation::MutantId;
use crate::printable::steers;

/// The shell command that replays the mutant or pool `id`. `file` is given if only that recording
/// changes, and `test` if only that test is to run.
pub(super) fn command(
    manifest: &Manifest,
    id: MutantId,
    file: Option<&str>,
    test: Option<&str>,
) -> String {
    let (program, flags) = match manifest.replay.split_first() {
        Some((program, flags)) => (program.as_str(), flags),
        None => ("httpmut-drive", &[][..]),
    };
    let mut words = vec![program.to_owned(), "replay".to_owned(), id.to_string()];
    let names_recordings =
        |flag: &String| flag.starts_with("--fixtures=") || flag.starts_with("--bazel");
    if !flags.iter().any(names_recordings) {
        words.extend(file.map(|file| format!("--fixtures={file}")));
    }
    words.extend(flags.iter().cloned());
    words.extend(test.map(|test| format!("--test={test}")));
    words.extend(manifest.tests.iter().cloned());
    words.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ")
}

/// Quotes `word` for a POSIX shell. Control characters are written as `printf` escapes, so that the
/// command is safe to print on a terminal.
fn quoted(word: &str) -> String {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "/._-+=:,@%".contains(letter);
    if !word.is_empty() && !word.starts_with('=') && word.chars().all(is_plain) {
        return word.to_owned();
    }
    let escaped = |letter: char| match letter {
        '\'' => r"'\''".to_owned(),
        _ if steers(letter) || letter == '\t' => {
            let octal: String =
                letter.to_string().bytes().map(|byte| format!("\\{byte:03o}")).collect();
            format!("'\"$(printf '{octal}')\"'")
        }
        _ => letter.into(),
    };
    format!("'{}'", word.chars().map(escaped).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::quoted;

    #[test]
    fn a_shell_reads_back_any_word() {
        for word in ["plain", "", "it's $(here) `too`", "a\u{1b}[31m\tb\r\n", "~/*!\u{202E}é"] {
            let line = format!("printf %s {}", quoted(word));
            assert!(!line.contains(['\u{1b}', '\t', '\r', '\u{202E}']), "{line:?}");
            let output = std::process::Command::new("sh").args(["-c", &line]).output().unwrap();
            assert_eq!(String::from_utf8(output.stdout).unwrap(), word);
        }
    }
}
