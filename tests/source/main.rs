//! Source mutation with real compilers, build tools and Bazel.

#[path = "../project.rs"]
mod project;

mod bazel;
mod builds;
mod grades;
mod languages;
mod results;
mod schemata;
