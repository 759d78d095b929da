//! Infers an [`Api`] from recordings: their endpoints, fed as their links show.

use httpmut_carried::{At, Passage, Route, Slot, Turn, names, passages, sent};
use httpmut_recording::url::segments;
use httpmut_recording::{Exchange, Recording, Request, header};
use serde_json::{Value, json};

use super::template::Template;
use crate::api::{Api, Input, Kind, Operation, Output};

pub fn infer(recordings: &[&Recording]) -> Api {
    let passages: Vec<_> =
        recordings.iter().map(|recording| passages(recording.exchanges())).collect();
    // A segment that is passed along anywhere is a parameter everywhere.
    let mut templates: Vec<Template> = Vec::new();
    for (recording, passages) in recordings.iter().zip(&passages) {
        for (index, exchange) in recording.exchanges().iter().enumerate() {
            let from = passages.partition_point(|passage| passage.to < index);
            let into = passages[from..].iter().take_while(|passage| passage.to == index);
            templates.push(Template::new(&path(exchange, into)));
        }
    }
    templates.sort_by_cached_key(|template| {
        // One that starts with a parameter would fit paths that have nothing to do with it.
        (
            template.path.starts_with("/{"),
            std::cmp::Reverse(template.parameters()),
            template.path.clone(),
        )
    });
    templates.dedup_by(|a, b| a.path == b.path);
    let mut operations = Vec::new();
    for (recording, passages) in recordings.iter().zip(&passages) {
        let of = |exchange| operation(exchange, &templates, &mut operations);
        let indices: Vec<_> = recording.exchanges().iter().map(of).collect();
        for passage in passages {
            if let (Some(producer), Some(consumer)) =
                (indices[passage.from.origin.exchange], indices[passage.to])
                && producer != consumer
            {
                connect(passage, producer, &mut operations[consumer]);
            }
        }
    }
    Api { operations, prefixes: Vec::new() }
}

/// The endpoint's path, with a parameter also for each segment that a response supplied.
fn path<'a>(exchange: &Exchange, passages: impl Iterator<Item = &'a Passage>) -> String {
    let mut parts: Vec<_> =
        exchange.path().split('/').filter(|part| !part.is_empty()).map(str::to_owned).collect();
    for passage in passages {
        if let At::Segment(index) = passage.used.at
            && let Some(part) = parts.get_mut(index).filter(|part| !names::is_parameter(part))
        {
            *part = format!("{{{}}}", passage.from.name().replace(['{', '}', '/', '#', '?'], "_"));
        }
    }
    for index in 0..parts.len() {
        if names::is_parameter(&parts[index]) && parts[..index].contains(&parts[index]) {
            parts[index] = parts[index].replace('}', &format!("{index}}}"));
        }
    }
    let slash = if exchange.path().ends_with('/') && !parts.is_empty() { "/" } else { "" };
    format!("/{}{slash}", parts.join("/"))
}

/// The index of the exchange's operation, which is added if it is new.
fn operation(
    exchange: &Exchange,
    templates: &[Template],
    operations: &mut Vec<Operation>,
) -> Option<usize> {
    let request = exchange.recorded_request()?;
    let parts = segments(&request.url);
    let (template, parameters) =
        templates.iter().find_map(|template| Some((template, template.fit(&parts)?)))?;
    // GraphQL and JSON-RPC have many operations on one path.
    let call = exchange.endpoint().find('#').map_or("", |start| &exchange.endpoint()[start..]);
    let path = format!("{}{call}", template.path);
    let name = format!("{} {path}", request.method);
    operations.iter().position(|operation| operation.name == name).or_else(|| {
        operations.push(new_operation(name, path, request, parameters));
        Some(operations.len() - 1)
    })
}

/// An operation whose inputs are those of `request`, and have its values as their examples.
fn new_operation(
    name: String,
    path: String,
    request: &Request,
    mut values: Vec<(Slot, Value)>,
) -> Operation {
    let sent = sent(request);
    // Recorded headers are mostly credentials, or a library's own.
    values.extend(sent.parameters.into_iter().filter(|(slot, _)| matches!(slot, Slot::Query(_))));
    let sends = (!sent.body.is_null())
        .then(|| header(&request.headers, "content-type").unwrap_or("application/json"));
    match sent.body {
        Value::Object(all) => values.extend(
            all.into_iter().map(|(key, value)| (Slot::Body(Route(vec![Turn::Key(key)])), value)),
        ),
        Value::Null => {}
        whole => values.push((Slot::Body(Route::default()), whole)),
    }
    let mut operation = Operation {
        prefix: None,
        name,
        method: request.method.clone(),
        path,
        inputs: Vec::new(),
        sends: sends.map(str::to_owned),
        accepts: header(&request.headers, "accept").map(str::to_owned),
        statuses: Vec::new(),
    };
    for (slot, value) in values.into_iter().filter(|(_, value)| !value.is_null()) {
        operation.add(Input::new(slot, true, Kind::of(&value), json!({ "example": value })));
    }
    operation
}

fn connect(passage: &Passage, producer: usize, consumer: &mut Operation) {
    let whole = match passage.from.origin.value {
        Some(_) => Output::Body(passage.from.route.clone()),
        None => Output::Header("Location".to_owned()),
    };
    let segment = |from_end| Output::Segment(Box::new(whole.clone()), from_end);
    let value = if passage.from.origin.value.is_some() { whole.clone() } else { segment(0) };
    let parts = segments(&consumer.path);
    let parameter = |part: &String| {
        names::is_parameter(part).then(|| Slot::Path(part[1..part.len() - 1].to_owned()))
    };
    let feeds: Vec<(Slot, Output)> = match &passage.used.at {
        At::Url => (parts.iter().rev().enumerate())
            .filter_map(|(from_end, part)| Some((parameter(part)?, segment(from_end))))
            .collect(),
        At::Segment(index) => {
            Vec::from_iter(parts.get(*index).and_then(parameter).map(|slot| (slot, value)))
        }
        At::Slot(slot, before) if before.is_empty() => vec![(slot.clone(), value)],
        At::Slot(slot, before) => {
            vec![(
                slot.clone(),
                Output::Joined(vec![Output::Literal(before.as_str().into()), value]),
            )]
        }
    };
    for (slot, output) in feeds {
        let index =
            consumer.inputs.iter().position(|input| input.slot == slot).unwrap_or_else(|| {
                consumer.add(Input::new(slot, false, Kind::Unknown, json!({})));
                consumer.inputs.len() - 1
            });
        consumer.inputs[index].feed(producer, output);
    }
}
