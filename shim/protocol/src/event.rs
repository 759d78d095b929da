//! The lines of a slot's event log.

use std::fmt;

/// One line of the log. Files are named by their index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line<'a> {
    Entered,
    Opened { file: u32, served: bool },
    Wrote { file: u32 },
    Refused(&'a str),
    Connected,
    Note(&'a str),
    Fault(&'a str),
}

impl<'a> Line<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let (tag, rest) = line.split_once(' ').unwrap_or((line, ""));
        Some(match tag {
            "E" => Self::Entered,
            "O" | "S" => Self::Opened { file: rest.parse().ok()?, served: tag == "S" },
            "W" => Self::Wrote { file: rest.parse().ok()? },
            "R" => Self::Refused(rest),
            "C" => Self::Connected,
            "N" => Self::Note(rest),
            "F" => Self::Fault(rest),
            _ => return None,
        })
    }
}

impl fmt::Display for Line<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        // A host name comes from the test, and must not be able to start another line.
        let mut free = |tag, text: &str| {
            write!(out, "{tag} ")?;
            let mut shown = text.chars().take(180).map(|c| if c.is_control() { '?' } else { c });
            shown.try_for_each(|c| write!(out, "{c}"))
        };
        match *self {
            Self::Refused(address) => free('R', address),
            Self::Note(text) => free('N', text),
            Self::Fault(text) => free('F', text),
            Self::Entered => write!(out, "E"),
            Self::Connected => write!(out, "C"),
            Self::Opened { file, served: true } => write!(out, "S {file}"),
            Self::Opened { file, served: false } => write!(out, "O {file}"),
            Self::Wrote { file } => write!(out, "W {file}"),
        }
    }
}
