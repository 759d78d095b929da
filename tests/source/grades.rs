//! A function that grades by bands, and tests that try only the middle of each.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::project::Project;

/// The same text is C, C++, Java and, with its parentheses, Go.
pub const BANDS: &str = "
  if (score > 90) { return 'A'; }
  if (score > 80) { return 'B'; }
  if (score > 70) { return 'C'; }
  return 'F';
";
pub const HOLDS: &str =
    "grade(95) == 'A' && grade(85) == 'B' && grade(75) == 'C' && grade(35) == 'F'";
pub const RUN: &str =
    "--src-file grade.c --build-cmd 'cc -o test grade.c test.c' --test-exe ./test";

pub fn in_c() -> Project {
    let project = Project::new();
    project.write("grade.c", format!("int grade(int score) {{{BANDS}}}\n"));
    project.write("test.c", format!("int grade(int);\nint main(void) {{ return !({HOLDS}); }}\n"));
    project
}

pub fn rows(project: &Project) -> Vec<Value> {
    project.drive("report --format jsonl").success().rows()
}

/// For each new token, the statuses of its mutants from the top of the file.
pub fn verdicts(rows: &[Value]) -> BTreeMap<&str, Vec<&str>> {
    let mut verdicts = BTreeMap::<_, Vec<_>>::new();
    for row in rows {
        let after = row["after"].as_str().unwrap_or("removed");
        verdicts.entry(after).or_default().push(row["status"].as_str().unwrap());
    }
    verdicts
}

#[track_caller]
pub fn assert_only_boundaries_survive(rows: &[Value]) {
    let verdicts = verdicts(rows);
    assert_eq!(verdicts[">="], ["survived"; 3]);
    assert_eq!(verdicts["<"], ["killed"; 3]);
    for row in rows {
        assert!(row["part"] == "source" && row["before"] == ">" && row["pooled"] == false, "{row}");
        assert_eq!(row["status"] == "survived", row["after"] == ">=", "{row}");
    }
}
