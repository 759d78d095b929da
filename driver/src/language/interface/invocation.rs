//! A command line with its variables, which runners and agents change before it is started.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::sync::Arc;

use httpmut_protocol::variable;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Invocation {
    pub program: OsString,
    pub args: Vec<OsString>,
    /// Added to the driver's own environment.
    pub env: Vec<(OsString, OsString)>,
}

/// One program of the user's test command.
#[derive(Clone, Debug)]
pub(crate) struct Program {
    pub name: Arc<str>,
    pub invocation: Invocation,
}

impl Invocation {
    /// The value that the invocation itself gives to a variable.
    pub(crate) fn variable(&self, name: &str) -> Option<&OsString> {
        self.env.iter().rfind(|(key, _)| key == name).map(|(_, value)| value)
    }

    /// Adds `words` to the variable `name`, after what the user has in it.
    pub(crate) fn append(&mut self, name: &str, words: &str) {
        let given = self.variable(name).cloned();
        let mut value = given.or_else(|| std::env::var_os(name)).unwrap_or_default();
        value.push(" ");
        value.push(words);
        self.env.push((name.into(), value));
    }

    /// Puts `first` before the other entries of the list in the variable `name`.
    pub(crate) fn prepend(&mut self, name: &str, first: impl AsRef<OsStr>, separator: &str) {
        let given = self.variable(name).cloned().or_else(|| std::env::var_os(name));
        let mut value = first.as_ref().to_owned();
        if let Some(others) = given.filter(|others| !others.is_empty()) {
            value.push(separator);
            value.push(others);
        }
        self.env.push((name.into(), value));
    }

    /// Puts a `folder` first in the list `name`, and has it put back if a script replaces that list.
    /// The `interpreters` are the starts of the names of the programs that read the variable.
    pub(crate) fn keep_path(&mut self, name: &str, folder: &Path, interpreters: &[&str]) {
        self.prepend(name, folder, ":");
        self.prepend(&format!("HTTPMUT_{name}"), folder, ":");
        self.append(variable::KEPT_PATHS, &format!("{name}={}", interpreters.join(",")));
    }

    /// As [`Self::keep_path`], for an `option` that goes after the user's own.
    pub(crate) fn keep_option(&mut self, name: &str, option: &str, interpreters: &[&str]) {
        self.append(name, option);
        self.append(&format!("HTTPMUT_{name}"), option);
        self.append(variable::KEPT_OPTIONS, &format!("{name}={}", interpreters.join(",")));
    }

    /// The program and its arguments, parted by spaces.
    pub(crate) fn words(&self) -> String {
        let words = [&self.program].into_iter().chain(&self.args);
        Vec::from_iter(words.map(|word| word.to_string_lossy())).join(" ")
    }
}

/// Runs `script` with `words` and then `inner` as its arguments, which are never read as code.
pub(crate) fn through_shell(
    script: &str,
    words: impl IntoIterator<Item = impl Into<OsString>>,
    inner: &Invocation,
) -> Invocation {
    let mut args = vec!["-c".into(), script.into(), "httpmut".into()];
    args.extend(words.into_iter().map(Into::into));
    args.push(inner.program.clone());
    args.extend(inner.args.iter().cloned());
    Invocation { program: "/bin/sh".into(), args, env: inner.env.clone() }
}
