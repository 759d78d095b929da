//! Chooses where to cut a body into pieces. A network may cut it anywhere, and a client that takes each
//! piece for a whole goes wrong at these places.

/// A body is cut this many times at each kind of place. Each cut costs a pause on a socket.
const CUTS_OF_A_KIND: u8 = 3;

/// Finds one kind of place in some bytes.
type Finder = fn(&[u8]) -> Option<usize>;

const FINDERS: [Finder; 3] = [inside_longest_line, inside_character, inside_line_break];

/// The default cuts nothing.
#[derive(Default)]
pub(super) struct Cutter {
    cuts_left: [u8; FINDERS.len()],
}

impl Cutter {
    pub(super) fn switched_on() -> Self {
        Self { cuts_left: [CUTS_OF_A_KIND; FINDERS.len()] }
    }

    /// The offsets, in order, at which to cut the next `bytes` of the body.
    pub(super) fn cuts(&mut self, bytes: &[u8]) -> Vec<usize> {
        let mut cuts = Vec::new();
        for (find, left) in FINDERS.iter().zip(&mut self.cuts_left).filter(|(_, left)| **left > 0) {
            if let Some(offset) = find(bytes).filter(|offset| *offset > 0) {
                cuts.push(offset);
                *left -= 1;
            }
        }
        cuts.sort_unstable();
        cuts.dedup();
        cuts
    }
}

/// Just before the last byte of the line, which closes its value.
fn inside_longest_line(bytes: &[u8]) -> Option<usize> {
    let line = bytes.split(|byte| b"\r\n".contains(byte)).max_by_key(|line| line.len())?;
    (memchr::memmem::find(bytes, line)? + line.len()).checked_sub(1)
}

/// Before the first byte that continues a character of UTF-8.
fn inside_character(bytes: &[u8]) -> Option<usize> {
    bytes.iter().position(|byte| byte & 0xC0 == 0x80)
}

/// Between a carriage return and its line feed, or between the two line feeds that end an event.
fn inside_line_break(bytes: &[u8]) -> Option<usize> {
    bytes.windows(2).position(|pair| matches!(pair, b"\r\n" | b"\n\n")).map(|first| first + 1)
}

/// `bytes` in the pieces that `cuts` part them into.
pub(super) fn pieces<'a>(bytes: &'a [u8], cuts: &'a [usize]) -> impl Iterator<Item = &'a [u8]> {
    let (starts, ends) = ([0].into_iter().chain(cuts.iter().copied()), cuts.iter().copied());
    starts.zip(ends.chain([bytes.len()])).map(|(start, end)| &bytes[start..end])
}
