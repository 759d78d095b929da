//! Builds the HTTP request for an operation from the values of its inputs.

use httpmut_carried::{Slot, text};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use url::{Url, form_urlencoded};

use super::client::{Header, Request};
use crate::api::{Api, Input, Kind, Operation, Style};

/// All but the characters that mean nothing in a URL.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Where the requests go.
pub(super) struct Base {
    /// The URL under which the paths of the API are.
    pub url: Url,
    /// Whether the user gave a path, which then goes before that of every operation.
    has_own_path: bool,
}

/// `text` is what the user wrote.
pub(super) fn base(text: &str, api: &Api) -> Result<Base, String> {
    let advice = "Write it as in http://localhost:8080";
    let mut url = Url::parse(text).map_err(|cause| format!("{cause}. {advice}"))?;
    if !matches!(url.scheme(), "http" | "https")
        || url.query().is_some()
        || url.fragment().is_some()
    {
        return Err(format!("it must be an http or https URL without a query. {advice}"));
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err(
            "it holds credentials. Give them with --header, which keeps them out of the files"
                .into(),
        );
    }
    let has_own_path = url.path() != "/" || text.ends_with('/');
    if let Some(prefix) = api.prefixes.first().filter(|_| !has_own_path) {
        url.set_path(prefix);
    }
    Ok(Base { url, has_own_path })
}

pub(super) fn build(
    base: &Base,
    operation: &Operation,
    values: &[(&Input, Value)],
    given: &[Header],
) -> Result<Request, String> {
    let mut path = operation.path.clone();
    let mut query = Vec::new();
    let mut cookies = Vec::new();
    let mut document = None;
    let mut headers = vec![
        ("User-Agent".to_owned(), concat!("httpmut/", env!("CARGO_PKG_VERSION")).to_owned()),
        ("Accept".to_owned(), operation.accepts.clone().unwrap_or_else(|| "*/*".to_owned())),
    ];
    for (input, value) in values {
        let as_json = (input.style == Style::Json).then(|| Value::String(value.to_string()));
        let (value, explodes) = (as_json.as_ref().unwrap_or(value), input.separator.is_none());
        match &input.slot {
            Slot::Path(name) => match segment(name, value, input).as_str() {
                odd @ ("" | "." | "..") => {
                    return Err(format!("`{name}` is \"{odd}\", which would make it another path"));
                }
                segment => path = path.replace(&format!("{{{name}}}"), segment),
            },
            Slot::Query(name) => match (value, input.separator) {
                (Value::Object(_), _) if input.style == Style::DeepObject => {
                    fields(name, value, &mut query)
                }
                (Value::Object(_), None) => fields("", value, &mut query),
                (_, None) => fields(name, value, &mut query),
                (_, Some(separator)) => query.push((
                    name.clone(),
                    pieces(value, false, str::to_owned).join(&separator.to_string()),
                )),
            },
            Slot::Header(name) => {
                headers.push((name.clone(), pieces(value, explodes, str::to_owned).join(",")))
            }
            Slot::Cookie(name) => cookies.push(format!(
                "{name}={}",
                escaped(&pieces(value, false, str::to_owned).join(","))
            )),
            Slot::Body(route) => route.put(document.get_or_insert_default(), value.clone()),
        }
    }
    if !cookies.is_empty() {
        headers.push(("Cookie".to_owned(), cookies.join("; ")));
    }
    let mut body = None;
    if let Some(media) =
        operation.sends.as_ref().filter(|_| document.is_some() || operation.writes())
    {
        let (media, bytes) = encode(media, &document.unwrap_or_else(|| serde_json::json!({})))?;
        headers.push(("Content-Type".to_owned(), media));
        body = Some(bytes);
    }
    headers.retain(|(name, _)| given.iter().all(|header| !header.name.eq_ignore_ascii_case(name)));
    headers.extend(given.iter().map(|header| (header.name.clone(), header.value.clone())));
    // Some specifications tell operations on one path apart by a fixed query, or by a fragment.
    let path = path.split('#').next().unwrap_or_default();
    let (path, fixed) =
        path.split_once('?').map_or((path, None), |(path, fixed)| (path, Some(fixed)));
    let mut url = base.url.clone();
    let prefix =
        operation.prefix.as_deref().filter(|_| !base.has_own_path).unwrap_or(base.url.path());
    url.set_path(&format!("{}/{}", prefix.trim_end_matches('/'), path.trim_start_matches('/')));
    url.set_query(fixed);
    if !query.is_empty() {
        url.query_pairs_mut().extend_pairs(query);
    }
    Ok(Request { method: operation.method.clone(), url, headers, body })
}

/// `value` as the type that `input` declares, if it can be read as one.
pub(super) fn fitted(value: Value, input: &Input) -> Value {
    // Outside a body all is text anyway, and `007` must stay as it is.
    let typed =
        matches!(input.slot, Slot::Body(_)) || matches!(input.kind, Kind::List | Kind::Object);
    if !typed || Kind::of(&value) == input.kind {
        return value;
    }
    let parsed = value.as_str().and_then(|text| serde_json::from_str(text).ok());
    match (parsed.filter(|parsed| Kind::of(parsed) == input.kind), input.kind) {
        (_, Kind::Unknown) => value,
        (Some(parsed), _) => parsed,
        (None, Kind::List) => Value::Array(vec![value]),
        (None, Kind::Text) => text(&value).into(),
        (None, _) => value,
    }
}

fn escaped(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// A list's elements, or an object's keys and values, which are joined by `=` if it `explodes`.
fn pieces(value: &Value, explodes: bool, spell: fn(&str) -> String) -> Vec<String> {
    let spelt = |value: &Value| spell(&text(value));
    match value {
        Value::Array(elements) => elements.iter().map(spelt).collect(),
        Value::Object(all) if explodes => {
            all.iter().map(|(key, value)| format!("{}={}", spell(key), spelt(value))).collect()
        }
        Value::Object(all) => {
            all.iter().flat_map(|(key, value)| [spell(key), spelt(value)]).collect()
        }
        single => vec![spelt(single)],
    }
}

/// What stands for the parameter `name` in a path.
fn segment(name: &str, value: &Value, input: &Input) -> String {
    let explodes = input.separator.is_none();
    let pieces = pieces(value, explodes, escaped);
    match input.style {
        Style::Label => format!(".{}", pieces.join(if explodes { "." } else { "," })),
        Style::Matrix if explodes && value.is_object() => format!(";{}", pieces.join(";")),
        Style::Matrix if explodes => {
            pieces.iter().map(|piece| format!(";{name}={piece}")).collect()
        }
        Style::Matrix => format!(";{name}={}", pieces.join(",")),
        _ => pieces.join(","),
    }
}

/// Adds `value` to a query or a form. Properties are spelt `name[key]`, or just `key` without a name.
fn fields(name: &str, value: &Value, out: &mut Vec<(String, String)>) {
    match value {
        Value::Object(properties) => {
            for (key, value) in properties {
                fields(
                    &if name.is_empty() { key.clone() } else { format!("{name}[{key}]") },
                    value,
                    out,
                );
            }
        }
        Value::Array(elements) => elements.iter().for_each(|element| fields(name, element, out)),
        _ => out.push((name.to_owned(), text(value))),
    }
}

/// The Content-Type and the bytes of a body.
fn encode(media: &str, document: &Value) -> Result<(String, Vec<u8>), String> {
    let mut form = Vec::new();
    fields("", document, &mut form);
    let body = if media.contains("json") {
        document.to_string()
    } else if media.contains("urlencoded") {
        form_urlencoded::Serializer::new(String::new()).extend_pairs(form).finish()
    } else if media.contains("form-data") {
        // No part can hold a hash of itself.
        let boundary = format!(
            "httpmut-{:032x}",
            xxhash_rust::xxh3::xxh3_128(document.to_string().as_bytes())
        );
        let part = |(name, value): &(String, String)| {
            let name = name.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A");
            format!(
                "--{boundary}\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n{value}\r\n"
            )
        };
        let body = form.iter().map(part).collect::<String>() + &format!("--{boundary}--\r\n");
        return Ok((format!("multipart/form-data; boundary={boundary}"), body.into_bytes()));
    } else if document.is_object() || document.is_array() {
        return Err(format!(
            "a structured body can't be written as {media}; only as JSON or a form"
        ));
    } else {
        text(document)
    };
    Ok((media.to_owned(), body.into_bytes()))
}
