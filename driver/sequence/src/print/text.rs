//! A plan for people to read.

use std::io::{self, Write};

use httpmut_base::terminal::steers;

use super::Survey;
use crate::plan::{Sequence, Source};
use crate::recorded::{Coverage, Tally};

/// Producers named for one input, before the rest are only counted.
const MOST_NAMED: usize = 5;

pub(super) fn write(survey: Survey, out: &mut dyn Write) -> io::Result<()> {
    let plan = survey.plan;
    for sequence in &plan.sequences {
        steps(survey, sequence, out)?;
    }
    if let Some(coverage) = survey.coverage {
        gaps(survey, coverage, out)?;
    }
    let count = plan.sequences.len();
    let bound = if plan.suggested.exact { "" } else { " (enough, but perhaps not the smallest)" };
    writeln!(
        out,
        "{count} sequence{} at depth {}. Suggested depth: {}{bound}.",
        if count == 1 { "" } else { "s" },
        plan.depth,
        plan.suggested.requests,
    )?;
    survey.cap_notice().map_or(Ok(()), |notice| line(out, &notice))
}

fn steps(survey: Survey, sequence: &Sequence, out: &mut dyn Write) -> io::Result<()> {
    let recorded = survey.coverage.is_some_and(|coverage| coverage.has(sequence));
    line(
        out,
        &format!("{}{}", sequence.title(survey.api), if recorded { " (recorded)" } else { "" }),
    )?;
    for (index, step) in sequence.steps.iter().enumerate() {
        line(out, &format!("  {index}. {}", described(survey, step.operation)))?;
        for (input, source) in step.inputs(survey.api) {
            let from = match source {
                Source::Factory => "factory".to_owned(),
                Source::Generated => "generated".to_owned(),
                Source::Step(at) => match input.output_of(sequence.steps[at].operation) {
                    Some(output) => format!("step {at}, {output}"),
                    None => format!("step {at}"),
                },
            };
            line(out, &format!("       {}: {from}", input.name))?;
        }
    }
    writeln!(out)
}

fn gaps(survey: Survey, coverage: &Coverage, out: &mut dyn Write) -> io::Result<()> {
    let Coverage { operations, statuses, links, undocumented, .. } = coverage;
    heading("Operations", operations, out)?;
    for &operation in &operations.missing {
        line(out, &format!("  {}", described(survey, operation)))?;
    }
    heading("Documented statuses", statuses, out)?;
    for group in statuses.missing.chunk_by(|a, b| a.0 == b.0) {
        let codes: Vec<_> = group.iter().map(|(_, status)| status.as_str()).collect();
        line(out, &format!("  {}: {}", survey.name(group[0].0), codes.join(", ")))?;
    }
    heading("Links", links, out)?;
    for group in links.missing.chunk_by(|a, b| (a.consumer, a.input) == (b.consumer, b.input)) {
        let named: Vec<_> =
            group.iter().take(MOST_NAMED).map(|edge| survey.name(edge.producer)).collect();
        let more = match group.len() - named.len() {
            0 => String::new(),
            rest => format!(" and {rest} more"),
        };
        let consumer = &survey.api.operations[group[0].consumer];
        let input = &consumer.inputs[group[0].input].name;
        line(out, &format!("  {}{more} -> {} ({input})", named.join(", "), consumer.name))?;
    }
    if !undocumented.is_empty() {
        writeln!(out, "Recorded endpoints that the specification lacks: {}", undocumented.len())?;
        undocumented.iter().try_for_each(|endpoint| line(out, &format!("  {endpoint}")))?;
    }
    writeln!(out)
}

fn heading<T>(things: &str, tally: &Tally<T>, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{things} that no recording has: {} of {}", tally.missing.len(), tally.total)
}

fn described(survey: Survey, operation: usize) -> String {
    let (name, route) = (survey.name(operation), survey.api.operations[operation].route());
    if name == route { route } else { format!("{name}  {route}") }
}

/// Writes a line in which no name from a file can command the terminal.
fn line(out: &mut dyn Write, text: &str) -> io::Result<()> {
    let is_unsafe = |letter: char| letter.is_control() || steers(letter);
    writeln!(out, "{}", text.replace(is_unsafe, "\u{fffd}"))
}
