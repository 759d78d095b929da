//! A plan as one JSON object.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Value, json};

use super::Survey;
use crate::plan::Source;
use crate::recorded::Coverage;

#[derive(Serialize)]
struct Document<'a> {
    format: u32,
    suggested_depth: usize,
    suggested_depth_is_exact: bool,
    depth: usize,
    operations: usize,
    max_sequences: usize,
    capped: Vec<&'a str>,
    sequences: Vec<Sequence<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    coverage: Option<Value>,
}

#[derive(Serialize)]
struct Sequence<'a> {
    steps: Vec<Step<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    recorded: Option<bool>,
}

#[derive(Serialize)]
struct Step<'a> {
    operation: &'a str,
    #[serde(serialize_with = "as_object")]
    inputs: Vec<(&'a str, Source)>,
}

fn as_object<S: serde::Serializer>(
    inputs: &[(&str, Source)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(inputs.iter().copied())
}

pub(super) fn write(survey: Survey, out: &mut dyn Write) -> io::Result<()> {
    let Survey { api, plan, coverage } = survey;
    let sequences = plan.sequences.iter().map(|sequence| {
        let steps = sequence.steps.iter().map(|step| Step {
            operation: survey.name(step.operation),
            inputs: step.inputs(api).map(|(input, source)| (&*input.name, source)).collect(),
        });
        Sequence {
            steps: steps.collect(),
            recorded: coverage.map(|coverage| coverage.has(sequence)),
        }
    });
    let document = Document {
        format: 1,
        suggested_depth: plan.suggested.requests,
        suggested_depth_is_exact: plan.suggested.exact,
        depth: plan.depth,
        operations: api.operation_count(),
        max_sequences: plan.cap,
        capped: plan.capped.iter().map(|&target| survey.name(target)).collect(),
        sequences: sequences.collect(),
        coverage: coverage.map(|coverage| gaps(survey, coverage)),
    };
    serde_json::to_writer(&mut *out, &document)?;
    writeln!(out)
}

fn gaps(survey: Survey, coverage: &Coverage) -> Value {
    let operations = coverage.operations.missing.iter().map(|&operation| survey.name(operation));
    let statuses = (coverage.statuses.missing.iter()).map(
        |(operation, status)| json!({ "operation": survey.name(*operation), "status": status }),
    );
    let links = coverage.links.missing.iter().map(|edge| {
        let input = &survey.api.operations[edge.consumer].inputs[edge.input].name;
        json!({ "from": survey.name(edge.producer), "to": survey.name(edge.consumer), "input": input })
    });
    json!({
        "operations": { "total": coverage.operations.total, "missing": operations.collect::<Value>() },
        "statuses": { "total": coverage.statuses.total, "missing": statuses.collect::<Value>() },
        "links": { "total": coverage.links.total, "missing": links.collect::<Value>() },
        "undocumented": coverage.undocumented,
    })
}
