//! The dependency graph that `bazel query --output=xml` prints.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use httpmut_base::exit::Exit;
use quick_xml::events::{BytesStart, Event};
use regex::regex;

use super::Target;
use crate::Language;

#[derive(Default)]
pub(super) struct Graph {
    rules: BTreeMap<String, Rule>,
    /// The labels of the files that are in the workspace, and not generated.
    files: BTreeSet<String>,
    /// Each generated file's rule.
    generators: BTreeMap<String, String>,
}

#[derive(Default)]
struct Rule {
    class: String,
    /// The values of each attribute. A dictionary's keys and values alternate.
    attributes: BTreeMap<String, Vec<String>>,
    inputs: Vec<String>,
}

impl Rule {
    fn values(&self, attribute: &str) -> &[String] {
        self.attributes.get(attribute).map_or(&[], Vec::as_slice)
    }

    /// The query leaves out an attribute that has its default value.
    fn is_for_tests(&self) -> bool {
        self.class.ends_with("_test") || self.values("testonly") == ["true"]
    }
}

fn attribute(element: &BytesStart, name: &str) -> Result<Option<String>> {
    let Some(found) = element.try_get_attribute(name)? else { return Ok(None) };
    Ok(Some(found.normalized_value(quick_xml::XmlVersion::Implicit1_0)?.into_owned()))
}

/// From the top of the workspace. None for what is in another.
fn path_of(label: &str) -> Option<PathBuf> {
    let (package, name) = label.strip_prefix("//")?.split_once(':')?;
    Some(Path::new(package).join(name))
}

impl Graph {
    pub(super) fn read(xml: &str) -> Result<Self> {
        let (mut graph, mut reader) = (Self::default(), quick_xml::Reader::from_str(xml));
        let (mut depth, mut rule, mut within) = (0, None::<String>, String::new());
        loop {
            let event = reader.read_event().context("cannot read the XML of `bazel query`")?;
            let element = match &event {
                Event::Start(element) | Event::Empty(element) => element,
                Event::Eof => return Ok(graph),
                other => {
                    depth -= usize::from(matches!(other, Event::End(_)));
                    continue;
                }
            };
            let (tag, name) = (element.name(), attribute(element, "name")?.unwrap_or_default());
            if depth == 1 {
                rule = (tag.as_ref() == "rule").then(|| name.clone());
            }
            match (depth, tag.as_ref(), &rule) {
                (1, "source-file", _) => drop(graph.files.insert(name)),
                (1, "generated-file", _) => {
                    let generator = attribute(element, "generating-rule")?.unwrap_or_default();
                    graph.generators.insert(name, generator);
                }
                (_, tag, Some(label)) => {
                    let rule = graph.rules.entry(label.clone()).or_default();
                    match (depth, tag) {
                        (1, _) => rule.class = attribute(element, "class")?.unwrap_or_default(),
                        (2, "rule-input") => rule.inputs.push(name),
                        (2, _) => within = name,
                        _ => {}
                    }
                    let values = rule.attributes.entry(within.clone()).or_default();
                    values.extend(attribute(element, "value")?);
                }
                _ => {}
            }
            depth += usize::from(matches!(event, Event::Start(_)));
        }
    }

    pub(super) fn target(&self, label: &str, root: &Path) -> Result<Target> {
        let test = self.rules.get(label).with_context(|| format!("`bazel query` lost {label}"))?;
        let closure = self.closure(label);
        let rules = closure.iter().filter_map(|label| self.rules.get(*label));
        let own =
            |label: &str| Some(root.join(path_of(label).filter(|_| self.files.contains(label))?));
        let listed = |rule: &Rule, attributes: &[&str]| -> Vec<PathBuf> {
            let labels = attributes.iter().flat_map(|attribute| rule.values(attribute));
            labels.flat_map(|label| self.members(label)).filter_map(own).collect()
        };
        let is_code = |path: &PathBuf| !Language::of(path).is_empty();
        let libraries = rules.clone().filter(|it| !it.is_for_tests() && it.class != "filegroup");
        let sources = libraries.flat_map(|rule| listed(rule, &["srcs", "hdrs"]));

        let expand = |text: &String| self.expand(text, label);
        let mut args = Vec::new();
        for text in test.values("args") {
            args.extend(shlex::split(&expand(text)?).unwrap_or_else(|| vec![text.clone()]));
        }
        let env = test.values("env").chunks_exact(2).map(|it| Ok((it[0].clone(), expand(&it[1])?)));
        Ok(Target {
            label: label.to_owned(),
            executable: path_of(label).with_context(|| format!("{label} is not a label"))?,
            args,
            env: env.collect::<Result<_>>()?,
            files: closure.iter().copied().filter_map(own).collect(),
            data: rules
                .flat_map(|rule| listed(rule, &["data"]))
                .filter(|it| !is_code(it))
                .collect(),
            sources: sources.filter(is_code).collect(),
        })
    }

    fn closure<'a>(&'a self, label: &'a str) -> BTreeSet<&'a str> {
        let (mut seen, mut due) = (BTreeSet::new(), vec![label]);
        while let Some(label) = due.pop() {
            if seen.insert(label) {
                let inputs = self.rules.get(label).into_iter().flat_map(|rule| &rule.inputs);
                due.extend(inputs.chain(self.generators.get(label)).map(String::as_str));
            }
        }
        seen
    }

    /// What a label stands for, once file groups and aliases are spelt out.
    fn members<'a>(&'a self, label: &'a str) -> Vec<&'a str> {
        match self.rules.get(label) {
            Some(rule) if matches!(&*rule.class, "filegroup" | "alias") => {
                let inner = rule.values("srcs").iter().chain(rule.values("actual"));
                inner.flat_map(|label| self.members(label)).collect()
            }
            _ => vec![label],
        }
    }

    /// Expands `$(location ...)` and its kin, in an attribute of the rule `owner`.
    fn expand(&self, text: &str, owner: &str) -> Result<String> {
        let variable = regex!(r"\$\$|\$\((?:(?:location|rootpath)s? +([^)]+)|[^)]*)\)");
        let package = owner.split(':').next().unwrap_or_default();
        let paths = |label: &str| {
            let label = match label.trim() {
                label if !label.starts_with("//") => {
                    format!("{package}:{}", label.trim_start_matches(':'))
                }
                label if label.contains(':') => label.to_owned(),
                label => format!("{label}:{}", label.rsplit('/').next()?),
            };
            let paths =
                self.members(&label).into_iter().map(|it| Some(path_of(it)?.display().to_string()));
            Some(paths.collect::<Option<Vec<_>>>().filter(|_| !label.contains('@'))?.join(" "))
        };
        let mut unknown = None;
        let expanded = variable.replace_all(text, |found: &regex::Captures| {
            let value = found.get(1).and_then(|label| paths(label.as_str()));
            value
                .or((&found[0] == "$$").then(|| "$".to_owned()))
                .unwrap_or_else(|| unknown.get_or_insert_with(|| found[0].to_owned()).clone())
        });
        match unknown {
            None => Ok(expanded.into_owned()),
            Some(variable) => Err(Exit::Usage.because(format!(
                "{owner} has {variable} in its `args` or `env`, and httpmut expands only \
                 $(location) and $(rootpath) of this workspace. Leave the target out, as in \
                 --bazel-query '//... except {owner}'."
            ))),
        }
    }
}
