//! Values that the user supplies for inputs, as they are or from a command.

use std::time::Duration;

use httpmut_carried::{Slot, names};
use serde_json::Value;

use super::api::{Api, Input};
use super::command::printed;

#[derive(Default)]
pub struct Factories {
    /// Later ones win.
    all: Vec<Factory>,
    /// The names of the headers that go with every request, and so supply header inputs.
    headers: Vec<String>,
}

pub(super) struct Factory {
    pub(super) name: String,
    key: String,
    supply: Supply,
}

enum Supply {
    Value(Value),
    /// A program and its arguments.
    Command(Vec<String>),
}

impl Factories {
    /// From the `[factories]` table, and the `NAME=VALUE` flags, which win.
    pub fn new(
        table: &toml::Table,
        flags: &[String],
        headers: Vec<String>,
    ) -> Result<Self, String> {
        let mut all = Vec::new();
        let mut add = |name: &str, supply| {
            all.push(Factory { name: name.to_owned(), key: names::key(name), supply });
        };
        for (name, setting) in table {
            add(name, supply(setting).ok_or_else(|| format!(
                "httpmut.toml: factories.{name} must be a value, {{ value = ... }} or {{ command = \"...\" }}"
            ))?);
        }
        for flag in flags {
            let (name, value) = (flag.split_once('=').filter(|(name, _)| !name.is_empty()))
                .ok_or_else(|| format!("--factory {flag}: write it as NAME=VALUE"))?;
            add(name, Supply::Value(value.into()));
        }
        Ok(Self { all, headers })
    }

    pub(super) fn of(&self, input: &Input) -> Option<&Factory> {
        let latest = || self.all.iter().rev();
        input.aliases.iter().find_map(|alias| latest().find(|factory| factory.key == *alias))
    }

    pub(super) fn supplies(&self, input: &Input) -> bool {
        self.is_header(input) || self.of(input).is_some()
    }

    /// Whether `--header` supplies the input.
    pub(super) fn is_header(&self, input: &Input) -> bool {
        let given =
            |name: &str| self.headers.iter().any(|header| header.eq_ignore_ascii_case(name));
        match &input.slot {
            Slot::Header(name) => given(name),
            Slot::Cookie(_) => given("cookie"),
            _ => false,
        }
    }

    /// The names that fit no input, and are probably misspelt.
    pub fn unused(&self, api: &Api) -> Vec<&str> {
        let inputs = || api.operations.iter().flat_map(|operation| &operation.inputs);
        let unused =
            self.all.iter().filter(|f| !inputs().any(|input| input.aliases.contains(&f.key)));
        unused.map(|factory| factory.name.as_str()).collect()
    }
}

fn supply(setting: &toml::Value) -> Option<Supply> {
    let Some(table) = setting.as_table() else { return Some(Supply::Value(json(setting))) };
    match (table.get("value"), table.get("command"), table.len()) {
        (Some(value), None, 1) => Some(Supply::Value(json(value))),
        (None, Some(toml::Value::String(line)), 1) => {
            Some(Supply::Command(vec!["sh".to_owned(), "-c".to_owned(), line.clone()]))
        }
        (None, Some(toml::Value::Array(words)), 1) if !words.is_empty() => {
            let words = words.iter().map(|word| word.as_str().map(str::to_owned));
            words.collect::<Option<_>>().map(Supply::Command)
        }
        _ => None,
    }
}

fn json(value: &toml::Value) -> Value {
    match value {
        toml::Value::Datetime(moment) => moment.to_string().into(),
        toml::Value::Array(elements) => elements.iter().map(json).collect(),
        toml::Value::Table(table) => {
            table.iter().map(|(key, value)| (key.clone(), json(value))).collect()
        }
        scalar => serde_json::to_value(scalar).unwrap_or_default(),
    }
}

impl Factory {
    pub(super) fn make(&self, timeout: Duration) -> Result<Value, String> {
        match &self.supply {
            Supply::Value(value) => Ok(value.clone()),
            Supply::Command(words) => printed(words, timeout)
                .map(|text| text.trim_end_matches(['\n', '\r']).into())
                .map_err(|cause| format!("the command of factory `{}` failed: {cause}", self.name)),
        }
    }
}
