//! Follows an execution's log, to tell a tap which test, fixture or group is making a request.

use httpmut_protocol::event::Line;
use httpmut_protocol::variable;
use rustc_hash::FxHashMap;

use super::protocol::{Note, NoteLine};
use crate::capture::{Owners, Running};
use crate::language::{Announcements, announcements};
use crate::process_info;
use crate::recording::Owner;

#[derive(Default)]
pub(in crate::execute) struct LoggedOwners {
    /// For each process that has said so, what it has begun and not ended, with the innermost last.
    processes: FxHashMap<i32, Vec<Begun>>,
    /// The latest run of each test that a process has started, by the test's own name.
    started: FxHashMap<(i32, String), Running>,
    /// How many tests of each name have started in this step.
    namesakes: FxHashMap<String, u32>,
    labels: FxHashMap<i32, Option<String>>,
    instances: u64,
}

struct Begun {
    running: Running,
    is_test: bool,
}

impl Owners for LoggedOwners {
    fn take_line(&mut self, line: Line) {
        match line {
            Line::Note(text) => {
                if let Ok(NoteLine { process, note, .. }) = serde_json::from_str(text) {
                    self.take_note(process as i32, note);
                }
            }
            // Only a test program has a label. Any other process merely passes its output on.
            Line::Printed { process, text } if self.label_of(process).is_some() => {
                announcements().for_each(|known| self.take_printed(process, known, text));
            }
            _ => {}
        }
    }

    fn running_in(&mut self, process: i32) -> Option<Running> {
        // The client may be a program that a test has started.
        let mut runner = Some(process);
        while let Some(child) = runner.filter(|candidate| !self.processes.contains_key(candidate)) {
            runner = process_info::parent_of(child);
        }
        let begun = runner.map_or(&[][..], |runner| &self.processes[&runner]);
        if begun.iter().filter(|begun| begun.is_test).count() > 1 {
            return None;
        }
        if let Some(innermost) = begun.last() {
            return Some(innermost.running.clone());
        }
        let name = self.labelled(runner.unwrap_or(process), "");
        Some(Running { owner: Owner { name, ..Owner::default() }, ..Running::default() })
    }
}

impl LoggedOwners {
    fn take_note(&mut self, process: i32, note: Note) {
        match note {
            Note::Start { test } => {
                let running = self.start_test(process, &test);
                self.begun_in(process).push(Begun { running, is_test: true });
            }
            Note::Resume { test, subtest } => self.resume(process, &test, &subtest),
            Note::Stop { test } | Note::Result { test, .. } => {
                let name = self.labelled(process, &test);
                self.begun_in(process)
                    .retain(|begun| !begun.is_test || begun.running.owner.name != name);
            }
            Note::Owner { name: Some(name), is_runner } => {
                let name = self.labelled(process, &name);
                let running = self.new_instance(Owner { name, ..Owner::default() });
                let running = Running { is_runner, ..running };
                self.begun_in(process).push(Begun { running, is_test: false });
            }
            Note::Owner { name: None, .. } => {
                let begun = self.begun_in(process);
                if let Some(position) = begun.iter().rposition(|begun| !begun.is_test) {
                    begun.remove(position);
                }
            }
            Note::Done => self.namesakes.clear(),
            _ => {}
        }
    }

    /// A program that prints its tests' names runs one test at a time, but may pause one for another.
    fn take_printed(&mut self, process: i32, known: &Announcements, text: &str) {
        let after = |starts: &[&str]| starts.iter().find_map(|start| text.strip_prefix(start));
        let Some(rest) = [known.starts, known.resumes, known.ends].into_iter().find_map(after)
        else {
            return;
        };
        // A time or a parameter may follow the name.
        let name = rest.split_whitespace().next().unwrap_or_default().trim_end_matches(',');
        let divided = known.before_subtest.and_then(|separator| name.split_once(separator));
        let (test, subtest) = divided.unwrap_or((name, ""));
        let key = (process, test.to_owned());
        if after(known.ends).is_some() {
            // Go lets the next parallel test run before it prints the result of the last one.
            let ended = self.started.get(&key).map(|running| running.instance);
            let has_ended = |Running { owner, instance, .. }: &Running| {
                ended == Some(*instance) && (subtest.is_empty() || subtest == owner.subtest)
            };
            return self.begun_in(process).retain(|begun| !has_ended(&begun.running));
        }
        if subtest.is_empty() && after(known.starts).is_some() {
            self.start_test(process, test);
        }
        self.resume(process, test, subtest);
    }

    /// Makes a test that has started, or its subtest, the only one that `process` is running.
    fn resume(&mut self, process: i32, test: &str, subtest: &str) {
        let mut running = self.started.get(&(process, test.to_owned())).cloned();
        running.iter_mut().for_each(|running| running.owner.subtest = subtest.to_owned());
        let begun = self.begun_in(process);
        begun.retain(|begun| !begun.is_test);
        begun.extend(running.map(|running| Begun { running, is_test: true }));
    }

    fn start_test(&mut self, process: i32, test: &str) -> Running {
        let name = self.labelled(process, test);
        let count = self.namesakes.entry(name.clone()).or_default();
        let namesakes = std::mem::replace(count, *count + 1);
        let running = self.new_instance(Owner { name, subtest: String::new(), namesakes });
        self.started.insert((process, test.to_owned()), running.clone());
        running
    }

    fn new_instance(&mut self, owner: Owner) -> Running {
        self.instances += 1;
        Running { owner, instance: self.instances, is_runner: false }
    }

    fn begun_in(&mut self, process: i32) -> &mut Vec<Begun> {
        self.processes.entry(process).or_default()
    }

    fn label_of(&mut self, process: i32) -> Option<&str> {
        let look_up = || process_info::variable(process, variable::LABEL);
        self.labels.entry(process).or_insert_with(look_up).as_deref()
    }

    fn labelled(&mut self, process: i32, name: &str) -> String {
        match self.label_of(process) {
            None | Some("") => name.to_owned(),
            Some(label) => format!("{label}::{name}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The test and the subtest that are running after a program has printed `lines`.
    fn running_after(lines: &[&str]) -> (String, String) {
        let process = std::process::id() as i32;
        let mut owners = LoggedOwners::default();
        owners.labels.insert(process, Some(String::new()));
        lines.iter().for_each(|text| owners.take_line(Line::Printed { process, text }));
        let owner = owners.running_in(process).unwrap().owner;
        (owner.name, owner.subtest)
    }

    #[test]
    fn a_printed_result_ends_only_the_test_that_it_names() {
        let parallel = "=== RUN   A|=== PAUSE A|=== RUN   B|=== PAUSE B|=== CONT  A|=== CONT  B";
        let subtests = "=== RUN   A|=== RUN   A/x|=== PAUSE A/x|=== RUN   A/y|=== CONT  A/x";
        for (start, last, test, subtest) in [
            (parallel, "--- PASS: A (0.00s)", "B", ""),
            (parallel, "--- FAIL: B (0.00s)", "", ""),
            (subtests, "--- PASS: A/y (0.00s)", "A", "x"),
            (subtests, "--- PASS: A/x (0.00s)", "", ""),
            (subtests, "--- SKIP: A (0.00s)", "", ""),
            ("[ RUN      ] I/S.T/0", "[  FAILED  ] I/S.T/0, where GetParam() = 1 (0 ms)", "", ""),
            ("[ RUN      ] S.T", "[       OK ] S.T (0 ms)", "", ""),
        ] {
            let lines: Vec<_> = start.split('|').chain([last]).collect();
            assert_eq!(running_after(&lines), (test.into(), subtest.into()), "{lines:?}");
        }
    }
}
