//! Chooses the back end and the kind of sandbox, from what the machine allows and a baseline shows.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::cancel::Cancel;
use super::execution::{Ending, Event, Execution, FileIndex, Invocation};
use super::job::{Job, Sighting, Traps};
use super::options::{Intercept, StageOptions};
use super::program::explain_unentered;
use super::setting::{Sandbox, Setting};
use super::slot::Slot;
use super::stage::Stage;
use crate::exit::Exit;

impl Stage {
    /// Runs the tests unmutated, and again after each change of setting that they turn out to need.
    /// `slot` makes each run's slot, and `notices` gains what was changed and why.
    pub(crate) fn settle(
        &self,
        invocation: &Invocation,
        slot: impl Fn() -> Result<Slot>,
        timeout: Option<Duration>,
        cancel: &Cancel,
        notices: &mut Vec<String>,
    ) -> Result<Execution> {
        let mut baseline = || -> Result<Execution> {
            if self.options().intercept == Intercept::Auto {
                match self.try_shim(invocation, &slot()?, timeout, cancel)? {
                    Ok(execution) => return Ok(execution),
                    Err(why) => notices.push(self.leave_shim(&why)?),
                }
            }
            self.launch(invocation, &slot()?, timeout, cancel)
        };
        let mut execution = baseline()?;
        let failed = !matches!(execution.ending, Ending::Code(0) | Ending::Cancelled);
        if failed && self.setting().has_private_loopback() {
            self.reconfigure(StageOptions { share_loopback: true, ..self.options() })?;
            execution = baseline()?;
            if execution.ending == Ending::Code(0) {
                let why =
                    "The tests seem to need a local service, so sandboxes share the loopback.";
                notices.push(why.into());
            }
        }
        Ok(execution)
    }

    /// Keeps jobs that collide apart from now on. False if they were apart already.
    pub(crate) fn start_sandboxes(&self) -> Result<bool> {
        let options = self.options();
        if options.sandbox {
            return Ok(false);
        }
        self.reconfigure(StageOptions { sandbox: true, forks_share_sandbox: true, ..options })?;
        Ok(true)
    }

    pub(crate) fn stop_sandboxes(&self) -> Result<()> {
        self.reconfigure(StageOptions { sandbox: false, ..self.options() })
    }

    /// The back end and the sandbox, in a few words.
    pub(crate) fn describe(&self) -> String {
        let setting = self.setting();
        let back_end = match setting.options.intercept {
            Intercept::Auto | Intercept::Shim => "the shim",
            Intercept::Seccomp => "seccomp",
            Intercept::Overlay => "an overlay",
        };
        let sandbox = match setting.sandbox {
            Sandbox::None => "",
            Sandbox::Overlay if setting.has_private_loopback() => {
                ", in sandboxes with a private loopback"
            }
            Sandbox::Overlay => ", in sandboxes that share the machine's loopback",
            Sandbox::Copy => ", in a copy of the working folder for each job",
        };
        format!("{back_end}{sandbox}")
    }

    /// Fails, with the cause, if this machine doesn't allow the back end.
    pub(super) fn reconfigure(&self, options: StageOptions) -> Result<()> {
        self.try_reconfigure(options)?.map_or(Ok(()), |why| {
            Err(Exit::Usage.because(format_args!(
                "the chosen back end doesn't work here: {why}. Try --intercept auto"
            )))
        })
    }

    /// Adopts the options, or returns what stands in the way.
    fn try_reconfigure(&self, options: StageOptions) -> Result<Option<String>> {
        let mut setting = Setting { options, sandbox: Sandbox::None, ..(*self.setting()).clone() };
        let intercept = setting.options.intercept;
        if matches!(intercept, Intercept::Seccomp | Intercept::Overlay) {
            match self.seccomp_obstacle()? {
                Some(why) if intercept == Intercept::Seccomp => return Ok(Some(why)),
                obstacle => setting.can_trap = obstacle.is_none(),
            }
        }
        if setting.options.sandbox {
            setting.sandbox = Sandbox::Overlay;
        }
        if setting.options.sandbox || intercept == Intercept::Overlay {
            setting.overlaid = setting.folders_to_overlay();
            match self.overlay_obstacle(&setting)? {
                Some(why) if intercept == Intercept::Overlay => return Ok(Some(why)),
                Some(_) => setting.sandbox = Sandbox::Copy,
                None => {}
            }
        }
        self.adopt(setting);
        Ok(None)
    }

    pub(super) fn seccomp_obstacle(&self) -> Result<Option<String>> {
        let slot = self.slot("check")?;
        let job =
            Job { traps: Some(Traps::All), namespaces: None, ..slot.job(&Invocation::default()) };
        Ok(self.obstacle(job)?.map(|why| format!("seccomp notification is refused ({why})")))
    }

    fn overlay_obstacle(&self, setting: &Setting) -> Result<Option<String>> {
        let mounts = std::fs::read_to_string("/proc/self/mountinfo").unwrap_or_default();
        let points = mounts.lines().filter_map(|line| line.split(' ').nth(4));
        let mut hidden =
            points.map(|point| point.replace("\\040", " ").into()).chain([self.dir().to_owned()]);
        let is_inside =
            |path: &Path| setting.overlaid.iter().any(|it| path.starts_with(it) && path != it);
        if let Some(path) = hidden.find(|path| is_inside(path)) {
            return Ok(Some(format!("an overlay would hide {}", path.display())));
        }
        self.obstacle(setting.job(&Invocation::default(), &self.slot("check")?))
    }

    fn obstacle(&self, job: Job) -> Result<Option<String>> {
        let keeper = self.keeper()?;
        let obstacle = keeper.obstacle(job)?;
        self.keepers.put(keeper);
        Ok(obstacle)
    }

    /// The baseline under the shim, or why the shim won't do. Seccomp stands behind it, so that a
    /// program that gets past is seen, and can do no harm meanwhile.
    fn try_shim(
        &self,
        invocation: &Invocation,
        slot: &Slot,
        timeout: Option<Duration>,
        cancel: &Cancel,
    ) -> Result<Result<Execution, String>> {
        if let Some(why) = explain_unentered(Path::new(&invocation.program)) {
            return Ok(Err(why));
        }
        let traps = self.seccomp_obstacle()?.is_none().then_some(Traps::Backstop);
        let (execution, sightings) =
            self.run(Job { traps, ..slot.job(invocation) }, slot, timeout, cancel)?;
        if execution.ending == Ending::Cancelled {
            return Ok(Ok(execution));
        }
        if self.library.is_blamed_in(&execution.output) {
            return Ok(Err("a program that the tests run can't load the shim".into()));
        }
        let Some(missed) = missed(&execution.events, &sightings) else {
            return Ok(Ok(execution));
        };
        Ok(Err(explain_unentered(Path::new(&missed.program)).unwrap_or_else(|| {
            let program = missed.program.display();
            format!("{program} gets past the shim, by a cleared environment or direct system calls")
        })))
    }

    /// Switches to a back end that the machine allows, and says so.
    fn leave_shim(&self, why: &str) -> Result<String> {
        let mut obstacles = Vec::new();
        for intercept in [Intercept::Seccomp, Intercept::Overlay] {
            match self.try_reconfigure(StageOptions { intercept, ..self.options() })? {
                None => return Ok(format!("Serving mutants through {}: {why}.", self.describe())),
                Some(obstacle) => obstacles.push(obstacle),
            }
        }
        Err(Exit::Baseline.because(format_args!(
            "{why}, and no other back end works here: {}. Run where seccomp or user namespaces \
             are allowed",
            obstacles.join("; ")
        )))
    }
}

/// The call that best shows that the shim missed something.
fn missed<'a>(events: &[Event], sightings: &'a [Sighting]) -> Option<&'a Sighting> {
    let mut unexplained = HashMap::<FileIndex, i64>::new();
    for file in sightings.iter().filter(|it| it.is_read).filter_map(|it| it.file) {
        *unexplained.entry(file).or_default() += 1;
    }
    for event in events {
        // The shim reads a file itself to divert a write to it.
        if let Event::Opened { file, .. } | Event::Wrote { file } = event {
            *unexplained.entry(*file).or_default() -= 1;
        }
    }
    let is_missed =
        |it: &&Sighting| it.file.is_none_or(|file| !it.is_read || unexplained[&file] > 0);
    let mut suspects: Vec<_> = sightings.iter().filter(is_missed).collect();
    suspects.sort_by_key(|it| &it.program);
    suspects.dedup_by_key(|it| &it.program);
    let explained = suspects.iter().find(|it| explain_unentered(Path::new(&it.program)).is_some());
    explained.or(suspects.first()).copied()
}
