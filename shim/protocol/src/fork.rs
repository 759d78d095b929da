//! How the driver and a fork server talk: through files in the server's slot, a line a message.

use std::fmt;

/// One byte a watched file: 0, or a [`TriggerOn`]. Whoever deletes this file is the server.
pub const TRIGGERS: &str = "triggers";
/// A FIFO to the server. An order is a slot's folder, a zero byte, its name, and a zero byte.
pub const ORDERS: &str = "orders";
/// A FIFO from the server.
pub const REPLIES: &str = "replies";
/// A FIFO for the tests' output: the one pipe that forks may share.
pub const OUTPUT: &str = "output";

/// Which calls on a trigger file park the process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TriggerOn {
    /// All, so that forks see the mutant's size too.
    Touch = 1,
    /// All but `stat`, for runners that look at every file while collecting tests.
    Open = 2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reply<'a> {
    /// This process is the server.
    Parked(i32),
    /// Why the process can't be forked.
    Unfit(&'a str),
    /// This child is running, in a process group of its own.
    Forked(i32),
    /// The child's wait status. Nothing that it started is left.
    Ended(i32),
}

impl<'a> Reply<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let (tag, rest) = line.split_once(' ')?;
        match tag {
            "parked" => rest.parse().ok().map(Self::Parked),
            "unfit" => Some(Self::Unfit(rest)),
            "forked" => rest.parse().ok().map(Self::Forked),
            "ended" => rest.parse().ok().map(Self::Ended),
            _ => None,
        }
    }
}

impl fmt::Display for Reply<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Parked(pid) => write!(out, "parked {pid}"),
            Self::Unfit(why) => write!(out, "unfit {why}"),
            Self::Forked(pid) => write!(out, "forked {pid}"),
            Self::Ended(status) => write!(out, "ended {status}"),
        }
    }
}
