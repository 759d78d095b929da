//! Tells why a test failed from how it ended and what it said.

use super::build;
use super::system::Ending;
use super::transcript::TestRun;
use crate::schedule::Reason;

/// How recorders say that the client sent a request that they don't have.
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
];

/// How test frameworks say that a check failed.
const ASSERTIONS: &[&str] = &[
    "AssertionError",
    "AssertionFailedError",
    "ComparisonFailure",
    "ERR_ASSERTION",
    "Failed: DID NOT",
    "Assertion `",
    "assertion failed",
    "assertion `left",
    "expect(received)",
    "Expected equality of these values",
    "Failure:\n",
    "Failed asserting that",
    ": Failure\n",
    "_test.go:",
];

/// Go names the test's file for a failed check, and in the trace of a panic too.
const PANICS: &[&str] = &["\npanic: "];

/// How runtimes say that an error was not handled.
const EXCEPTIONS: &[&str] = &[
    "Traceback (most recent call last)",
    "Exception in thread",
    "TypeError",
    "panic: ",
    "panicked at",
];

pub(super) fn of(test: &TestRun) -> Reason {
    let Some(complaint) = &test.complaint else { return Reason::Exit };
    let says = |signs: &[&str]| signs.iter().any(|sign| complaint.raised.contains(sign));
    match complaint.ending {
        Some(Ending::TimedOut) => Reason::Timeout,
        _ if build::has_failed(complaint.raised.as_bytes()) => Reason::Build,
        _ if test.blocked => Reason::NetworkBlocked,
        _ if says(MISMATCHES) => Reason::ReplayMismatch,
        _ if says(PANICS) => Reason::Exception,
        _ if says(ASSERTIONS) => Reason::Assertion,
        Some(Ending::Signal(_)) => Reason::Crash,
        Some(_) if says(EXCEPTIONS) => Reason::Exception,
        Some(_) => Reason::Exit,
        // The runner went on to report it, so it caught something that was raised.
        None if complaint.raised.is_empty() => Reason::Exit,
        None => Reason::Exception,
    }
}
