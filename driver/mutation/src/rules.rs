//! The choices that decide which mutants a recording has, and their values.

use std::sync::Arc;

use globset::{GlobSet, GlobSetBuilder};
use httpmut_recording::Reading;
use serde::{Deserialize, Serialize};

use super::known::Known;
use super::operators::unscored::{self, ANY_NUMBER, NEARBY_NUMBER};
use super::table::path_glob;
use super::{
    Change, Effect, Extent, Operator, OperatorId, Part, Ranges, Site, TableOperator, custom,
    operators,
};

/// [`Rules`] as the user gave them, and as they are stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Choices {
    pub seed: u64,
    /// Codes of operators and names of sets. An empty list means the set `default`.
    pub operators: Vec<String>,
    pub skip_operators: Vec<String>,
    pub ignore_paths: Vec<String>,
    pub endpoints: Vec<String>,
    pub ranges: Ranges,
    pub tables: Vec<TableOperator>,
    /// The codes of the unscored operators that are on beside `operators`. No set holds these, so
    /// that a stored run has the mutants that it had before they existed.
    pub unscored: Vec<String>,
    pub reading: Reading,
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
            unscored: Vec::new(),
            reading: Reading::default(),
        }
    }
}

impl Choices {
    /// Switches off the operators on statuses, except those that `operators` names.
    pub fn skip_status_operators(&mut self, added: &[Arc<dyn Operator>]) -> Result<(), String> {
        if self.names("status") {
            return Ok(());
        }
        for operator in known_operators(&self.tables, added)? {
            if operator.changes_status() && !self.names(operator.code()) {
                self.skip_operators.push(operator.code().to_owned());
            }
        }
        Ok(())
    }

    /// Switches on the unscored operators if the default set is on.
    pub fn add_unscored_to_default(&mut self) {
        if self.has_default_set() {
            let unscored = operators::all().filter(|operator| !operator.is_scored());
            self.unscored = unscored.map(|operator| operator.code.to_owned()).collect();
        }
    }

    /// Switches on the operator for nearby numbers just if that for any numbers is on, since a run
    /// can't tell a check of a range from a check of the value without it.
    pub fn pair_number_operators(&mut self) {
        let any_number = operators::all().find(|operator| operator.code == ANY_NUMBER);
        self.unscored.retain(|code| code != NEARBY_NUMBER);
        if any_number.is_some_and(|operator| self.selects(&Known::BuiltIn(operator))) {
            self.unscored.insert(0, NEARBY_NUMBER.to_owned());
        }
    }

    fn has_default_set(&self) -> bool {
        self.operators.is_empty() || self.names("default") || self.names("all")
    }

    fn names(&self, name: &str) -> bool {
        self.operators.iter().any(|own| own.eq_ignore_ascii_case(name))
    }

    fn selects(&self, operator: &Known) -> bool {
        let is_in = |names: &[String]| names.iter().any(|name| operator.is_selected_by(name));
        let is_wanted = if self.operators.is_empty() {
            operator.is_selected_by("default")
        } else {
            is_in(&self.operators)
        };
        let is_added = !operator.is_scored() && is_in(&self.unscored);
        (is_wanted || is_added) && !is_in(&self.skip_operators)
    }
}

/// The [`Choices`], checked and compiled. Rules are cheap to clone. Only the choices are stored, so
/// rules that are read back lack the user's Rust operators until [`Rules::attach`] adds them.
#[derive(Clone, Serialize, Deserialize)]
#[serde(into = "Choices", try_from = "Choices")]
pub struct Rules(Arc<Compiled>);

struct Compiled {
    choices: Choices,
    /// Every operator, whether chosen or not, with the user's last. An [`OperatorId`] indexes this.
    known: Vec<Known>,
    chosen: Vec<OperatorId>,
    chosen_for_source: Vec<OperatorId>,
    ignored: GlobSet,
    /// The operator that gives a number any value, if another one gives it a plausible value.
    superseded: Option<OperatorId>,
    /// The operator that is on only because the superseded one is.
    unlisted: Option<OperatorId>,
    changes_any_header: bool,
}

impl Rules {
    /// Checks and compiles `choices`. An error is a message for the user.
    pub fn new(choices: Choices, added: &[Arc<dyn Operator>]) -> Result<Self, String> {
        let rules = Self::compile(choices, added)?;
        let Compiled { choices, known, chosen, chosen_for_source, .. } = &*rules.0;
        for name in choices.operators.iter().chain(&choices.skip_operators) {
            if !known.iter().any(|operator| operator.is_selected_by(name)) {
                let codes: Vec<_> = known.iter().map(Known::code).collect();
                return Err(format!(
                    "there is no operator `{name}`. Choose from the sets default, drift, status, source and all, and from {}",
                    codes.join(", ")
                ));
            }
        }
        if chosen.is_empty() && chosen_for_source.is_empty() {
            return Err(
                "every operator is switched off; see --operators and --skip-operators".into()
            );
        }
        Ok(rules)
    }

    /// Adds the program's Rust operators to rules that were read from an output folder.
    pub fn attach(&self, added: &[Arc<dyn Operator>]) -> Result<Self, String> {
        Self::compile(self.0.choices.clone(), added)
    }

    fn compile(choices: Choices, added: &[Arc<dyn Operator>]) -> Result<Self, String> {
        choices.ranges.check()?;
        choices.reading.check()?;
        let known = known_operators(&choices.tables, added)?;
        let (mut chosen, mut chosen_for_source) = (Vec::new(), Vec::new());
        for (operator, index) in known.iter().zip(0..) {
            if choices.selects(operator) {
                match operator {
                    Known::Source(_) => chosen_for_source.push(OperatorId(index)),
                    _ => chosen.push(OperatorId(index)),
                }
            }
        }
        let ignored = ignored_paths(&choices.ignore_paths)
            .map_err(|error| format!("--ignore-path: {error}"))?;
        for pattern in &choices.endpoints {
            if !pattern.contains('/') || pattern.contains([' ', '?']) || pattern.contains("://") {
                return Err(format!(
                    "the endpoint {pattern:?} must be a path, perhaps after a host, like /users/{{name}}"
                ));
            }
        }
        let built_in = || {
            chosen.iter().filter_map(|id| match known[id.index()] {
                Known::BuiltIn(operator) => Some((*id, operator)),
                _ => None,
            })
        };
        let with_code = |code| built_in().find(|(_, operator)| operator.code == code);
        let superseded = with_code(NEARBY_NUMBER).and(with_code(ANY_NUMBER)).map(|(id, _)| id);
        let is_asked_for = choices.has_default_set() || choices.names(NEARBY_NUMBER);
        let unlisted = with_code(NEARBY_NUMBER).filter(|_| !is_asked_for).map(|(id, _)| id);
        let changes_any_header =
            built_in().any(|(_, operator)| !operator.is_scored() && operator.part == Part::Header);
        Ok(Self(Arc::new(Compiled {
            choices,
            known,
            chosen,
            chosen_for_source,
            ignored,
            superseded,
            unlisted,
            changes_any_header,
        })))
    }

    pub fn choices(&self) -> &Choices {
        &self.0.choices
    }

    pub fn reading(&self) -> &Reading {
        &self.0.choices.reading
    }

    pub fn seed(&self) -> u64 {
        self.0.choices.seed
    }

    /// The operators for responses that are switched on, in order.
    pub fn operators(&self) -> &[OperatorId] {
        &self.0.chosen
    }

    pub(super) fn source_operators(&self) -> &[OperatorId] {
        &self.0.chosen_for_source
    }

    /// The operator for responses that has this code, if it is switched on.
    pub fn operator_with_code(&self, code: &str) -> Option<OperatorId> {
        self.operators().iter().copied().find(|&operator| self.code(operator) == code)
    }

    /// The number of operators, whether switched on or not. Every [`OperatorId::index`] is less.
    pub fn operator_count(&self) -> usize {
        self.0.known.len()
    }

    fn known(&self, operator: OperatorId) -> &Known {
        &self.0.known[operator.index()]
    }

    /// The operator's name for people and stored results. To decide anything, use [`Self::effect`].
    pub fn code(&self, operator: OperatorId) -> &str {
        self.known(operator).code()
    }

    /// The effect that every mutant of `operator` has. For a user's operator this holds because an
    /// answer that lacks the declared effect makes no mutant.
    pub fn effect(&self, operator: OperatorId) -> Effect {
        self.known(operator).effect()
    }

    /// Whether `operator` always gives a wrong value that parses as well as the recorded one. A
    /// user's operator may do so only at some places: see [`super::Target::is_plausible`].
    pub fn is_plausible(&self, operator: OperatorId) -> bool {
        self.known(operator).is_plausible() && self.0.superseded != Some(operator)
    }

    /// Whether reports list the mutants of `operator`. They list just those that were asked for.
    pub fn is_listed(&self, operator: OperatorId) -> bool {
        self.0.unlisted != Some(operator)
    }

    /// Whether the header with this lower-case name has mutants only if the client reads it.
    pub fn needs_reader(&self, name: &str) -> bool {
        !self.has_custom_operator()
            && unscored::is_for_the_client(name)
            && !unscored::is_commonly_used(name)
    }

    fn has_custom_operator(&self) -> bool {
        matches!(self.0.known.last(), Some(Known::Custom(_)))
    }

    pub fn is_scored(&self, operator: OperatorId) -> bool {
        self.known(operator).is_scored()
    }

    /// Whether the mutant of `operator` is the plainest way to learn if a test checks `site`'s value.
    pub(super) fn tests_value(&self, operator: OperatorId, site: &Site) -> bool {
        matches!(self.known(operator), Known::BuiltIn(operator) if (operator.tests_value)(site))
    }

    pub(super) fn extent(&self, operator: OperatorId) -> Extent {
        self.known(operator).extent()
    }

    /// The piece of a header's value that `operator` changes, if it leaves the rest alone.
    pub fn header_piece(&self, operator: OperatorId) -> Option<&'static str> {
        match self.known(operator) {
            Known::BuiltIn(operator) => operator.header_piece,
            Known::Source(_) | Known::Custom(_) => None,
        }
    }

    /// Whether the chosen operators give every boolean, number and string another value. Only the
    /// built-in operators are known to apply to all values of their type.
    pub fn changes_every_value(&self) -> bool {
        operators::all()
            .filter(|operator| operator.is_scored())
            .filter(|operator| operator.part == Part::Body && operator.effect == Effect::OtherValue)
            .all(|operator| self.operator_with_code(operator.code).is_some())
    }

    /// Whether some operator may apply to the header with this lower-case name.
    pub(super) fn wants_header(&self, name: &str) -> bool {
        self.has_custom_operator()
            || matches!(name, "content-type" | "location")
            || (self.0.changes_any_header && unscored::is_for_the_client(name))
    }

    pub(super) fn ignores(&self, site: &Site) -> bool {
        !self.0.ignored.is_empty()
            && site.part() != Part::Status
            && self.0.ignored.is_match(site.path())
    }

    pub(super) fn applies(&self, operator: OperatorId, site: &Site) -> bool {
        match self.known(operator) {
            Known::BuiltIn(operator) => {
                operator.part == site.part()
                    && (operator.applies)(site)
                    && (!site.is_untyped() || operator.fits_untyped(site))
            }
            Known::Source(_) => false,
            Known::Custom(_) if site.is_untyped() => false,
            Known::Custom(operator) => custom::change(&**operator, site).is_some(),
        }
    }

    /// The change that `operator` makes at a `site` where it applies. None only if a user's
    /// operator now answers differently than when the mutant was listed.
    pub(super) fn change(&self, operator: OperatorId, site: &Site) -> Option<Change> {
        match self.known(operator) {
            Known::BuiltIn(operator) => {
                Some((operator.change)(site, &mut site.random(operator.code)))
            }
            Known::Source(_) => None,
            Known::Custom(operator) => custom::change(&**operator, site),
        }
    }
}

/// Lists the built-in operators and then the user's. Fails if a code is malformed or taken.
fn known_operators(
    tables: &[TableOperator],
    added: &[Arc<dyn Operator>],
) -> Result<Vec<Known>, String> {
    let mut known: Vec<_> = operators::all().map(Known::BuiltIn).collect();
    known.extend(httpmut_source::Operator::ALL.map(|operator| Known::Source(operator.code)));
    for table in tables {
        known.push(Known::Custom(Arc::new(table.compile()?)));
    }
    known.extend(added.iter().cloned().map(Known::Custom));
    // A user's operator that is older than an unscored one keeps its code.
    let is_custom = |operator: &&Known| matches!(operator, Known::Custom(_));
    let custom: Vec<_> = known.iter().filter(is_custom).map(|it| it.code().to_owned()).collect();
    known.retain(|operator| {
        operator.is_scored() || !custom.iter().any(|code| code == operator.code())
    });
    let is_allowed = |byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_';
    for (index, code) in known.iter().map(Known::code).enumerate() {
        if code.is_empty() || !code.bytes().all(is_allowed) {
            return Err(format!(
                "the operator code {code:?} must be capital letters, digits and `_`"
            ));
        }
        if known[..index].iter().any(|earlier| earlier.is_selected_by(code)) {
            return Err(format!("the operator code {code} is taken; choose another"));
        }
    }
    Ok(known)
}

/// Compiles `--ignore-path`. A pattern without a slash names headers, and so ignores case.
fn ignored_paths(patterns: &[String]) -> Result<GlobSet, globset::Error> {
    let mut globs = GlobSetBuilder::new();
    for pattern in patterns {
        if pattern.contains('/') {
            globs.add(path_glob(pattern)?);
        } else {
            globs.add(path_glob(&pattern.to_ascii_lowercase())?);
        }
    }
    globs.build()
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
