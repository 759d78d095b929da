//! Writes the library taps to where the tests' interpreters can load them.

use std::path::Path;

use anyhow::Result;

use crate::injected::{Injected, files};

const FILES: [(&str, &str); 10] = files![
    "python/_httpmut_tap/__init__.py",
    "python/_httpmut_tap/exchange.py",
    "python/_httpmut_tap/for_aiohttp.py",
    "python/_httpmut_tap/for_httpx.py",
    "python/_httpmut_tap/for_requests.py",
    "python/_httpmut_tap/for_unittest.py",
    "node/dispatcher.cjs",
    "node/exchange.cjs",
    "node/fetch.cjs",
    "node/http.cjs",
];

pub(crate) fn install_library_taps(scratch: &Path) -> Result<Injected> {
    Injected::write(
        &scratch.join("_httpmut_taps"),
        &FILES,
        &["node/fetch.cjs", "node/http.cjs", "node/dispatcher.cjs"],
    )
}
