//! The lines of a slot's event log.

use std::fmt;

/// One line of the log. Files are named by their index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line<'a> {
    Entered,
    Opened {
        file: u32,
        served: bool,
    },
    Wrote {
        file: u32,
    },
    Refused(&'a str),
    Connected,
    /// A tap has passed an exchange of a captured recording to the client. If `changed` is set, that
    /// piece of the response was changed: 0 is the head, and the body's JSON values count from 1.
    Delivered {
        recording: u32,
        exchange: u32,
        changed: Option<u32>,
    },
    /// A process printed a line that may say which test is running.
    Printed {
        process: i32,
        text: &'a str,
    },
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
            "D" => {
                let mut numbers = rest.split(' ').map(|number| number.parse().ok());
                let (recording, exchange) = (numbers.next()??, numbers.next()??);
                Self::Delivered { recording, exchange, changed: numbers.next().flatten() }
            }
            "P" => {
                let (process, text) = rest.split_once(' ')?;
                Self::Printed { process: process.parse().ok()?, text }
            }
            "N" => Self::Note(rest),
            "F" => Self::Fault(rest),
            _ => return None,
        })
    }
}

impl fmt::Display for Line<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        // A host name comes from the test, and must not be able to start another line.
        let mut free = |tag: &dyn fmt::Display, text: &str| {
            write!(out, "{tag} ")?;
            let mut shown = text.chars().take(180).map(|c| if c.is_control() { '?' } else { c });
            shown.try_for_each(|c| write!(out, "{c}"))
        };
        match *self {
            Self::Refused(address) => free(&'R', address),
            Self::Printed { process, text } => free(&format_args!("P {process}"), text),
            Self::Note(text) => free(&'N', text),
            Self::Fault(text) => free(&'F', text),
            Self::Entered => write!(out, "E"),
            Self::Connected => write!(out, "C"),
            Self::Delivered { recording, exchange, changed } => {
                write!(out, "D {recording} {exchange}")?;
                changed.map_or(Ok(()), |piece| write!(out, " {piece}"))
            }
            Self::Opened { file, served: true } => write!(out, "S {file}"),
            Self::Opened { file, served: false } => write!(out, "O {file}"),
            Self::Wrote { file } => write!(out, "W {file}"),
        }
    }
}
