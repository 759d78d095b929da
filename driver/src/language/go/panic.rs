//! Reads the panic that ended a test binary.

use std::path::Path;

use regex::regex;

use crate::language::interface::{Frame, Thrown, inside_working_folder};

pub(super) fn read(output: &str) -> Option<Thrown> {
    // The message, and the stack of the goroutine that panicked, which is printed first.
    let panic =
        regex!(r"(?m)^panic: (.*?)(?: \[recovered.*)?\n(?s:.*?)^goroutine .*\n((?:.+\n\t.+\n)+)");
    // A function without its package, and then its file and line.
    let frame = regex!(r"(?m)^(?:\S*/)?[^./\s]+\.(\S+)\([^()]*\)\n\t(.+):(\d+)");
    let (_, [message, stack]) = panic.captures(output)?.extract();
    let frames = frame.captures_iter(stack).map(|found| {
        let (_, [function, file, line]) = found.extract();
        let is_own =
            inside_working_folder(Path::new(file)).is_some_and(|own| !own.starts_with("vendor"));
        let file = if is_own { file.to_owned() } else { String::new() };
        Frame {
            file,
            line: line.parse().unwrap_or_default(),
            function: function.to_owned(),
            awaits: false,
        }
    });
    // The runner's own time limit ends a test with a panic too.
    (!message.starts_with("test timed out")).then(|| Thrown {
        displaces_expected: false,
        kind: "panic".to_owned(),
        message: Some(message.to_owned()),
        by: None,
        frames: frames.collect(),
    })
}
