//! A plan as a Mermaid graph: an arrow for each value that some sequence passes along.

use std::collections::BTreeSet;
use std::io::{self, Write};

use super::Survey;

pub(super) fn write(survey: Survey, out: &mut dyn Write) -> io::Result<()> {
    let sequences = || survey.plan.sequences.iter();
    let nodes: BTreeSet<_> =
        sequences().flat_map(|s| &s.steps).map(|step| step.operation).collect();
    let edges: BTreeSet<_> = sequences().flat_map(|sequence| sequence.edges()).collect();
    let missing: BTreeSet<_> = survey.coverage.iter().flat_map(|c| &c.links.missing).collect();
    writeln!(out, "flowchart LR")?;
    for node in nodes {
        writeln!(out, "    op{node}[\"{}\"]", label(survey.name(node)))?;
    }
    for edge in edges {
        let input = &survey.api.operations[edge.consumer].inputs[edge.input].name;
        let arrow = if missing.contains(&edge) { "-.->" } else { "-->" };
        writeln!(out, "    op{} {arrow}|\"{}\"| op{}", edge.producer, label(input), edge.consumer)?;
    }
    Ok(())
}

/// Spells as entity codes whatever Mermaid, Markdown or HTML might read as syntax.
fn label(text: &str) -> String {
    let spell = |c: char| match c.is_alphanumeric() || " /{}._-".contains(c) {
        true => c.to_string(),
        false => format!("#{};", u32::from(c)),
    };
    text.chars().map(spell).collect()
}
