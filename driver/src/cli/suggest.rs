//! The `suggest` subcommand.

use std::io::{self, Write};

use anyhow::Result;
use itertools::Itertools;

use super::Context;
use super::last_run::{FollowUpArgs, LastRun};
use crate::exit::Exit;
use crate::finding::{Finding, Kind};
use crate::journal::{Folder, Purpose, Suggestion, Suggestions};
use crate::mutation::Part;
use crate::report::{counted, printable, save_html};
use crate::suggest::{self, Patch};

/// Without `--cause`, so many of the findings that get no patch are explained.
const EXPLAINED: usize = 20;

pub(super) fn run(args: &FollowUpArgs, context: &Context) -> Result<Exit> {
    let last = LastRun::open(&args.output, context, Purpose::Serving)?;
    let (folder, verdicts) = (Folder::claim(&args.output)?, last.verdicts()?);
    let results = last.results(&verdicts);
    let (causes, findings): (Vec<_>, Vec<_>) =
        results.findings_by_cause(args.cause)?.into_iter().unzip();
    if findings.is_empty() {
        eprintln!("The run has no findings.");
        return Ok(Exit::Finished);
    }
    let patch = suggest::patch(&results, &findings, &last.test_setup(args)?)?;
    explain(&patch, &causes, &findings, args.cause);

    let mut suggestions = Suggestions(last.suggestions.0.clone());
    let new = patch.suggestions.into_iter();
    suggestions.0.extend(new.map(|(position, suggestion)| (findings[position].key(), suggestion)));
    suggestions.write(&folder)?;
    save_html(&results.with_suggestions(&suggestions), folder.path())?;
    io::stdout().write_all(patch.diff.as_bytes())?;
    Ok(Exit::Finished)
}

fn is_of_api(finding: &Finding) -> bool {
    finding.ties.route.is_some()
}

/// Says what the patch leaves, and then what it fixes. `causes` has the number of each finding's cause.
fn explain(patch: &Patch, causes: &[usize], findings: &[&Finding], only_cause: Option<usize>) {
    let is_fixed = |position: &usize| {
        matches!(patch.suggestions.get(position), Some(Suggestion::Proved { .. }))
    };
    let (fixed, left): (Vec<_>, Vec<_>) = (0..findings.len()).partition(is_fixed);
    let explained = if only_cause.is_some() { left.len() } else { left.len().min(EXPLAINED) };
    for &position in &left[..explained] {
        let finding = findings[position];
        let advice = match patch.suggestions.get(&position) {
            Some(Suggestion::None(why)) if is_of_api(finding) => {
                format!("{why} To fix it: {}", finding.suggestion)
            }
            Some(Suggestion::None(why)) => why.clone(),
            _ => format!("To fix it: {}", finding.suggestion),
        };
        eprintln!(
            "{}",
            printable(&format!(
                "No patch in cause {}: {}",
                causes[position],
                finding.in_one_line()
            ))
        );
        eprintln!("    {}", printable(&advice));
    }
    if left.len() > explained {
        let more = counted(left.len() - explained, "more finding has", "more findings have");
        eprintln!("{more} no patch. The HTML report and `suggest --cause N` say why.");
    }
    let all = counted(findings.len(), "finding", "findings");
    if patch.assertions == 0 {
        eprintln!("There is no patch for the {all}.");
        return;
    }
    let share = |is_counted: fn(&Finding) -> bool, [one, many]: [&str; 2]| {
        let is_unchecked =
            |at: &&usize| findings[**at].kind == Kind::Unchecked && is_counted(findings[**at]);
        let [fixed, left] =
            [&fixed, &left].map(|positions| positions.iter().filter(is_unchecked).count());
        (fixed + left > 0).then(|| format!(", and {fixed} of {}", counted(fixed + left, one, many)))
    };
    let of_client = share(|it| !is_of_api(it), ["unchecked use", "unchecked uses"]);
    let of_api = share(
        |it| is_of_api(it) && it.part == Some(Part::Body),
        ["unchecked field", "unchecked fields"],
    );
    let of_uses = String::from_iter(of_client.into_iter().chain(of_api));
    let (assertions, tests) = (
        counted(patch.assertions, "assertion", "assertions"),
        counted(patch.tests, "test", "tests"),
    );
    eprintln!(
        "The patch adds {assertions} to {tests}. It fixes {} of {all}{of_uses}.",
        fixed.len()
    );
    let pinned = match fixed.iter().map(|at| is_of_api(findings[*at])).all_equal_value() {
        Ok(true) => "the API returns",
        Ok(false) => "the client does",
        Err(_) => "the code does",
    };
    eprintln!(
        "Read it, since it pins what {pinned} today. Then `git apply` it, and run `httpmut-drive recheck`."
    );
}
