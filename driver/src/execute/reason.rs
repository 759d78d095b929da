//! Tells why a test failed from how it ended and what it said.

use super::build;
use super::process_results::TestRun;
use super::system::Ending;
use crate::language::{FailureSigns, LANGUAGES};
use crate::model::Reason;

/// How recorders say that the client sent a request that they don't have. A recorder works under
/// many runners, so these are not among the signs of any one.
const MISMATCHES: &[&str] = &[
    "CannotOverwriteExistingCassetteException",
    "A request was made that could not be handled",
    "Connection refused by Responses",
    "UnhandledHTTPRequestError",
    "NetConnectNotAllowedError",
    "Nock: No match for request",
    "Recording for the following request is not found",
    "requested interaction not found",
    "Request was not matched",
    "No mock address",
    "No response can be found for",
    "ClientConnectionError: Connection refused: ",
    "Mock dispatch not matched",
    "Cannot bypass a request when using the",
];

pub(super) fn of(test: &TestRun) -> Reason {
    let Some(failure) = &test.failure else { return Reason::Exit };
    let has_any = |signs: &[&str]| signs.iter().any(|sign| failure.raised.contains(sign));
    // The signs of all languages are tried, because a plain program may use any of them inside.
    let shows = |pick: fn(&FailureSigns) -> &'static [&'static str]| {
        LANGUAGES.iter().any(|language| has_any(pick(&language.signs)))
    };
    match failure.ending {
        Some(Ending::TimedOut) => Reason::Timeout,
        _ if build::has_failed(failure.raised.as_bytes()) => Reason::Build,
        _ if test.blocked => Reason::NetworkBlocked,
        _ if has_any(MISMATCHES) => Reason::ReplayMismatch,
        _ if shows(|signs| signs.certain_exceptions) => Reason::Exception,
        _ if shows(|signs| signs.assertions) => Reason::Assertion,
        Some(Ending::Signal(_)) => Reason::Crash,
        Some(_) if shows(|signs| signs.exceptions) => Reason::Exception,
        Some(_) => Reason::Exit,
        None if failure.raised.is_empty() => Reason::Exit,
        // The process lived on to report the failure, so the runner caught an exception.
        None => Reason::Exception,
    }
}
