//! What may come in place of a whole response: a proxy's errors, and the statuses that a specification lists.

use super::{At, Variant};
use crate::model::{Ground, Variation};
use crate::mutation::{Change, Placed, Reply};
use crate::recording::reason;

/// Only the gateway's page has this text. It is not the status's reason phrase, which libraries put in their errors.
pub(crate) const GATEWAY_MARK: &str = "No upstream";
const GATEWAY_PAGE: &str =
    "<html><head><title>No upstream</title></head><body><h1>No upstream</h1></body></html>";
/// The date is past, so that no client waits for it.
const RETRY_DATE: &str = "Wed, 21 Oct 2015 07:28:00 GMT";
const JSON: &str = "application/json";
const TEXT: &str = "text/plain";

pub(super) fn variants(at: &At) -> Vec<Variant> {
    let status = at.exchange().status().unwrap_or_default();
    let mut variants = Vec::from_iter(retry_date(at));
    // The branch for another error is only reached by the API's own responses.
    if !matches!(status, 200..300 | 429 | 500..) {
        return variants;
    }
    let mut add = |kind, changes: Option<Vec<Placed>>, what: &str, why: &str| {
        variants.extend(changes.map(|changes| at.variant(kind, changes, what, why)));
    };
    add(
        (Variation::GatewayPage, Ground::Network),
        reply(at, 502, "text/html", GATEWAY_PAGE),
        "the response is a 502 with an HTML page",
        "A gateway sends such a page when the API is down.",
    );
    add(
        (Variation::EmptyError, Ground::Network),
        reply(at, 503, TEXT, ""),
        "the response is a 503 with no body",
        "A load balancer sends it when no server is ready.",
    );
    add(
        (Variation::RateLimit, Ground::Network),
        reply(at, 429, TEXT, reason(429)),
        "the response is a 429 in plain text, with no Retry-After",
        "A proxy that limits the rate sends it.",
    );
    add(
        (Variation::NoContent, Ground::Recorded),
        reply(at, 204, at.exchange().header("content-type").unwrap_or(TEXT), "")
            .filter(|_| status == 204),
        "the response is a 204, which has no body",
        "The recorded response has this status.",
    );
    variants.extend(listed(at).into_iter().flatten());
    variants
}

/// The change that gives the client this response. None if the recording can't hold its body.
fn reply(at: &At, status: u16, media_type: &str, body: &str) -> Option<Vec<Placed>> {
    reply_with(at, status, &[("content-type", media_type)], body)
}

fn reply_with(at: &At, status: u16, headers: &[(&str, &str)], body: &str) -> Option<Vec<Placed>> {
    let is_json = headers.contains(&("content-type", JSON)) && !body.is_empty();
    let fits = match at.exchange().body().filter(|old| !old.is_empty()) {
        Some(old) => old.can_be_text() || is_json,
        None => body.is_empty(),
    };
    let headers = headers.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    fits.then(|| {
        vec![(at.place, Change::Reply(Reply { status, headers, body: body.into() }.into()))]
    })
}

/// A recorded `Retry-After` in its other form or, where a tap can add the header, a 429 that has it.
fn retry_date(at: &At) -> Option<Variant> {
    let (exchange, kind) = (at.exchange(), (Variation::RetryDate, Ground::Standard));
    let (what, why) = ("Retry-After is a date", "RFC 9110 allows a date in place of the seconds.");
    if let Some(old) = exchange.header("retry-after") {
        let place =
            super::heads::header_places(at).find(|it| at.recording.key(*it) == "retry-after")?;
        let changes = vec![(place, Change::Header(Some(RETRY_DATE.into())))];
        return old.trim().parse::<f64>().is_ok().then(|| at.variant(kind, changes, what, why));
    }
    // A client may parse the body before it looks at the header, so the body is one of the API's own.
    let error = at.witnesses().errors.iter().max_by_key(|it| it.status() == Some(429));
    let body = error.and_then(|it| it.body()).map(|body| String::from_utf8_lossy(body.text()));
    let body = body.as_deref().unwrap_or("{}");
    let with = |wait| reply_with(at, 429, &[("content-type", JSON), ("retry-after", wait)], body);
    let can_be_added =
        exchange.capture().is_some() && matches!(exchange.status(), Some(200..300 | 429));
    let variant = at.variant(kind, with(RETRY_DATE).filter(|_| can_be_added)?, what, why);
    Some(Variant { contrast: with("0"), ..variant })
}

/// The errors that the specification lists for the exchange's operation, and its 204.
fn listed(at: &At) -> Option<Vec<Variant>> {
    let (specification, operation) = at.operation()?;
    let route = specification.route(operation);
    let variant = |(status, body): (u16, Option<serde_json::Value>)| {
        let variation = match status {
            _ if Some(status) == at.exchange().status() => return None,
            204 => Variation::NoContent,
            400.. => Variation::ListedError,
            _ => return None,
        };
        let body = body.filter(|_| status != 204).map_or(String::new(), |json| json.to_string());
        let changes = reply(at, status, if body.is_empty() { TEXT } else { JSON }, &body)?;
        let what = format!(
            "the response is a {status}{}",
            if body.is_empty() { " with no body" } else { "" }
        );
        let why = format!("The specification of {route} lists this status.");
        Some(
            at.variant((variation, Ground::Specified), changes, what, why)
                .with_detail(&format!("{status} {body}")),
        )
    };
    Some(specification.statuses(operation).into_iter().filter_map(variant).collect())
}
