//! `httpmut.toml`. Each long flag is a key, which is found by asking clap and passed on to it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command};
use toml::{Table, Value};

use super::Context;
use crate::exit::Exit;
use crate::mutation::{Ranges, TableOperator};
use crate::options::MutantSettings;
use crate::recording::Layout;

pub(super) const FILE: &str = "httpmut.toml";

/// The key for what follows `--`.
const COMMAND: &str = "command";

/// The keys that are not flags.
const TABLES: [&str; 4] = ["ranges", "operator", "endpoints", "factories"];

/// Adds the settings that `arguments` don't override to them, and reads those that aren't flags.
pub(super) fn apply(
    program: &Command,
    mut arguments: Vec<OsString>,
) -> Result<(Vec<OsString>, Context)> {
    let mut program = program.clone().ignore_errors(true);
    program.build();
    let switched_off = take_switched_off(&program, &mut arguments);
    // Only a request for help fails here, and the real parse will answer it.
    let Ok(matches) = program.clone().try_get_matches_from(&arguments) else {
        return Ok((arguments, Context::default()));
    };
    let named = matches.get_one::<PathBuf>("config");
    let path = named.map_or(Path::new(FILE), PathBuf::as_path);
    if named.is_none() && !path.exists() {
        return Ok((arguments, Context::default()));
    }
    let wrong = |cause: String| Exit::Usage.because(format!("{}: {cause}", path.display()));
    let text = std::fs::read_to_string(path).map_err(|error| wrong(error.to_string()))?;
    let mut table: Table =
        text.parse().map_err(|error: toml::de::Error| wrong(error.to_string()))?;
    let context = context(&mut table, path).map_err(wrong)?;
    check(&program, &table, &TABLES).map_err(wrong)?;

    // A subcommand's own table wins over the keys around it.
    let (mut command, mut matches, mut section) = (&program, &matches, Some(&table));
    let mut layers = vec![&table];
    while let Some((name, inner)) = matches.subcommand() {
        let Some(subcommand) = command.find_subcommand(name) else { break };
        (command, matches) = (subcommand, inner);
        // `doctor` tells how a run would go, so it starts from the settings of one.
        layers.extend(table.get("run").filter(|_| name == "doctor").and_then(Value::as_table));
        section = section.and_then(|table| table.get(name)?.as_table());
        layers.extend(section);
    }
    let (mut flags, mut last) = (Vec::new(), Vec::new());
    let wanted = keys(command).filter(|(key, _)| !switched_off.contains(key));
    for (key, arg) in wanted.filter(|(_, arg)| !is_overridden(command, arg, matches)) {
        let values = layers.iter().rev().flat_map(|layer| layer.iter());
        let mut values = values.filter(|(name, _)| name.replace('_', "-") == key);
        let words = values.find_map(|(_, value)| words(arg, value).ok()).unwrap_or_default();
        if arg.is_last_set() { &mut last } else { &mut flags }
            .extend(words.into_iter().map(OsString::from));
    }
    let dashes = arguments.iter().position(|word| word == "--");
    let at = dashes.unwrap_or(arguments.len());
    arguments.splice(at..at, flags);
    if !last.is_empty() {
        arguments.extend(dashes.is_none().then(|| "--".into()).into_iter().chain(last));
    }
    Ok((arguments, context))
}

/// Takes out each `--SWITCH=false`, which is how the command line overrides `SWITCH = true`.
fn take_switched_off<'a>(program: &'a Command, arguments: &mut Vec<OsString>) -> Vec<&'a str> {
    let mut found = Vec::new();
    for (key, _) in
        all_keys(program).into_iter().filter(|(_, arg)| !arg.get_action().takes_values())
    {
        let mut flags = arguments.iter().take_while(|word| *word != "--");
        if let Some(at) = flags.position(|word| *word == *format!("--{key}=false")) {
            arguments.remove(at);
            found.push(key);
        }
    }
    found
}

fn keys(command: &Command) -> impl Iterator<Item = (&str, &Arg)> {
    let keys = command
        .get_arguments()
        .filter_map(|arg| Some((arg.get_long().or(arg.is_last_set().then_some(COMMAND))?, arg)));
    keys.filter(|(key, _)| !matches!(*key, "help" | "version" | "config"))
}

/// The keys of a command and of those below it.
fn all_keys(command: &Command) -> Vec<(&str, &Arg)> {
    keys(command).chain(command.get_subcommands().flat_map(all_keys)).collect()
}

/// Whether the command line gives `arg`, or something that rules it out.
fn is_overridden(command: &Command, arg: &Arg, matches: &ArgMatches) -> bool {
    let is_given =
        |arg: &Arg| matches.value_source(arg.get_id().as_str()) == Some(ValueSource::CommandLine);
    let excludes = |one: &Arg, other: &Arg| command.get_arg_conflicts_with(one).contains(&other);
    // Test programs and a test command are two ways to say one thing, unless what follows `--`
    // is only flags for the programs.
    let is_programs = |arg: &Arg| arg.get_long() == Some("test-exe");
    let is_command = |arg: &Arg| {
        let mut words = matches.get_raw(arg.get_id().as_str()).into_iter().flatten();
        arg.is_last_set()
            && words.next().is_some_and(|word| !word.as_encoded_bytes().starts_with(b"-"))
    };
    command.get_arguments().filter(|given| is_given(given)).any(|given| {
        given == arg
            || excludes(given, arg)
            || excludes(arg, given)
            || (is_programs(given) && arg.is_last_set())
            || (is_command(given) && is_programs(arg))
    })
}

/// Fails at a key that no subcommand has, or whose value none of them takes.
fn check(command: &Command, table: &Table, others: &[&str]) -> Result<(), String> {
    let keys = all_keys(command);
    for (name, value) in table {
        if let (Some(subcommand), Some(table)) = (command.find_subcommand(name), value.as_table()) {
            check(subcommand, table, &[]).map_err(|cause| format!("in [{name}], {cause}"))?;
            continue;
        }
        let args = keys.iter().filter(|(key, _)| *key == name.replace('_', "-"));
        let results: Vec<_> = args.map(|(_, arg)| words(arg, value)).collect();
        match results.first() {
            None => {
                let names = keys.iter().map(|(key, _)| *key).chain(others.iter().copied());
                return Err(unknown(
                    name,
                    names.chain(command.get_subcommands().map(Command::get_name)),
                ));
            }
            Some(Err(cause)) if results.iter().all(Result::is_err) => {
                return Err(format!("`{name}` {cause}"));
            }
            Some(_) => {}
        }
    }
    Ok(())
}

fn unknown<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let likeness = |key: &str| {
        strsim::normalized_damerau_levenshtein(name, key) + strsim::jaro_winkler(name, key)
    };
    let nearest = known.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    format!("unknown key `{name}`; did you mean `{}`?", nearest.unwrap_or_default())
}

/// The arguments that say what `value` says.
fn words(arg: &Arg, value: &Value) -> Result<Vec<String>, String> {
    let flag = format!("--{}", arg.get_long().unwrap_or_default());
    let texts = match (arg.get_action(), value) {
        (ArgAction::Count, Value::Integer(count @ 0..256)) => {
            return Ok(vec![flag; *count as usize]);
        }
        (action, Value::Boolean(on)) if !action.takes_values() => {
            return Ok(on.then_some(flag).into_iter().collect());
        }
        (action, _) if !action.takes_values() => return Err("must be true or false".into()),
        (_, Value::String(line)) if arg.is_last_set() => {
            shlex::split(line).ok_or("has an unclosed quote")?
        }
        (ArgAction::Append, Value::Array(values)) => {
            values.iter().map(text).collect::<Result<_, _>>()?
        }
        (_, value) => vec![text(value)?],
    };
    if arg.is_last_set() {
        return Ok(texts);
    }
    let alone = Arg::new("value")
        .long(flag[2..].to_owned())
        .value_parser(arg.get_value_parser().clone())
        .value_delimiter(arg.get_value_delimiter())
        .ignore_case(arg.is_ignore_case_set())
        .action(ArgAction::Append);
    let words: Vec<_> = texts.iter().map(|text| format!("{flag}={text}")).collect();
    let Err(error) = Command::new("").no_binary_name(true).arg(alone).try_get_matches_from(&words)
    else {
        return Ok(words);
    };
    let message = error.to_string();
    let cause = message.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
    Err(format!("is wrong: {cause}"))
}

fn text(value: &Value) -> Result<String, String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Array(_) | Value::Table(_) => {
            Err(format!("takes a single value, not this {}", value.type_str()))
        }
        other => Ok(other.to_string()),
    }
}

/// Takes what isn't a flag out of `table`.
fn context(table: &mut Table, path: &Path) -> Result<Context, String> {
    fn take<T: serde::de::DeserializeOwned + Default>(
        table: &mut Table,
        name: &str,
        keys: &[&str],
    ) -> Result<T, String> {
        let Some(value) = table.remove(name) else { return Ok(T::default()) };
        let tables = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
        let mut names = tables.iter().filter_map(Value::as_table).flat_map(Table::keys);
        if let Some(key) = names.find(|key| !keys.is_empty() && !keys.contains(&key.as_str())) {
            return Err(format!("in [{name}], {}", unknown(key, keys.iter().copied())));
        }
        value
            .try_into()
            .map_err(|error| format!("`{name}` is wrong: {}", error.to_string().trim_end()))
    }
    // With a text as its value, `format` is the flag of that name.
    let has_formats = table.get("format").is_some_and(Value::is_array);
    let mutants = MutantSettings {
        ranges: take(table, "ranges", &Ranges::KEYS)?,
        tables: take(table, "operator", &TableOperator::KEYS)?,
        endpoints: take(table, "endpoints", &[])?,
        formats: if has_formats { take(table, "format", &Layout::KEYS)? } else { Vec::new() },
        operators: Vec::new(),
    };
    let factories = take(table, "factories", &[])?;
    Ok(Context { mutants, factories, settings_file: Some(path.to_owned()) })
}
