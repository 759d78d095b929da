//! The values that pass from a response to a later request.

use std::collections::BTreeSet;

use indicatif::HumanCount;
use serde::Serialize;

use super::Results;
use crate::links::links;
use crate::mask;
use crate::mutation::Part;

#[derive(Serialize)]
pub(super) struct Link {
    pub file: String,
    pub from: Source,
    pub to: Target,
}

#[derive(Serialize)]
pub(super) struct Source {
    pub exchange: u32,
    pub endpoint: String,
    pub part: Part,
    pub path: String,
    #[serde(skip)]
    field: String,
}

#[derive(Serialize)]
pub(super) struct Target {
    pub exchange: u32,
    pub endpoint: String,
    /// Such as `query after`.
    pub usage: String,
}

/// Every link in the recordings of the run. Their values are left out, being often credentials.
pub(super) fn all(results: &Results) -> Vec<Link> {
    let index = results.verdicts.index;
    let mut all = Vec::new();
    for number in index.recordings().filter(|it| index.scope.includes(*it)) {
        let target = index.recording(number);
        let exchanges = target.exchanges();
        let endpoint = |at: u32| mask::text(exchanges[at as usize].endpoint()).into_owned();
        all.extend(links(target).into_iter().map(|link| {
            let place = target.places()[link.place as usize];
            Link {
                file: target.path().to_string_lossy().into_owned(),
                from: Source {
                    exchange: place.exchange,
                    endpoint: endpoint(place.exchange),
                    part: place.part,
                    path: mask::text(&target.place_path(link.place)).into_owned(),
                    field: mask::text(&target.folded_path(link.place)).into_owned(),
                },
                to: Target {
                    exchange: link.exchange,
                    endpoint: endpoint(link.exchange),
                    usage: mask::text(&link.usage.to_string()).into_owned(),
                },
            }
        }));
    }
    all
}

/// The links between endpoints whose description has `text`.
pub(super) fn lines(results: &Results, text: &str) -> Vec<String> {
    let line = |Link { from, to, .. }: Link| {
        format!("  {} {} -> {} ({})", from.endpoint, from.field, to.endpoint, to.usage)
    };
    let mut links: BTreeSet<_> = all(results).into_iter().map(line).collect();
    links.retain(|line| line.contains(text));
    if links.is_empty() {
        return Vec::new();
    }
    let title =
        format!("Links    {} from a response to a later request", HumanCount(links.len() as u64));
    [String::new(), title].into_iter().chain(links).collect()
}
