//! Learns the secrets in requests.

use super::learn;
use crate::mutation::Target;
use crate::recording::Request;

pub(crate) fn learn_from_request(request: &Request) {
    learn::inside("url", &request.url);
    request.headers.iter().for_each(|(name, value)| learn::named(name, value));
    learn::inside("body", request.body.trim_start());
}

pub(crate) fn learn_from_recordings(targets: &[Target]) {
    let exchanges = targets.iter().filter_map(Target::as_recording).flat_map(|it| it.exchanges());
    exchanges.filter_map(|exchange| exchange.recorded_request()).for_each(learn_from_request);
}
