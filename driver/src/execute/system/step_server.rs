//! The driver's end of a test process that has started up, and takes steps one at a time.
//!
//! `docs/agent.md` describes what the runner's plugin does at the other end.

use std::fs::File;
use std::io::{BufReader, Write};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::cancel::Cancel;
use super::environment::Environment;
use super::execution::{Ending, Event, Execution};
use super::execution_dir::ExecutionDir;
use super::fifo::{fifo, read_line};
use super::keeper_handle::KeeperHandle;
use super::memory;
use super::output::Output;
use super::parked_files::{Extent, ParkedFiles};
use crate::language::Invocation;

/// The variable that names the pipe from which the plugin reads steps, and that for its replies.
const STEPS: &str = "HTTPMUT_STEPS";
const REPLIES: &str = "HTTPMUT_REPLIES";

/// Dropping this ends the process.
pub(crate) struct StepServer {
    /// Fields drop in order, so the processes end before their files are removed.
    keeper: KeeperHandle,
    steps: File,
    replies: BufReader<File>,
    output: Output,
    process: i32,
    /// The process is replaced once it holds this many bytes, before the memory limit can end it.
    most_bytes: u64,
    events: Vec<Event>,
    /// Why the process can take no more steps.
    spent: Option<String>,
    files: ParkedFiles,
    execution_dir: ExecutionDir,
}

impl Environment {
    /// Starts the tests unmutated, and waits until their plugin is ready for steps. The inner error
    /// says why it never was.
    pub(crate) fn step_server(
        &self,
        invocation: &Invocation,
        timeout: Duration,
        cancel: &Cancel,
    ) -> Result<Result<StepServer, String>> {
        let mut execution_dir = self.execution_dir("shared")?;
        if let Some(why) = execution_dir.setting.obstacle_to_steps() {
            return Ok(Err(why.into()));
        }
        execution_dir.start_tap()?;
        let pipes = [STEPS, REPLIES].map(|name| (name.into(), execution_dir.dir().join(name)));
        let steps = fifo(&pipes[0].1, true)?;
        // The driver holds a writing end too, so the pipe is not readable until there is a reply.
        let mut replies = BufReader::new(fifo(&pipes[1].1, true)?);
        let mut output = Output::piped()?;

        let mut request = execution_dir.request(invocation);
        request.invocation.env.extend(pipes.map(|(name, path)| (name, path.into())));
        self.limit_probe(&mut request);
        let limit = request.resident_limit.or(request.memory_limit).unwrap_or(u64::MAX);
        let overlay = execution_dir.overlay_for(&mut request)?;
        let (log, keeper) = (execution_dir.open_log()?, self.keeper()?);
        keeper.start_captured(request, &output)?;

        let sources = [replies.get_ref().as_fd(), keeper.as_fd()];
        let ready = match output.wait(&sources, Instant::now().checked_add(timeout), cancel)? {
            Ok(0) => {
                let reply = read_line(&mut replies)?;
                reply.parse().map_err(|_| reply)
            }
            Ok(_) => Err("the tests ended before they were ready for a probe".into()),
            Err(Ending::Cancelled) => Err("the run was cancelled".into()),
            Err(_) => Err("the tests took too long to get ready for a probe".into()),
        };
        let printed = output.take();
        let process = match ready {
            Ok(process) => process,
            Err(why) => {
                tracing::debug!(output_bytes = printed.len(), "no process takes steps: {why}");
                return Ok(Err(why));
            }
        };
        let files = match ParkedFiles::new(
            overlay,
            process,
            &execution_dir,
            Extent::AllButTemporaryFiles,
        ) {
            Ok(files) => files,
            Err(why) => {
                return Ok(Err(format!("the test process's files can't be saved: {why:#}")));
            }
        };
        let events = log.events()?;
        if let Some(why) = self.obstacle_to_waiting(&events) {
            return Ok(Err(why.into()));
        }
        keeper.reread_layers()?;
        Ok(Ok(StepServer {
            keeper,
            steps,
            replies,
            output,
            process,
            most_bytes: limit / 3 * 2,
            events,
            spent: None,
            files,
            execution_dir,
        }))
    }
}

impl StepServer {
    /// What happened before the process was ready.
    pub(crate) fn events(&self) -> &[Event] {
        &self.events
    }

    pub(crate) fn has_tapped_server(&self) -> bool {
        self.execution_dir.has_tapped_server()
    }

    pub(crate) fn why_spent(&self) -> Option<&str> {
        self.spent.as_deref()
    }

    /// Has the plugin run `step`, which is one line, with the changes that are in `served`. It gives
    /// no execution if the process ended meanwhile.
    pub(crate) fn run(
        &mut self,
        step: &[u8],
        served: &ExecutionDir,
        timeout: Option<Duration>,
        cancel: &Cancel,
    ) -> Result<Option<Execution>> {
        self.execution_dir.take_changes_from(served)?;
        let (log, started) = (self.execution_dir.open_log()?, Instant::now());
        // A pipe holds little, and a write to one whose reader has died would wait for ever. So the
        // step goes into a file, and the pipe only announces it.
        std::fs::write(self.execution_dir.dir().join("tests.json"), step)?;
        self.steps.write_all(b"\n")?;
        let deadline = timeout.and_then(|timeout| started.checked_add(timeout));
        let sources = [self.replies.get_ref().as_fd(), self.keeper.as_fd()];
        let ending = match self.output.wait(&sources, deadline, cancel)? {
            Ok(0) => Ending::Code(read_line(&mut self.replies)?.parse()?),
            Ok(_) => {
                self.spent = Some("it has ended".into());
                return Ok(None);
            }
            Err(given_up) => {
                self.spent = Some("a step was given up".into());
                given_up
            }
        };
        let (output, events, wall) = (self.output.take(), log.events()?, started.elapsed());
        let mut execution = Execution { ending, output, events, wall, ..Execution::default() };
        if let Err(why) = self.files.put_back(&mut execution, &self.execution_dir, &self.keeper) {
            self.spent = Some(format!("its files can't be put back: {why:#}"));
        } else if memory::own_bytes(self.process).is_some_and(|bytes| bytes > self.most_bytes) {
            self.spent = Some("it has grown too large".into());
        }
        Ok(Some(execution))
    }
}
