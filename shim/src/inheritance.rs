//! What forks of this process would share, and putting it back between one fork and the next.

use std::ffi::c_int;

use httpmut_protocol::kernel::{self, At};
use httpmut_protocol::processes::{numbers_in, read};
use httpmut_protocol::text::Text;

/// The most that is copied back into a temporary file before each fork.
const LARGEST_TEMPORARY: i64 = 1 << 20;

/// Forks run one at a time, so each can have the same descriptors, rewound. Reopening them would
/// part those that share an offset, such as a runner's captured output.
pub struct Inheritance(Vec<OpenFile>);

struct OpenFile {
    fd: c_int,
    offset: i64,
    /// What a nameless temporary file held.
    contents: Option<Vec<u8>>,
}

impl Inheritance {
    /// Fails with the reason why forks wouldn't act like fresh processes.
    pub fn survey(output: &Text) -> Result<Self, &'static str> {
        match numbers_in(c"/proc/self/task").len() {
            0 => return Err("can't read /proc"),
            1 => {}
            _ => return Err("has several threads"),
        }
        // SAFETY: all zeros is a valid `siginfo_t`, and `WNOWAIT` leaves children as they are.
        let has_children = unsafe {
            let flags = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT | libc::__WALL;
            libc::waitid(libc::P_ALL, 0, &mut std::mem::zeroed(), flags) == 0
        };
        if has_children {
            return Err("has a child process");
        }
        let maps = read(c"/proc/self/maps").ok_or("can't read /proc")?;
        let mut permissions = maps.lines().filter_map(|line| line.split(' ').nth(1));
        if permissions.any(|letters| letters.contains('w') && letters.contains('s')) {
            return Err("has shared memory");
        }
        let output = At::cwd(output.as_ptr()).stat(true).map(|it| (it.st_dev, it.st_ino));
        let mut files = Vec::new();
        for fd in numbers_in(c"/proc/self/fd") {
            // The listing's own descriptor is closed by now.
            let Ok(status) = kernel::stat_of(fd) else { continue };
            match status.st_mode & libc::S_IFMT {
                libc::S_IFREG | libc::S_IFDIR => files.push(OpenFile::survey(fd, &status)?),
                libc::S_IFCHR => {}
                libc::S_IFIFO if output == Ok((status.st_dev, status.st_ino)) => {}
                libc::S_IFIFO => return Err("has a pipe open"),
                libc::S_IFSOCK => return Err("has a socket open"),
                _ => return Err("has an event queue open"),
            }
        }
        Ok(Self(files))
    }

    pub fn restore(&self) -> bool {
        self.0.iter().all(OpenFile::restore)
    }
}

impl OpenFile {
    fn survey(fd: c_int, status: &libc::stat) -> Result<Self, &'static str> {
        // SAFETY: no pointers.
        let (flags, offset) =
            unsafe { (libc::fcntl(fd, libc::F_GETFL), libc::lseek(fd, 0, libc::SEEK_CUR)) };
        if flags & libc::O_ACCMODE == libc::O_RDONLY {
            return Ok(Self { fd, offset, contents: None });
        }
        let info = read(Text::new(b"/proc/self/fdinfo/").and(fd).c_str()).unwrap_or_default();
        if info.contains("lock:") {
            return Err("holds a lock on a file");
        }
        // Such a file is a log: nothing that one fork writes there is read by the next.
        if flags & libc::O_ACCMODE == libc::O_WRONLY {
            return Ok(Self { fd, offset, contents: None });
        }
        if status.st_nlink > 0 || status.st_size > LARGEST_TEMPORARY {
            return Err("has a file open for update");
        }
        let mut contents = vec![0_u8; status.st_size as usize];
        // SAFETY: the length is the buffer's own.
        let length = unsafe { libc::pread(fd, contents.as_mut_ptr().cast(), contents.len(), 0) };
        match length == contents.len() as isize {
            true => Ok(Self { fd, offset, contents: Some(contents) }),
            false => Err("has a temporary file that can't be read"),
        }
    }

    fn restore(&self) -> bool {
        // SAFETY: the length is the buffer's own, and the descriptor is still open.
        unsafe {
            let refilled = self.contents.as_ref().is_none_or(|bytes| {
                libc::ftruncate(self.fd, 0) == 0
                    && libc::pwrite(self.fd, bytes.as_ptr().cast(), bytes.len(), 0)
                        == bytes.len() as isize
            });
            refilled && (self.offset < 0 || libc::lseek(self.fd, self.offset, libc::SEEK_SET) >= 0)
        }
    }
}
