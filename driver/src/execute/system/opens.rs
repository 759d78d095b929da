//! Learns from inotify which fixtures are opened and changed in an overlay.
//!
//! It hears of an open some time after a runner's later note may have been logged. So it also
//! counts the writes to the log, which come in the same queue, and sorts its lines in at the end.

use std::collections::HashMap;
use std::fs;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::{Path, PathBuf};

use httpmut_protocol::LOG;
use httpmut_protocol::event::Line;
use httpmut_protocol::table::Kind;
use httpmut_protocol::view::View;
use nix::sys::inotify::{AddWatchFlags as Mask, Inotify, InotifyEvent, WatchDescriptor};

use super::namespaces::path;

const CHANGES: Mask = Mask::IN_MODIFY.union(Mask::IN_DELETE).union(Mask::IN_MOVE);

pub(super) struct Opens<'a> {
    inotify: &'a Inotify,
    /// By folder, since a watch for each file would make every probe slow to start.
    files: HashMap<(WatchDescriptor, PathBuf), Fixture>,
    log: PathBuf,
    log_watch: WatchDescriptor,
    logged: usize,
    /// Each with the number of the log's lines that came before it.
    lines: Vec<(usize, Option<Line<'static>>)>,
}

struct Fixture {
    file: u32,
    served: bool,
    /// The line of an open that may yet turn out to be only for writing.
    unread: Option<usize>,
}

impl<'a> Opens<'a> {
    pub(super) fn watch(inotify: &'a Inotify, view: &View) -> io::Result<Self> {
        // Discard the events that are left from the last command.
        while inotify.read_events().is_ok() {}
        let (mut files, mut folders) = (HashMap::new(), HashMap::<&Path, _>::new());
        for row in view.table().rows().filter(|row| row.kind == Kind::File) {
            let whole = path(row.path.to_bytes());
            let Some((folder, name)) = whole.parent().zip(whole.file_name()) else { continue };
            if !folders.contains_key(folder) {
                let mask = CHANGES | Mask::IN_OPEN | Mask::IN_ACCESS | Mask::IN_CLOSE_NOWRITE;
                folders.insert(folder, inotify.add_watch(folder, mask)?);
            }
            let fixture =
                Fixture { file: row.file, served: view.served(row).is_some(), unread: None };
            files.insert((folders[folder], name.into()), fixture);
        }
        let log = path(view.path(LOG).bytes()).to_owned();
        // Closes are heard only so that the kernel doesn't merge one write with the next.
        let log_watch = inotify.add_watch(&log, Mask::IN_MODIFY | Mask::IN_CLOSE_WRITE)?;
        let logged = memchr::memchr_iter(b'\n', &fs::read(&log)?).count();
        Ok(Self { inotify, files, log, log_watch, logged, lines: Vec::new() })
    }

    /// Whether there was anything to read.
    pub(super) fn read(&mut self) -> bool {
        self.inotify
            .read_events()
            .map(|all| all.into_iter().for_each(|event| self.hear(event)))
            .is_ok()
    }

    pub(super) fn finish(mut self) {
        while self.read() {}
        if self.merge().is_err() {
            // The driver takes a missing log for a lost line, and gives no verdict.
            let _ = fs::remove_file(&self.log);
        }
    }

    fn hear(&mut self, event: InotifyEvent) {
        if event.mask.contains(Mask::IN_Q_OVERFLOW) {
            self.lines.push((self.logged, Some(Line::Fault("inotify lost events"))));
        }
        if event.wd == self.log_watch && event.mask.contains(Mask::IN_MODIFY) {
            self.logged += 1;
        }
        let key = event.name.map(|name| (event.wd, name.into()));
        let Some(fixture) = key.and_then(|key| self.files.get_mut(&key)) else { return };
        let (file, unread) = (fixture.file, fixture.unread.take());
        if event.mask.contains(Mask::IN_OPEN) {
            fixture.unread = Some(self.lines.len());
            self.lines.push((self.logged, Some(Line::Opened { file, served: fixture.served })));
        } else if event.mask.intersects(CHANGES) {
            fixture.served = false;
            if let Some(line) = unread {
                self.lines[line].1 = None;
            }
            self.lines.push((self.logged, Some(Line::Wrote { file })));
        }
    }

    fn merge(&self) -> io::Result<()> {
        let before = fs::read(&self.log)?;
        let mut theirs = before.split_inclusive(|&byte| byte == b'\n').enumerate().peekable();
        let mut merged = Vec::new();
        for &(after, line) in &self.lines {
            while let Some((_, earlier)) = theirs.next_if(|&(index, _)| index < after) {
                merged.extend(earlier);
            }
            merged.extend(line.map(|line| format!("{line}\n")).unwrap_or_default().bytes());
        }
        merged.extend(theirs.flat_map(|(_, later)| later));
        fs::write(&self.log, merged)
    }
}

impl AsFd for Opens<'_> {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.inotify.as_fd()
    }
}
