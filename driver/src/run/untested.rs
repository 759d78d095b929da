//! Finds the operations and statuses in an API's specification that none of its tests meets.

use std::collections::BTreeSet;
use std::path::Path;

use httpmut_sequence::Specification;

use crate::model::{Untested, Verdicts};

/// `file` is where `specification` was read from. There is nothing if the tests are no API's.
pub(super) fn find(
    verdicts: &Verdicts,
    specification: &Specification,
    file: &Path,
) -> Vec<Untested> {
    if verdicts.of_api().is_empty() {
        return Vec::new();
    }
    // A test that goes through a client of the project's has called the operation too.
    let exchanges = verdicts.index.all_targets().iter().flat_map(|target| target.exchanges());
    let met = exchanges.filter_map(|it| Some((specification.operation_of(it)?, it.status())));
    let met = BTreeSet::from_iter(met);
    let text = std::fs::read(file).unwrap_or_default();
    let text = String::from_utf8_lossy(&text);
    let mut all = Vec::new();
    for number in 0..specification.operation_count() {
        let operation = specification.route(number);
        let mut statuses = vec![None];
        if met.iter().any(|(own, _)| *own == number) {
            let listed = specification.statuses(number).into_iter().map(|(status, _)| Some(status));
            statuses = listed.filter(|status| !met.contains(&(number, *status))).collect();
        }
        all.extend(statuses.into_iter().map(|status| Untested {
            operation: operation.to_owned(),
            status,
            file: file.to_string_lossy().into_owned(),
            line: line_of(operation, &text),
        }));
    }
    all
}

/// The line that has the operation's method as a key, below the first that has its path as one.
fn line_of(operation: &str, text: &str) -> u32 {
    let (method, path) = operation.split_once(' ').unwrap_or_default();
    let mut lines = text.lines().zip(1..);
    let mut find = |key: &str| {
        let has_key = |line: &str| {
            let rest = line.trim_start().trim_start_matches(['"', '\'']).strip_prefix(key);
            rest.is_some_and(|rest| rest.trim_start_matches(['"', '\'', ' ']).starts_with(':'))
        };
        lines.find(|(line, _)| has_key(line)).map(|(_, number)| number)
    };
    let of_path = find(path);
    of_path.and_then(|_| find(&method.to_ascii_lowercase())).or(of_path).unwrap_or(1)
}
