//! Short paths and lines, built on the stack.

use std::ffi::{CStr, c_char};
use std::fmt;

/// The most bytes that a [`Text`] holds.
pub const CAPACITY: usize = 767;

/// A C string that drops whatever doesn't fit.
#[derive(Clone)]
pub struct Text {
    bytes: [u8; CAPACITY + 1],
    length: usize,
}

impl Text {
    pub fn new(start: &[u8]) -> Self {
        let mut text = Self { bytes: [0; CAPACITY + 1], length: 0 };
        text.push(start);
        text
    }

    pub fn push(&mut self, more: &[u8]) {
        for (place, byte) in self.bytes.iter_mut().take(CAPACITY).skip(self.length).zip(more) {
            *place = *byte;
            self.length += 1;
        }
    }

    #[must_use]
    pub fn and(mut self, more: impl fmt::Display) -> Self {
        let _ = fmt::Write::write_fmt(&mut self, format_args!("{more}"));
        self
    }

    pub fn bytes(&self) -> &[u8] {
        self.bytes.get(..self.length).unwrap_or_default()
    }

    pub fn c_str(&self) -> &CStr {
        CStr::from_bytes_until_nul(&self.bytes).unwrap_or_default()
    }

    pub fn as_ptr(&self) -> *const c_char {
        self.bytes.as_ptr().cast()
    }
}

impl fmt::Write for Text {
    fn write_str(&mut self, more: &str) -> fmt::Result {
        self.push(more.as_bytes());
        Ok(())
    }
}
