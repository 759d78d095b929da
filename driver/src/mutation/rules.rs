//! The choices that decide which mutants a recording has, and their values.

use std::sync::Arc;

use globset::{GlobSet, GlobSetBuilder};
use serde::{Deserialize, Serialize};

use super::custom;
use super::operators::{self, BuiltIn};
use super::table::path_glob;
use super::{Change, Extent, Operator, OperatorId, Part, Ranges, Site, TableOperator};

/// [`Rules`] as the user gave them, and as they are stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Choices {
    pub(crate) seed: u64,
    /// Codes and names of sets; none means `default`.
    pub(crate) operators: Vec<String>,
    pub(crate) skip_operators: Vec<String>,
    pub(crate) ignore_paths: Vec<String>,
    pub(crate) endpoints: Vec<String>,
    pub(crate) ranges: Ranges,
    pub(crate) tables: Vec<TableOperator>,
}

impl Default for Choices {
    fn default() -> Self {
        Self {
            seed: 42,
            operators: Vec::new(),
            skip_operators: Vec::new(),
            ignore_paths: Vec::new(),
            endpoints: Vec::new(),
            ranges: Ranges::default(),
            tables: Vec::new(),
        }
    }
}

/// Cheap to clone. Stored rules lose their Rust operators: see [`Rules::attach`].
#[derive(Clone, Serialize, Deserialize)]
#[serde(into = "Choices", try_from = "Choices")]
pub(crate) struct Rules(Arc<Compiled>);

struct Compiled {
    choices: Choices,
    /// Every operator there is, chosen or not.
    known: Vec<Known>,
    chosen: Vec<OperatorId>,
    chosen_for_source: Vec<OperatorId>,
    ignored: GlobSet,
}

enum Known {
    BuiltIn(&'static BuiltIn),
    Source(&'static str),
    Custom(Arc<dyn Operator>),
}

impl Known {
    fn code(&self) -> &str {
        match self {
            Self::BuiltIn(operator) => operator.code,
            Self::Source(code) => code,
            Self::Custom(operator) => operator.code(),
        }
    }

    /// Whether `name` is its code, or a set that it is in.
    fn answers_to(&self, name: &str) -> bool {
        let (set, part) = match self {
            Self::BuiltIn(operator) if operator.is_drift() => ("drift", Some(operator.part)),
            Self::BuiltIn(operator) => ("default", Some(operator.part)),
            Self::Source(_) => ("default", Some(Part::Source)),
            Self::Custom(_) => ("default", None),
        };
        let subset = match part {
            Some(Part::Status) if set == "default" => "status",
            Some(Part::Source) => "source",
            _ => set,
        };
        [self.code(), set, subset, "all"].iter().any(|own| own.eq_ignore_ascii_case(name))
    }
}

impl Rules {
    /// Fails with a message for the user.
    pub(crate) fn new(choices: Choices, added: &[Arc<dyn Operator>]) -> Result<Self, String> {
        let rules = Self::compile(choices, added)?;
        let Compiled { choices, known, chosen, chosen_for_source, .. } = &*rules.0;
        let mut names = choices.operators.iter().chain(&choices.skip_operators);
        if let Some(name) = names.find(|name| !known.iter().any(|one| one.answers_to(name))) {
            let codes: Vec<_> = known.iter().map(Known::code).collect();
            return Err(format!(
                "there is no operator `{name}`. Choose from the sets default, drift, status, source and all, and from {}",
                codes.join(", ")
            ));
        }
        if chosen.is_empty() && chosen_for_source.is_empty() {
            return Err(
                "every operator is switched off; see --operators and --skip-operators".into()
            );
        }
        Ok(rules)
    }

    /// These rules, once read back, with the program's Rust operators again.
    pub(crate) fn attach(&self, added: &[Arc<dyn Operator>]) -> Result<Self, String> {
        Self::compile(self.0.choices.clone(), added)
    }

    fn compile(choices: Choices, added: &[Arc<dyn Operator>]) -> Result<Self, String> {
        choices.ranges.check()?;
        let mut known: Vec<_> = operators::all().map(Known::BuiltIn).collect();
        known.extend(crate::source::Operator::ALL.map(|it| Known::Source(it.code)));
        for table in &choices.tables {
            known.push(Known::Custom(Arc::new(table.compile()?)));
        }
        known.extend(added.iter().cloned().map(Known::Custom));
        for (index, code) in known.iter().map(Known::code).enumerate() {
            let is_sound =
                |byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_';
            if code.is_empty() || !code.bytes().all(is_sound) {
                return Err(format!(
                    "the operator code {code:?} must be capital letters, digits and `_`"
                ));
            }
            if known[..index].iter().any(|earlier| earlier.answers_to(code)) {
                return Err(format!("the operator code {code} is taken; choose another"));
            }
        }
        let is_chosen = |one: &Known| {
            let is_in = |names: &[String]| names.iter().any(|name| one.answers_to(name));
            (is_in(&choices.operators)
                || (choices.operators.is_empty() && one.answers_to("default")))
                && !is_in(&choices.skip_operators)
        };
        let chosen = known.iter().zip(0..).filter(|(one, _)| is_chosen(one));
        let is_for_source = |it: &OperatorId| matches!(known[it.index()], Known::Source(_));
        let (chosen_for_source, chosen) =
            chosen.map(|it| OperatorId(it.1)).partition(is_for_source);
        let mut ignored = GlobSetBuilder::new();
        for pattern in &choices.ignore_paths {
            let is_header = !pattern.contains('/');
            let glob =
                path_glob(&if is_header { pattern.to_ascii_lowercase() } else { pattern.clone() });
            ignored.add(glob.map_err(|error| format!("--ignore-path: {error}"))?);
        }
        let ignored = ignored.build().map_err(|error| format!("--ignore-path: {error}"))?;
        if let Some(pattern) = choices
            .endpoints
            .iter()
            .find(|one| !one.contains('/') || one.contains([' ', '?']) || one.contains("://"))
        {
            return Err(format!(
                "the endpoint {pattern:?} must be a path, perhaps after a host, like /users/{{name}}"
            ));
        }
        Ok(Self(Arc::new(Compiled { choices, known, chosen, chosen_for_source, ignored })))
    }

    pub(crate) fn choices(&self) -> &Choices {
        &self.0.choices
    }

    pub(crate) fn seed(&self) -> u64 {
        self.0.choices.seed
    }

    /// The operators for responses that are switched on, in order.
    pub(crate) fn operators(&self) -> &[OperatorId] {
        &self.0.chosen
    }

    pub(super) fn source_operators(&self) -> &[OperatorId] {
        &self.0.chosen_for_source
    }

    /// One more than the highest [`OperatorId::index`].
    pub(crate) fn operator_count(&self) -> usize {
        self.0.known.len()
    }

    pub(crate) fn code(&self, operator: OperatorId) -> &str {
        self.0.known[operator.index()].code()
    }

    /// Whether it gives a wrong value that parses as well as the right one. For an operator that
    /// a user added, that is known only at a place: see [`super::Subject::is_plausible`].
    pub(crate) fn is_plausible(&self, operator: OperatorId) -> bool {
        matches!(self.0.known[operator.index()], Known::BuiltIn(one) if one.is_plausible())
    }

    pub(super) fn extent(&self, operator: OperatorId) -> Extent {
        if matches!(self.code(operator), "OPA" | "AEA") { Extent::Node } else { Extent::Subtree }
    }

    /// Whether some operator may apply to the header with this lower-case name.
    pub(super) fn wants_header(&self, name: &str) -> bool {
        matches!(name, "content-type" | "location")
            || matches!(self.0.known.last(), Some(Known::Custom(_)))
    }

    pub(super) fn ignores(&self, site: &Site) -> bool {
        !self.0.ignored.is_empty()
            && site.part() != Part::Status
            && self.0.ignored.is_match(site.path())
    }

    pub(super) fn applies(&self, operator: OperatorId, site: &Site) -> bool {
        match &self.0.known[operator.index()] {
            Known::BuiltIn(one) => one.part == site.part() && (one.applies)(site),
            Known::Source(_) => false,
            Known::Custom(one) => custom::change(&**one, site).is_some(),
        }
    }

    /// None only if a user's operator has changed its mind.
    pub(super) fn change(&self, operator: OperatorId, site: &Site) -> Option<Change> {
        match &self.0.known[operator.index()] {
            Known::BuiltIn(one) => Some((one.change)(site, &mut site.random(one.code))),
            Known::Source(_) => None,
            Known::Custom(one) => custom::change(&**one, site),
        }
    }
}

impl Default for Rules {
    fn default() -> Self {
        Self::compile(Choices::default(), &[]).expect("the defaults are sound")
    }
}

impl PartialEq for Rules {
    fn eq(&self, other: &Self) -> bool {
        self.choices() == other.choices()
    }
}

impl std::fmt::Debug for Rules {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.choices.fmt(out)
    }
}

impl From<Rules> for Choices {
    fn from(rules: Rules) -> Self {
        rules.0.choices.clone()
    }
}

impl TryFrom<Choices> for Rules {
    type Error = String;

    fn try_from(choices: Choices) -> Result<Self, String> {
        Self::compile(choices, &[])
    }
}
