//! Operators on the status code.

use super::{BuiltIn, Change, Part, Random, Site, draw};

pub(super) const OPERATORS: &[BuiltIn] = &[
    BuiltIn::new(
        "R2XX",
        Part::Status,
        |_| true,
        |site, random| another(&[200, 201, 204], site, random),
    ),
    BuiltIn::new(
        "R4XX",
        Part::Status,
        |_| true,
        |site, random| another(&[400, 401, 403, 404, 409], site, random),
    ),
    BuiltIn::new(
        "R5XX",
        Part::Status,
        |_| true,
        |site, random| another(&[500, 501, 502, 503, 504], site, random),
    ),
];

fn another(statuses: &[u16], site: &Site, random: &mut Random) -> Change {
    Change::Status(draw::until(
        || draw::one_of(statuses, random),
        |&status| status != site.status(),
    ))
}
