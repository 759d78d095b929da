//! Operators on the status code.

use super::{BuiltIn, Change, Effect, Part, Random, Site, draw};

pub(super) const OPERATORS: &[BuiltIn] = &[
    BuiltIn::new("R2XX", Part::Status, |_| true, other_success)
        .tests_value_if(|site| site.status() >= 300),
    BuiltIn::new("R4XX", Part::Status, |_| true, client_error)
        .effect(Effect::ErrorStatus)
        .tests_value_if(|site| site.status() < 400),
    BuiltIn::new("R5XX", Part::Status, |_| true, server_error)
        .effect(Effect::ErrorStatus)
        .tests_value_if(|site| site.status() < 400),
];

/// A response with a body never gets 204. HTTP libraries would raise an error or drop the body,
/// which would count as a kill though no test looked at the status.
fn other_success(site: &Site, random: &mut Random) -> Change {
    let has_body = site.exchange().body().is_some_and(|body| !body.is_empty());
    another(if has_body { &[200, 201] } else { &[200, 201, 204] }, site, random)
}

fn client_error(site: &Site, random: &mut Random) -> Change {
    another(&[400, 401, 403, 404, 409], site, random)
}

fn server_error(site: &Site, random: &mut Random) -> Change {
    another(&[500, 501, 502, 503, 504], site, random)
}

fn another(statuses: &[u16], site: &Site, random: &mut Random) -> Change {
    Change::Status(draw::until(|| draw::one_of(statuses, random), |&new| new != site.status()))
}
