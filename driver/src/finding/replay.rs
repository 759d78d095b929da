//! Writes the command that shows a finding.

use crate::journal::Manifest;
use crate::mutation::MutantId;
use crate::secrets::{self, PLACEHOLDER};
use httpmut_base::terminal::steers;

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
    if manifest.has_captured() && manifest.files().next().is_none() {
        words.extend((!flags.iter().any(|flag| flag == "--capture")).then(|| "--capture".into()));
    } else if !manifest.has_captured() && !flags.iter().any(names_recordings) {
        words.extend(file.map(|file| format!("--fixtures={file}")));
    }
    words.extend(flags.iter().cloned());
    words.extend(test.map(|test| format!("--test={}", secrets::conceal(test))));
    words.extend(manifest.tests.iter().cloned());
    words.iter().map(|word| with_variables(word)).collect::<Vec<_>>().join(" ")
}

/// Quotes `word`, with a variable of the shell for each placeholder of a secret.
fn with_variables(word: &str) -> String {
    let Some(found) = PLACEHOLDER.captures(word) else { return quoted(word) };
    let (before, after) = word.split_once(&found[0]).expect("it was found there");
    let part = |text: &str| if text.is_empty() { String::new() } else { with_variables(text) };
    format!("{}\"${}\"{}", part(before), &found["name"], part(after))
}

/// Quotes `word` for a POSIX shell. Control characters are written as `printf` escapes, so that the
/// command is one line, and safe to print on a terminal.
fn quoted(word: &str) -> String {
    // `shlex` would quote every `--flag=value`, since it could be an assignment as a first word.
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "/._-+=:,@%".contains(letter);
    if !word.is_empty() && !word.starts_with('=') && word.chars().all(is_plain) {
        return word.to_owned();
    }
    let is_control = |letter: char| steers(letter) || matches!(letter, '\t' | '\n');
    if !word.contains(is_control) {
        return shlex::try_quote(word).expect("NUL is a control character").into_owned();
    }
    let spelt = |letter: char| -> String {
        if is_control(letter) || r"'%\-".contains(letter) {
            letter.to_string().bytes().map(|byte| format!("\\{byte:03o}")).collect()
        } else {
            letter.into()
        }
    };
    // A shell drops the line feeds at the end of what `printf` prints. Its `IFS` ends in one.
    let start = word.trim_end_matches('\n');
    let line_feeds = "${IFS#??}".repeat(word.len() - start.len());
    format!("\"$(printf '{}'){line_feeds}\"", start.chars().map(spelt).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::quoted;

    #[test]
    fn a_shell_reads_back_any_word() {
        for word in [
            "plain",
            "",
            "it's $(here) `too`",
            "a\u{1b}[31m\tb\r\n",
            "~/*!\u{202E}é",
            "-a\n'%s\\\"\n\n",
        ] {
            let line = format!("printf %s {}", quoted(word));
            assert!(!line.contains(['\u{1b}', '\t', '\r', '\n', '\u{202E}']), "{line:?}");
            let output = std::process::Command::new("sh").args(["-c", &line]).output().unwrap();
            assert_eq!(String::from_utf8(output.stdout).unwrap(), word);
        }
    }
}
