//! The waits that a run makes on purpose, which httpmut's own tests can do without.

use std::time::Duration;

/// If this variable is set and not empty, every such wait is skipped. A run is then likelier to miss
/// that a suite is flaky, or that a value follows the clock.
const SKIP: &str = "HTTPMUT_SKIP_WAITS";

pub(crate) fn unless_skipped(wait: Duration) -> Duration {
    if std::env::var_os(SKIP).is_some_and(|value| !value.is_empty()) {
        Duration::ZERO
    } else {
        wait
    }
}
