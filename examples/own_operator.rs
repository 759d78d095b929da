//! `httpmut-drive` with an operator of your own, which turns a payment into a refund.
//!
//! `cargo run --example own_operator -- list --fixtures PATH --operators REFUND`

use httpmut::{Effect, Operator, Site};
use serde_json::Value;

struct Refund;

impl Operator for Refund {
    fn code(&self) -> &str {
        "REFUND"
    }

    fn mutate(&self, site: &Site) -> Option<Value> {
        if site.key() != "amount" {
            return None;
        }
        Some(site.value().as_i64()?.checked_neg()?.into())
    }

    fn effect(&self) -> Effect {
        Effect::OtherValue
    }
}

fn main() -> std::process::ExitCode {
    httpmut::main_with(vec![Box::new(Refund)])
}
