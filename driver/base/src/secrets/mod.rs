//! The values that are known to be secret, and the places where a text has them.
//!
//! The driver's `mask` learns the values, and hides them in what is printed. What is stored has a placeholder in
//! their place, or a stand-in.

mod known;
mod placeholder;
mod spellings;
mod stand_in;

pub use known::{add, find, has_piece, hide, hide_text};
pub use placeholder::{PLACEHOLDER, conceal, conceal_json, placeholder, restore, restore_json};
pub use spellings::{Finder, Found, replace};
pub use stand_in::stand_in;

/// What is shown in place of a secret.
pub const MASK: &str = "***";
