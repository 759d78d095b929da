//! The `doctor` subcommand.

use anyhow::Result;
use indicatif::{HumanCount, HumanDuration};

use crate::execute::Steadiness;
use crate::execute::system::Cancel;
use crate::exit::Exit;
use crate::load::Loader;
use crate::model::{MutantIndex, TargetNo};
use crate::options::Options;
use crate::recording::Skipped;
use crate::report::printable;
use crate::run::dry_run::Diagnosis;
use crate::run::{RunInput, SetUp};

/// A recording's other readers are only counted.
const NAMED_READERS: usize = 5;

pub(super) fn run(options: &Options) -> Result<Exit> {
    let (flags, cancel) = (&options.flags, Cancel::on_interrupt()?);
    // No gate is applied, but one that a run would refuse is refused here too.
    flags.gates.gates()?;
    let loader = Loader::of_run(options);
    let mut set_up = SetUp::new(&loader, &flags.suite, options.jobs(), &cancel)?;
    let input = RunInput::choose(options, (&loader, loader.named()?), Vec::new(), &mut set_up)?;
    let diagnosis = Diagnosis::of(&mut set_up, &input, flags.schedule)?;
    let RunInput { index, skipped, remarks, .. } = input;
    let lines = [
        overview(&diagnosis),
        files(&diagnosis, &index, &skipped),
        [remarks, diagnosis.remarks].concat(),
    ];
    let section = |lines: &Vec<String>| Vec::from_iter(lines.iter().map(|line| printable(line)));
    let sections = lines.iter().filter(|lines| !lines.is_empty()).map(section);
    println!("{}", Vec::from_iter(sections.map(|lines| lines.join("\n"))).join("\n\n"));
    Ok(Exit::Finished)
}

fn overview(diagnosis: &Diagnosis) -> Vec<String> {
    let Diagnosis { back_end, runner, tests, wall, jobs, .. } = diagnosis;
    let steadiness = match diagnosis.steadiness {
        Steadiness::Steady => "every time",
        Steadiness::Colliding => "but not side by side",
        Steadiness::SharingService => "and take turns at a service",
        Steadiness::Flaky => "but not every time, so each kill will be repeated",
    };
    let forking = match &diagnosis.reuse {
        _ if !diagnosis.pooled => "no: the solo schedule starts the exact command".to_owned(),
        Some(Ok(())) if diagnosis.is_warm => "no need: a warm process runs the probes".to_owned(),
        Some(Ok(())) => "yes".to_owned(),
        Some(Err(why)) => format!("no: {why}"),
        None => "no: these tests are started afresh".to_owned(),
    };
    let schedule = if diagnosis.pooled { "pooled" } else { "one process each" };
    let expected = match diagnosis.expected.map(|time| HumanDuration(time).to_string()) {
        [least, most] if least == most => format!("about {most}"),
        [least, most] => format!("{least} to {most}, depending on what the tests catch"),
    };
    vec![
        format!("Back end   {back_end}"),
        format!("Runner     {runner}"),
        format!("Tests      {tests}, passing in {wall:.2?}, {steadiness}"),
        format!("Forking    {forking}"),
        format!(
            "Mutants    {}, {schedule}, {jobs} at a time",
            HumanCount(diagnosis.mutants as u64)
        ),
        format!("Expected   {expected}"),
    ]
}

fn files(diagnosis: &Diagnosis, index: &MutantIndex, skipped: &[Skipped]) -> Vec<String> {
    let path = |target: &TargetNo| index.target(*target).path().display();
    let mut lines = Vec::new();
    for (target, readers) in &diagnosis.read {
        lines.push(format!("Read       {}", path(target)));
        lines.extend(
            readers.iter().take(NAMED_READERS).map(|test| format!("             by {test}")),
        );
        match readers.len() {
            0 => {
                lines.push("             by unknown tests, so each probe runs them all".to_owned())
            }
            1..=NAMED_READERS => {}
            all => lines.push(format!("             and {} more", all - NAMED_READERS)),
        }
    }
    lines.extend(diagnosis.unread.iter().map(|it| format!("Not read   {}", path(it))));
    lines.extend(
        skipped.iter().map(|it| format!("Skipped    {}: {}", it.path.display(), it.reason)),
    );
    lines
}
