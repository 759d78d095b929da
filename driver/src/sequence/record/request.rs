//! Builds the HTTP request for an operation from the values of its inputs.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use url::{Url, form_urlencoded};

use super::client::{Header, Request};
use crate::sequence::answer::text;
use crate::sequence::api::{Api, Input, Kind, Operation, Slot};

/// All but the characters that mean nothing in a URL.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The URL under which the paths of `api` are, from what the user wrote.
pub(super) fn base(text: &str, api: &Api) -> Result<Url, String> {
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
    if let Some(prefix) = api.prefixes.first().filter(|_| url.path() == "/" && !text.ends_with('/'))
    {
        url.set_path(prefix);
    }
    Ok(url)
}

pub(super) fn build(
    base: &Url,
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
        let escaped = || utf8_percent_encode(&joined(value, ','), RESERVED).to_string();
        match &input.slot {
            Slot::Path(name) => match escaped().as_str() {
                odd @ ("" | "." | "..") => {
                    return Err(format!("`{name}` is \"{odd}\", which would make it another path"));
                }
                segment => path = path.replace(&format!("{{{name}}}"), segment),
            },
            Slot::Query(name) => fields(name, value, input.separator, &mut query),
            Slot::Header(name) => headers.push((name.clone(), joined(value, ','))),
            Slot::Cookie(name) => cookies.push(format!("{name}={}", escaped())),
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
    let mut url = base.clone();
    url.set_path(&format!(
        "{}/{}",
        base.path().trim_end_matches('/'),
        path.trim_start_matches('/')
    ));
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

fn joined(value: &Value, separator: char) -> String {
    match value {
        Value::Array(elements) => {
            elements.iter().map(text).collect::<Vec<_>>().join(&separator.to_string())
        }
        single => text(single),
    }
}

/// Adds `value` to a query or a form. Properties are spelt `name[key]`.
fn fields(name: &str, value: &Value, separator: Option<char>, out: &mut Vec<(String, String)>) {
    match (value, separator) {
        (Value::Object(properties), _) => {
            for (key, value) in properties {
                let name = if name.is_empty() { key.clone() } else { format!("{name}[{key}]") };
                fields(&name, value, separator, out);
            }
        }
        (Value::Array(elements), None) => elements.iter().for_each(|e| fields(name, e, None, out)),
        _ => out.push((name.to_owned(), joined(value, separator.unwrap_or(',')))),
    }
}

/// The Content-Type and the bytes of a body.
fn encode(media: &str, document: &Value) -> Result<(String, Vec<u8>), String> {
    let mut form = Vec::new();
    fields("", document, None, &mut form);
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
