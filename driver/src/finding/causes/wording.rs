//! Gives a cause its kind and its one sentence.

use itertools::Itertools;

use super::Member;
use super::grouping::Group;
use crate::finding::{Finding, Kind, field_name};
use crate::mask;
use crate::model::{ApiAspect, Uses};

/// A message names this many keys or tests.
const NAMED: usize = 3;

/// `members` are the group's findings, with the riskiest first.
pub(super) fn describe(group: &Group, members: &[Member], uses: &Uses) -> (&'static str, String) {
    let findings =
        || members.iter().map(|member| member.finding).filter(|finding| !finding.repeats_a_use());
    let first = members[0].finding;
    let subjects = |kind: Kind| {
        let of_kind = findings().filter(|finding| finding.kind == kind);
        let used = of_kind.filter_map(|finding| Some(&uses.all[finding.ties.about_use?]));
        // Where a use has a gap, a test may well assert its value.
        let used = used.filter(|used| used.gap.is_none());
        distinct(
            used.map(|used| mask::text(used.key.as_deref().unwrap_or("the status")).into_owned()),
        )
    };
    let short = |test: &String| {
        let titles = test.rsplit("::").next().unwrap_or(test);
        match titles.rsplit(" > ").next() {
            Some(title) if title.contains(' ') && titles != test => format!("\"{title}\""),
            _ => titles.to_owned(),
        }
    };
    let tests = distinct(findings().filter_map(|finding| finding.test.as_ref().map(short)));
    let pass = if tests.len() == 1 { "passes" } else { "pass" };
    let tests = listed(&tests);
    let within = |file: &str, function: &str| {
        mask::text(if function.is_empty() { file } else { function }).into_owned()
    };
    let is_alone = findings().count() <= 1;

    match group {
        Group::Bugs { .. } => {
            let at =
                members[0].at.as_ref().map_or(String::new(), |at| within(&at.file, &at.function));
            let others = match members.len() - 1 {
                0 => String::new(),
                1 => " There is 1 more like it.".to_owned(),
                count => format!(" There are {count} more like it."),
            };
            (first.kind.name(), format!("{at}: {}{others}", first.message))
        }
        Group::Misspelling { .. } => (first.kind.name(), first.message.clone()),
        Group::Paging { file, function } => {
            ("pagination", format!("{}: {}", within(file, function), first.message))
        }
        Group::Function { kind: Kind::NeverPresent, file, function } if !is_alone => {
            let keys = listed(&subjects(Kind::NeverPresent));
            (first.kind.name(), format!("{}: No response has {keys}.", within(file, function)))
        }
        Group::Function { kind: Kind::Unchecked, file, function }
            if !is_alone && !subjects(Kind::Unchecked).is_empty() =>
        {
            let keys = listed(&subjects(Kind::Unchecked));
            (Kind::Unchecked.name(), format!("{}: No test checks {keys}.", within(file, function)))
        }
        Group::Function { file, function, .. } => {
            (first.kind.name(), format!("{}: {}", within(file, function), first.message))
        }
        Group::Echo { .. } => (
            "echoed-fixture",
            format!(
                "The expected value comes from the fixture, so {tests} can't fail. Run with --capture, or write the values out."
            ),
        ),
        Group::Tests { kind, .. } => {
            let when = match kind {
                Kind::ErrorAccepted => "when a success becomes an error",
                Kind::EmptyAccepted => "when the fetched list is empty",
                _ if first.ties.ignores_file => "even if the recording is unreadable",
                _ => "with every value changed",
            };
            (kind.name(), format!("{tests} {pass} {when}."))
        }
        Group::Response { kind: Kind::ShapeOnly, name } if !is_alone => {
            let path = |field: &str| {
                field.strip_prefix(name.as_str()).unwrap_or(field).trim_start().to_owned()
            };
            let paths = listed(&distinct(findings().map(|finding| path(&finding.field))));
            (first.kind.name(), format!("{name}: No test checks the value of {paths}."))
        }
        Group::Response { .. } => (
            first.kind.name(),
            format!("{}: {}", first.endpoint.as_deref().unwrap_or_default(), first.message),
        ),
        Group::Route { is_of_outcome: true, .. } if first.is_about_one_test() => {
            (first.kind.name(), format!("{}, and {tests} would pass.", first.opposite_outcome()))
        }
        Group::Route { route, is_of_outcome: false, .. } if !is_alone => {
            let name =
                |finding: &Finding| match &uses.all[finding.ties.about_use?].api.as_ref()?.aspect {
                    ApiAspect::Field { path, .. } => Some(field_name(path)),
                    _ => None,
                };
            let (route, names) =
                (route.to_string(), listed(&distinct(findings().filter_map(name))));
            let route = mask::text(&route);
            (
                first.kind.name(),
                format!("{route} could return a wrong {names}, and no test would notice."),
            )
        }
        Group::NewFields if !is_alone => {
            let routes = listed(&distinct(findings().filter_map(|it| it.endpoint.clone())));
            let message =
                format!("No test of {routes} would notice a new field, such as password_hash.");
            (first.kind.name(), message)
        }
        Group::Untested { are_statuses } if !is_alone => {
            let names = listed(&distinct(findings().map(|finding| finding.field.clone())));
            let verb = if *are_statuses { "gets" } else { "calls" };
            (first.kind.name(), format!("No test {verb} {names}, which the specification has."))
        }
        Group::Route { .. } | Group::NewFields | Group::Untested { .. } => {
            (first.kind.name(), first.message.clone())
        }
        Group::ErrorBodies => {
            (first.kind.name(), format!("{tests} {pass} whatever the body of an error says."))
        }
        Group::Unused if is_alone => (first.kind.name(), first.message.clone()),
        Group::Unused => {
            (first.kind.name(), format!("No test uses {} recordings or exchanges.", members.len()))
        }
    }
}

fn distinct(names: impl Iterator<Item = String>) -> Vec<String> {
    names.unique().collect()
}

/// Such as `a, b and c`, or `a, b, c and 4 more`.
fn listed(names: &[String]) -> String {
    match names {
        [] => String::new(),
        [only] => only.clone(),
        [before @ .., last] if names.len() <= NAMED => format!("{} and {last}", before.join(", ")),
        _ => format!("{} and {} more", names[..NAMED].join(", "), names.len() - NAMED),
    }
}
