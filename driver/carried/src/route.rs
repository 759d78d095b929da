//! Ways into a JSON document: pointers that may stand for any element of a list.

use std::fmt;

use httpmut_recording::syntax::pointer;
use serde_json::Value;

/// The way to a value inside a JSON document.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Route(pub Vec<Turn>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Turn {
    /// A property, or an index spelt in digits.
    Key(String),
    /// Any element of a list.
    Element,
}

impl Route {
    pub fn of_pointer(pointer: &str) -> Self {
        Self(pointer::keys(pointer).map(Turn::Key).collect())
    }

    pub fn then(&self, turn: Turn) -> Self {
        Self(self.0.iter().cloned().chain([turn]).collect())
    }

    pub fn keys(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.iter().filter_map(|turn| match turn {
            Turn::Key(key) => Some(key.as_str()),
            Turn::Element => None,
        })
    }

    /// Every value but null that the route leads to, in document order.
    pub fn follow<'a>(&self, root: &'a Value) -> Vec<&'a Value> {
        let step = |values: Vec<&'a Value>, turn: &Turn| {
            let children = |value: &'a Value| match (turn, value) {
                (Turn::Element, Value::Array(elements)) => elements.iter().collect(),
                (Turn::Key(index), Value::Array(elements)) => {
                    Vec::from_iter(index.parse().ok().and_then(|index: usize| elements.get(index)))
                }
                (Turn::Key(key), _) => Vec::from_iter(value.get(key)),
                (Turn::Element, _) => Vec::new(),
            };
            values.into_iter().flat_map(children).collect()
        };
        let mut found = self.0.iter().fold(vec![root], step);
        found.retain(|value| !value.is_null());
        found
    }

    /// Puts `value` at the route's end, making the objects and one-element lists on the way.
    pub fn put(&self, root: &mut Value, value: Value) {
        let end = self.0.iter().fold(root, |node, turn| match turn {
            Turn::Key(key) => {
                if !node.is_object() {
                    *node = Value::Object(serde_json::Map::new());
                }
                &mut node[key]
            }
            Turn::Element => {
                if node.get(0).is_none() {
                    *node = Value::Array(vec![Value::Null]);
                }
                &mut node[0]
            }
        });
        *end = value;
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        for turn in &self.0 {
            pointer::push(&mut text, if let Turn::Key(key) = turn { key } else { "*" });
        }
        f.write_str(&text)
    }
}
