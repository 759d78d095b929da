//! The driver's end of a fork server.

use std::fs::{self, File};
use std::io::{BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};
use httpmut_protocol::fork::{ORDERS, OUTPUT, REPLIES, Reply, TRIGGERS, TriggerOn};
use httpmut_protocol::variable;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::cancel::Cancel;
use super::environment::Environment;
use super::execution::{Ending, Event, Execution, FileIndex};
use super::execution_dir::{self, ExecutionDir};
use super::fifo::{fifo, read_line};
use super::keeper_handle::KeeperHandle;
use super::output::Output;
use super::parked_files::{Extent, ParkedFiles};
use crate::language::Invocation;

const LOST: &str = "the parked test process has gone";

/// Tests that have started up and wait to be forked. Dropping this ends them.
pub(crate) struct Zygote {
    /// Fields drop in order, so the processes end before their files are removed.
    keeper: KeeperHandle,
    orders: File,
    replies: BufReader<File>,
    output: Output,
    /// The link that the parked process takes for its execution folder.
    now: PathBuf,
    is_root: bool,
    events: Vec<Event>,
    /// The parked process's files, or why they can't be put back for the next fork.
    files: Result<ParkedFiles, String>,
    _execution_dir: ExecutionDir,
}

impl Environment {
    /// Starts the tests unmutated, and parks them at their first touch of one of `triggers` or of
    /// the fork point. The inner error says why forking doesn't apply.
    pub(crate) fn zygote(
        &self,
        invocation: &Invocation,
        triggers: &[FileIndex],
        on: TriggerOn,
        timeout: Option<Duration>,
        cancel: &Cancel,
    ) -> Result<Result<Zygote, String>> {
        let execution_dir = self.execution_dir("baseline")?;
        if !execution_dir.setting.allows_forks() {
            return Ok(Err("forking needs the shim, and no sandbox".into()));
        }
        let path = |name| execution_dir.dir().join(name);
        let mut marks = vec![0; triggers.iter().max().map_or(0, |last| last + 1)];
        triggers.iter().for_each(|&file| marks[file] = on as u8);
        fs::write(path(TRIGGERS), marks)?;
        let now = path("now");
        symlink(".", &now)?;
        let orders = fifo(&path(ORDERS), true)?;
        let mut replies = BufReader::new(fifo(&path(REPLIES), false)?);
        let reader = fifo(&path(OUTPUT), false)?;
        let writer = File::options().write(true).open(path(OUTPUT))?;
        let mut output = Output::new(reader.into(), writer.into())?;

        let mut request = execution_dir.request(invocation);
        request.invocation.env.extend(execution_dir::location(&now));
        request.invocation.env.push((variable::FORK_POINT.into(), path("fork-point").into()));
        self.limit_probe(&mut request);
        let overlay = execution_dir.overlay_for(&mut request)?;
        let (log, keeper) = (execution_dir.open_log()?, self.keeper()?);
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let root = keeper.start_captured(request, &output)?;

        let sources = [replies.get_ref().as_fd(), keeper.as_fd()];
        let parked = match output.wait(&sources, deadline, cancel)? {
            Ok(0) => match Reply::parse(&read_line(&mut replies)?) {
                Some(Reply::Parked(_)) if execution_dir.has_tapped_server() => {
                    Err("the forks would share a server that the tests have started".into())
                }
                Some(Reply::Parked(process)) => Ok(process),
                Some(Reply::Unfit(why)) => {
                    Err(format!("where it would be forked, the test process {why}"))
                }
                _ => bail!(LOST),
            },
            Ok(_) => Err("the tests ended before they reached a place to fork".into()),
            Err(Ending::Cancelled) => Err("the run was cancelled".into()),
            Err(_) => Err("the tests took too long to reach a place to fork".into()),
        };
        let process = match parked {
            Ok(process) => process,
            Err(why) => return Ok(Err(why)),
        };
        let files = match ParkedFiles::new(overlay, process, &execution_dir, Extent::Everything) {
            Ok(files) => files,
            Err(why) => {
                return Ok(Err(format!("the test process's files can't be saved: {why:#}")));
            }
        };
        output.take();
        let (is_root, events) = (process == root, log.events()?);
        if let Some(why) = self.obstacle_to_waiting(&events) {
            return Ok(Err(why.into()));
        }
        Ok(Ok(Zygote {
            keeper,
            orders,
            replies,
            output,
            now,
            is_root,
            events,
            files: Ok(files),
            _execution_dir: execution_dir,
        }))
    }
}

impl Zygote {
    /// Whether the parked process is the launched one, so that a fork's exit is the command's.
    pub(crate) fn is_root(&self) -> bool {
        self.is_root
    }

    /// What happened before the process was parked.
    pub(crate) fn events(&self) -> &[Event] {
        &self.events
    }

    /// Lets a copy of the parked process run on in `execution_dir`. After an error, the zygote is no use.
    pub(crate) fn fork(
        &mut self,
        execution_dir: &ExecutionDir,
        timeout: Option<Duration>,
        cancel: &Cancel,
    ) -> Result<Execution> {
        let files = self.files.as_mut().map_err(|why| anyhow!(why.clone()))?;
        let log = execution_dir.open_log()?;
        let next = self.now.with_file_name("next");
        symlink(execution_dir.dir(), &next)?;
        fs::rename(next, &self.now)?;
        let started = Instant::now();
        let dir = execution_dir.dir().as_os_str().as_encoded_bytes();
        self.orders.write_all(&[dir, b"\0", execution_dir.name().as_bytes(), b"\0"].concat())?;
        let Some(Reply::Forked(child)) = Reply::parse(&read_line(&mut self.replies)?) else {
            bail!(LOST)
        };
        let mut given_up = None;
        if self.replies.buffer().is_empty() {
            let deadline = timeout.and_then(|timeout| started.checked_add(timeout));
            given_up = self.output.wait(&[self.replies.get_ref().as_fd()], deadline, cancel)?.err();
        }
        if given_up.is_some() {
            // The fork server kills whatever the fork has started.
            let _ = kill(Pid::from_raw(child), Signal::SIGKILL);
        }
        let Some(Reply::Ended(status)) = Reply::parse(&read_line(&mut self.replies)?) else {
            bail!(LOST)
        };
        let ending = given_up.unwrap_or(Ending::of_wait_status(status));
        let wall = started.elapsed();
        let (output, events) = (self.output.take(), log.events()?);
        let mut execution = Execution { ending, output, events, wall, ..Execution::default() };
        if let Err(why) = files.put_back(&mut execution, execution_dir, &self.keeper) {
            self.files = Err(format!("the tests' files can't be put back between forks: {why:#}"));
        }
        Ok(execution)
    }
}
