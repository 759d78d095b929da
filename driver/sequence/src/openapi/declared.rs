//! Reads the `links` of responses: feeds that the specification states outright.

use httpmut_carried::{Route, Slot};
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::Document;
use super::outputs::successes;
use crate::api::{Input, Operation, Output};

/// Adds the feeds, and returns a warning for each link that can't be followed.
pub(super) fn connect(
    document: &Document,
    definitions: &[&Value],
    operations: &mut [Operation],
) -> Result<Vec<String>, String> {
    let mut warnings = Vec::new();
    for (producer, definition) in definitions.iter().enumerate() {
        for response in successes(document, definition)? {
            // Swagger 2 has no `links`, and tools agree on `x-links` for them.
            let links =
                ["links", "x-links"].into_iter().filter_map(|key| response[key].as_object());
            for (name, link) in links.flatten() {
                if let Err(cause) = follow(document.resolve(link)?, producer, operations) {
                    warnings
                        .push(format!("link `{name}` of {}: {cause}", operations[producer].name));
                }
            }
        }
    }
    Ok(warnings)
}

fn follow(link: &Value, producer: usize, operations: &mut [Operation]) -> Result<(), String> {
    let consumer =
        consumer(link, operations).ok_or("it names no operation of this specification")?;
    if consumer == producer {
        return Ok(());
    }
    let inputs = &mut operations[consumer].inputs;
    for (name, value) in link["parameters"].as_object().into_iter().flatten() {
        let named = |input: &&mut Input| {
            let qualified = format!("{}.{}", input.slot.part(), input.slot.leaf());
            input.name == *name || qualified == *name
        };
        let input = inputs.iter_mut().find(named);
        input
            .ok_or_else(|| format!("its operation has no input `{name}`"))?
            .feed(producer, output(value)?);
    }
    let Some(body) = link.get("requestBody") else { return Ok(()) };
    for input in inputs {
        let Slot::Body(route) = &input.slot else { continue };
        let fed =
            match (body.is_string().then(|| output(body)).transpose()?, route.follow(body).first())
            {
                (_, Some(value)) => output(value)?,
                (Some(Output::Body(whole)), None) if input.required => {
                    Output::Body(Route([&whole.0[..], &route.0[..]].concat()))
                }
                _ => continue,
            };
        input.feed(producer, fed);
    }
    Ok(())
}

fn consumer(link: &Value, operations: &[Operation]) -> Option<usize> {
    if let Some(id) = link["operationId"].as_str() {
        return operations.iter().position(|operation| operation.name == id);
    }
    let (_, pointer) = link["operationRef"].as_str()?.split_once('#')?;
    let route = Route::of_pointer(&percent_decode_str(pointer).decode_utf8_lossy());
    let ["paths", path, method] = route.keys().collect::<Vec<_>>()[..] else { return None };
    operations.iter().position(|op| op.path == path && op.method.eq_ignore_ascii_case(method))
}

/// A constant, a runtime expression, or text with expressions in braces.
fn output(value: &Value) -> Result<Output, String> {
    match value.as_str() {
        Some(text) if text.starts_with('$') => expression(text),
        Some(text) if text.contains("{$") => {
            let mut pieces = text.split("{$");
            let mut parts =
                Vec::from_iter(pieces.next().map(|start| Output::Literal(start.into())));
            for piece in pieces {
                let (inner, rest) =
                    piece.split_once('}').ok_or(format!("`{text}` lacks a `}}`"))?;
                parts.extend([expression(&format!("${inner}"))?, Output::Literal(rest.into())]);
            }
            parts.retain(|part| *part != Output::Literal("".into()));
            Ok(Output::Joined(parts))
        }
        _ => Ok(Output::Literal(value.clone())),
    }
}

fn expression(text: &str) -> Result<Output, String> {
    let (source, pointer) = text.split_once('#').unwrap_or((text, ""));
    let route = Route::of_pointer(pointer);
    Ok(match source.splitn(3, '.').collect::<Vec<_>>()[..] {
        ["$response", "body"] => Output::Body(route),
        ["$response", "header", name] => Output::Header(name.to_owned()),
        ["$request", "body"] => Output::Sent(Slot::Body(route)),
        ["$request", "path", name] => Output::Sent(Slot::Path(name.to_owned())),
        ["$request", "query", name] => Output::Sent(Slot::Query(name.to_owned())),
        ["$request", "header", name] => Output::Sent(Slot::Header(name.to_owned())),
        _ => return Err(format!("the expression `{text}` is not supported")),
    })
}
