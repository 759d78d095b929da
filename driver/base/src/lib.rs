//! What every other crate of httpmut may use: exit codes, known secrets, and careful ways to store
//! and print.

pub mod exit;
pub mod secrets;
pub mod stored_path;
pub mod terminal;
pub mod whole_file;
