//! Lets a unit test say that this machine can't run it.

use std::io::Write;

/// Names the running test as skipped, for `tests/run` to list. Under `CI=true` it fails.
pub(crate) fn skip(why: &str) {
    let line = format!("skipped {}: {why}\n", std::thread::current().name().unwrap_or("a test"));
    assert!(std::env::var("CI").as_deref() != Ok("true"), "{line}");
    // The test harness would swallow what `eprint!` writes.
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}
