//! The manual's links, and its commands that need only the checkout.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::project::{DRIVER, Project, Ran, checkout, installed, toolchain};

/// The first block of code on a page.
fn first_block(page: &str) -> &str {
    page.split("```").nth(1).unwrap().split_once('\n').unwrap().1
}

fn in_checkout(commands: &str) -> String {
    let folder = Path::new(DRIVER).parent().unwrap().display();
    let path = format!("{folder}:{}", std::env::var("PATH").unwrap());
    let mut shell = Command::new("sh");
    Ran::of(shell.args(["-ec", commands]).env("PATH", path).current_dir(checkout()))
        .success()
        .stdout
}

#[test]
fn the_page_on_operators_shows_a_mutant_of_the_example() {
    let shown = in_checkout(first_block(include_str!("../../docs/operators.md")));
    assert!(shown.lines().any(|it| it.starts_with('+') && it.contains("forks_count")), "{shown}");
}

#[test]
fn the_page_on_sequences_has_the_plan_that_is_printed() {
    let block = first_block(include_str!("../../docs/sequences.md"));
    let (command, plan) = block.split_once('\n').unwrap();
    assert_eq!(in_checkout(command.trim_start_matches("$ ")), plan);
}

/// A heading's anchor, as GitHub makes it.
fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.chars().filter(|it| it.is_alphanumeric() || "-_".contains(*it)).collect()
}

#[test]
fn every_link_leads_to_a_page_and_a_heading() {
    let pages = fs::read_dir(checkout().join("docs")).unwrap().map(|it| it.unwrap().path());
    let pages = pages.filter(|it| it.extension().is_some_and(|it| it == "md"));
    for page in pages.chain(["README.md", "CHANGELOG.md"].map(|name| checkout().join(name))) {
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|it| !it.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = || {
                let text = fs::read_to_string(&target).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            assert!(target.exists() && (heading.is_empty() || has_heading()), "{page:?}: {link}");
        }
    }
}

/// Runs the commands of a page's first block in the Python example. Each other line must be printed.
fn assert_console_is_real(page: &str) {
    let pytest = installed("pytest/bin/pytest");
    if !toolchain([&pytest]) {
        return;
    }
    let project = Project::copy_of("examples/python");
    let folders = [Path::new(DRIVER), &pytest].map(|it| it.parent().unwrap().display().to_string());
    let path = format!("{}:{}", folders.join(":"), std::env::var("PATH").unwrap());
    let mut printed = String::new();
    for line in first_block(page).lines() {
        if let Some(command) = line.strip_prefix("$ ") {
            let ran = Ran::of(project.command("sh").args(["-c", command]).env("PATH", &path));
            printed = ran.stdout + &ran.stderr;
        } else {
            assert!(printed.lines().any(|it| it == line), "no {line:?} in:\n{printed}");
        }
    }
}

#[test]
fn the_readme_shows_a_real_run() {
    assert_console_is_real(include_str!("../../README.md"));
}

#[test]
fn getting_started_shows_a_real_proposal_and_the_commands_of_the_examples() {
    let page = include_str!("../../docs/getting-started.md");
    assert_console_is_real(page);
    for example in ["node", "go", "java", "ruby", "c"] {
        let section = page.split_once(&format!("cd examples/{example}\n")).unwrap().1;
        let command = section.lines().find(|line| line.starts_with("httpmut-drive")).unwrap();
        let script =
            fs::read_to_string(checkout().join(format!("examples/{example}/run"))).unwrap();
        assert!(script.replace(" \"$@\"", "").contains(command), "{command}");
    }
}
