//! An expression in a test's own terms, and the value that it has.

use serde::Deserialize;

/// One step from a test's variable towards a value.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Step {
    /// Every expression starts with this.
    Variable(String),
    Attribute(String),
    /// A key of a dictionary or of a plain object.
    Key(String),
    Index(u64),
    /// A key of a map that is read with `get`.
    Entry(String),
    /// An element of a list that is read with `get`.
    Element(u64),
    /// The name of a field, and of the method that gives it.
    Getter(String, String),
    /// A method that takes no arguments.
    Call(String),
    /// Such a method of a response, whose result is awaited. It may work only once.
    Awaited(String),
    Length,
    /// The conversion to a string.
    Text,
    /// What a pointer points to.
    Pointee,
    /// The value as this type, which it has although it is declared with a more general one.
    Cast(String),
    /// The conversion to this type.
    Conversion(String),
}

impl Step {
    /// The step to the element at `position` or, without one, to the property with `key`.
    pub(crate) fn in_json(position: Option<u32>, key: &str) -> Self {
        position.map_or_else(|| Self::Key(key.to_owned()), |position| Self::Index(position.into()))
    }

    pub(crate) fn name(&self) -> Option<&str> {
        match self {
            Self::Variable(name)
            | Self::Attribute(name)
            | Self::Key(name)
            | Self::Entry(name)
            | Self::Getter(name, _) => Some(name),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Scalar {
    Null,
    Bool(bool),
    /// The number as its language writes it.
    Number(String),
    String(String),
}

impl Scalar {
    /// None for an array or an object.
    pub(crate) fn of_json(json: &str) -> Option<Self> {
        Some(match serde_json::from_str(json).ok()? {
            serde_json::Value::Null => Self::Null,
            serde_json::Value::Bool(flag) => Self::Bool(flag),
            serde_json::Value::Number(_) => Self::Number(json.to_owned()),
            serde_json::Value::String(text) => Self::String(text),
            _ => return None,
        })
    }

    /// The empty string, zero or false, whichever has this scalar's type.
    pub(crate) fn blank(&self) -> Self {
        match self {
            Self::Null => Self::Null,
            Self::Bool(_) => Self::Bool(false),
            Self::Number(_) => Self::Number("0".to_owned()),
            Self::String(_) => Self::String(String::new()),
        }
    }

    /// Whether the two differ at most in how a number is spelt.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Number(one), Self::Number(other)) => {
                // A literal may end in a letter for its type.
                let value = |text: &str| text.trim_end_matches(char::is_alphabetic).parse::<f64>();
                value(one).is_ok_and(|number| value(other) == Ok(number))
            }
            _ => self == other,
        }
    }
}

/// What an assertion says of its expression.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Expected {
    Value(Scalar),
    /// It equals this other expression.
    SameAs(Vec<Step>),
    /// It is there. The scalar is the blank one of its type.
    Present(Scalar),
    /// It is a list of just these.
    Elements(Vec<Scalar>),
    /// It is an object with just these keys.
    Keys(Vec<String>),
    /// It is an object without this key.
    Lacks(String),
}

/// A statement about an expression, at one point of a test file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Assertion {
    pub at: PointNo,
    /// The expression's position in its snapshot, which puts the assertions of a point in order.
    pub node: usize,
    pub steps: Vec<Step>,
    pub expected: Expected,
}

impl Assertion {
    pub(crate) fn variable(&self) -> &str {
        self.steps[0].name().unwrap_or_default()
    }

    /// The last name in the expression, such as `forks` in `len(repo.forks)`.
    pub(crate) fn last_name(&self) -> &str {
        last_name(&self.steps)
    }
}

pub(crate) fn last_name(steps: &[Step]) -> &str {
    steps.iter().rev().find_map(Step::name).unwrap_or_default()
}

/// The position of a test file, and of a point among that file's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct PointNo {
    pub file: usize,
    pub point: usize,
}
