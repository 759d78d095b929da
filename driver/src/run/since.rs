//! Chooses the recordings that changed since a commit, or whose tests did.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::impact::{Bearing, Tracer, divide};
use crate::exit::Exit;
use crate::mutation::Subject;
use crate::schedule::SubjectNo;

/// Their positions among the recordings.
pub(crate) fn recordings(
    tracer: &Tracer,
    subjects: &[Subject],
    reference: &str,
) -> Result<Vec<usize>> {
    let changed = changed_files(reference).map_err(|cause| {
        Exit::Usage.because(format!(
            "--since {reference}: {cause}. Run in a git checkout that has that commit and its \
             history; a shallow clone may lack them."
        ))
    })?;
    let (mut chosen, others) = divide(subjects, &changed);
    if others.iter().any(|path| path.is_file()) {
        let impact = tracer.trace(subjects, &others)?;
        let mut tests = BTreeSet::new();
        for (path, bearing) in &impact.bearings {
            match bearing {
                Bearing::On(own) => tests.extend(own.iter().cloned()),
                // The code under test is not the tests, though it is as far as a program shows.
                _ if impact.readership.opens.len() > 1 && !is_of_tests(path) => {}
                Bearing::OnAll | Bearing::Built => {
                    tests.extend(impact.readership.opens.keys().cloned());
                }
            }
        }
        let all = (0..subjects.len()).map(SubjectNo::new);
        // Any test may run any code.
        let is_code =
            |it: &SubjectNo| subjects[it.index()].as_source().is_some() && !tests.is_empty();
        chosen.extend(all.filter(|it| is_code(it) || impact.reaches(&tests, *it)));
    }
    Ok(chosen.into_iter().map(SubjectNo::index).collect())
}

/// Such as `conftest.py`, or a helper under `tests/`.
fn is_of_tests(path: &Path) -> bool {
    let path = path.to_string_lossy().to_ascii_lowercase();
    path.contains("test") || path.contains("spec")
}

/// From the working folder: what differs from where this branch left `reference`, committed or not.
fn changed_files(reference: &str) -> Result<BTreeSet<PathBuf>, String> {
    let line = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).trim().to_owned();
    let named = format!("{reference}^{{commit}}");
    let commit = line(git(&["rev-parse", "--verify", "--end-of-options", &named])?);
    // Without a common ancestor, as in a shallow clone, every difference counts.
    let base = git(&["merge-base", &commit, "HEAD"]).map_or(commit, line);
    let depth = line(git(&["rev-parse", "--show-prefix"])?);
    let lists = [
        git(&["diff", "--name-only", "--no-renames", "--no-relative", "-z", &base, "--"])?,
        git(&["ls-files", "--others", "--exclude-standard", "--full-name", "-z", ":/"])?,
    ];
    let names = lists.iter().flat_map(|list| list.split(|byte| *byte == 0));
    let from_here = |name: &[u8]| {
        let (path, here) = (Path::new(OsStr::from_bytes(name)), Path::new(&depth));
        let common = path.components().zip(here.components()).take_while(|it| it.0 == it.1).count();
        let up = here.components().skip(common).map(|_| std::path::Component::ParentDir);
        up.chain(path.components().skip(common)).collect()
    };
    Ok(names.filter(|name| !name.is_empty()).map(from_here).collect())
}

fn git(arguments: &[&str]) -> Result<Vec<u8>, String> {
    let output = Command::new("git").args(arguments).output();
    let output = output.map_err(|error| format!("cannot run git: {error}"))?;
    match output.status.success() {
        true => Ok(output.stdout),
        false => Err(format!("git says {:?}", String::from_utf8_lossy(&output.stderr).trim())),
    }
}
