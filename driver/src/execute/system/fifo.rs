//! Named pipes, through which the driver talks to a test process that waits.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::sys::stat::Mode;
use nix::unistd::mkfifo;

/// Makes a FIFO and opens it without waiting for the other end.
pub(super) fn fifo(path: &Path, write: bool) -> io::Result<File> {
    mkfifo(path, Mode::S_IRUSR | Mode::S_IWUSR)?;
    let file = File::options().read(true).write(write).custom_flags(libc::O_NONBLOCK).open(path)?;
    fcntl(&file, FcntlArg::F_SETFL(OFlag::empty()))?;
    Ok(file)
}

/// The next line without its end. It is empty once the writer has gone.
pub(super) fn read_line(pipe: &mut BufReader<File>) -> io::Result<String> {
    let mut line = String::new();
    pipe.read_line(&mut line)?;
    line.pop();
    Ok(line)
}
