//! Marks the values that pass from a response to a later request, of the same test or of another.
//!
//! A wrong id would make the tests change or delete the wrong record, or leave their own behind.

use httpmut_carried::sources;

use super::collected::Response;
use crate::recording::{Capture, Decoded, LiveResponse, Recording};

/// Fills in [`Response::carried`]. The `responses` are all those of one run of the tests.
pub(crate) fn mark_carried(responses: &mut [Response]) {
    let mut in_order = Vec::from_iter(responses);
    in_order.sort_by_key(|response| (response.asked_at, response.position));
    let parsed = Vec::from_iter(in_order.iter().map(|response| parse(response)));
    let exchanges =
        in_order.iter().zip(&parsed).map(|(it, own)| (&it.request, &own.exchanges()[0]));
    let carried = sources(&Vec::from_iter(exchanges));
    for (response, paths) in in_order.into_iter().zip(carried) {
        response.carried = paths;
    }
}

fn parse(Response { status, headers, body, .. }: &Response) -> Recording {
    let (capture, (framing, _)) = (&Capture::default(), Decoded::of(body, "").values(headers));
    LiveResponse { capture, endpoint: "", framing, status: *status, headers, body }.into()
}
