//! A run's place among its shards.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Shard {
    /// The first shard has the index 1.
    pub index: usize,
    pub count: usize,
    /// The recordings that the shards divide, unless that is all of them.
    pub among: Option<Vec<usize>>,
    /// A hash of the measured times by which the recordings were divided, if there were any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub weights: Option<String>,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let shard = numbers.map(|(index, count)| Self { index, count, among: None, weights: None });
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .ok_or("expected K/N with K from 1 to N, such as 1/3")
    }
}
