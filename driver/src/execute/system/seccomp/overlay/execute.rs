//! Starts a program that the kernel wouldn't find, since it is in a layer.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use httpmut_protocol::kernel::{Errno, passing};
use nix::unistd::{AccessFlags, access};

use super::super::call::Call;
use super::super::listener::Answer;
use super::answer::EmulatedOverlay;
use super::resolve::Place;
use super::tree::{c_path, errno};

/// The kernel reads so much of a script's first line.
const LONGEST_FIRST_LINE: u64 = 256;
const POINTER: usize = size_of::<usize>();

impl EmulatedOverlay<'_> {
    pub(super) fn execute(&mut self, call: &Call, place: &Place) -> Result<Answer, Errno> {
        let mut program = self.stored(place)?;
        access(&program, AccessFlags::X_OK).map_err(errno)?;
        // Left to the kernel, a script would be told the path in its layer, and not its own.
        let words = interpreter_words(&program);
        if let Some(interpreter) = words.first() {
            let place = self.tree.resolve(call.caller, (libc::AT_FDCWD, interpreter), true)?;
            program = self.stored(&place)?;
        }
        let (given_arguments, environment) = (call.after_path(1), call.after_path(2));
        let mut remote = self.hold(call)?;
        let mut prepare = || {
            let path = remote.put(c_path(program.clone()).as_bytes_with_nul())?;
            if words.is_empty() {
                return Ok((path, given_arguments));
            }
            let mut pointers = Vec::new();
            for word in &words {
                pointers.push(remote.put(&[word, &[0][..]].concat())?);
            }
            pointers.push(call.after_path(0));
            pointers.extend(pointers_at(call, given_arguments).skip(1).chain([0]));
            Ok((
                path,
                remote.put(&Vec::from_iter(pointers.into_iter().flat_map(usize::to_ne_bytes)))?,
            ))
        };
        Ok(match prepare() {
            Ok((path, arguments)) => remote.finish_with_call(
                libc::SYS_execveat,
                [passing(libc::AT_FDCWD), path, arguments, environment, 0, 0],
            ),
            Err(errno) => remote.finish(Err(errno)),
        })
    }
}

/// The interpreter that a script's first line names, and the one argument that may follow it.
fn interpreter_words(program: &Path) -> Vec<Vec<u8>> {
    let mut start = Vec::new();
    let _ = File::open(program).map(|file| file.take(LONGEST_FIRST_LINE).read_to_end(&mut start));
    let line = start.strip_prefix(b"#!").and_then(|rest| rest.split(|&byte| byte == b'\n').next());
    let words = line.unwrap_or_default().trim_ascii().splitn(2, u8::is_ascii_whitespace);
    words.map(|word| word.trim_ascii().to_vec()).filter(|word| !word.is_empty()).collect()
}

/// The entries of an array in the caller's memory, up to the null pointer that ends it.
fn pointers_at(call: &Call, array: usize) -> impl Iterator<Item = usize> {
    let read = move |index: usize| call.caller.read(array + index * POINTER, POINTER);
    let pointers =
        (0..).map_while(move |index| Some(usize::from_ne_bytes(*read(index)?.first_chunk()?)));
    pointers.take_while(|&pointer| pointer != 0)
}
