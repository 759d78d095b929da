//! Tests on the JVM. `maven` and `gradle` learn how their tool starts a JVM for the tests, and `process`
//! starts one like it, with httpmut's plugin in place of the tool's own code.

pub(super) mod gradle;
pub(super) mod maven;
mod process;
