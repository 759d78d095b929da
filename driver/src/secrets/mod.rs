//! The values that are known to be secret, and the places where a text has them.
//!
//! `mask` learns the values, and hides them in what is printed. What is stored has a placeholder in
//! their place, or a stand-in.

mod known;
mod placeholder;
mod spellings;
mod stand_in;

pub(crate) use known::{add, find, has_piece, hide, hide_text};
pub(crate) use placeholder::{
    PLACEHOLDER, conceal, conceal_json, placeholder, restore, restore_json,
};
pub(crate) use spellings::{Finder, Found, replace};
pub(crate) use stand_in::stand_in;

/// What is shown in place of a secret.
pub(crate) const MASK: &str = "***";
