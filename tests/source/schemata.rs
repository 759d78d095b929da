//! Switches give the verdicts that rebuilding does.

use serde_json::Value;

use crate::grades::{self, RUN, assert_only_boundaries_survive, rows, verdicts};
use crate::project::{Project, toolchain};

/// The rows of a run with switches, once they are seen to agree with those of rebuilding, and the
/// lines of the mutants that it built on their own.
fn compare(project: &Project, source: &str, compile: &str) -> (Vec<Value>, Vec<u64>) {
    project.link_outside("builds");
    let build = format!("echo $HTTPMUT_MUTANT >>builds; {compile} -o test");
    let run = format!("--src-file {source} --build-cmd '{build}' --test-exe ./test");
    project.drive(&run).success();
    let (switched, builds) = (rows(project), project.read("builds"));
    project.drive(&format!("{run} --schedule solo")).success();
    for (switched, rebuilt) in switched.iter().zip(rows(project)) {
        let is_idle = switched["status"] == "unreached" && rebuilt["status"] == "survived";
        assert!(is_idle || switched["status"] == rebuilt["status"], "{switched}\n{rebuilt}");
    }
    let rebuilt = switched.iter().filter(|row| builds.contains(row["id"].as_str().unwrap()));
    let lines = rebuilt.map(|row| row["line"].as_u64().unwrap()).collect();
    (switched, lines)
}

#[test]
fn in_c_only_constants_and_changes_of_type_are_built_on_their_own() {
    if !toolchain(["cc"]) {
        return;
    }
    let project = Project::new();
    project.write("awkward.c", include_str!("awkward.c"));
    project.write("test.c", include_str!("awkward_test.c"));
    let (rows, rebuilt) = compare(&project, "awkward.c", "cc -std=c99 test.c");
    // The enumerator, `p & *p`, the two in `sizeof`, and the sum of pointers.
    assert_eq!(rebuilt, [4, 11, 14, 14, 15]);
    let unreached: Vec<_> = rows.iter().filter(|row| row["status"] == "unreached").collect();
    assert!(matches!(unreached[..], [row] if row["line"] == 33), "{unreached:?}");
}

#[test]
fn in_cpp_overloads_templates_and_hidden_constants_keep_their_meaning() {
    if !toolchain(["c++"]) {
        return;
    }
    let project = Project::new();
    let code = "struct Log { int n; Log &operator<<(int a) { n = a; return *this; } };
        struct Id { bool operator==(Id) const { return true; } bool operator!=(Id) const { return true; } };
        template <int N> int times() { return N; }
        int pick(bool) { return 1; } int pick(int) { return 2; }
        bool same(Id a) { return a == a; }
        int logged(Log log) { log << 4; return log.n; }
        int hidden() { const int n = 2 + 1;
          return times<n>(); }
        int picked(int a) { return pick(a && a); }\n";
    project.write("code.h", code);
    let holds = "same(Id()) && logged(Log()) == 4 && hidden() == 3 && picked(1) == 1";
    project.write("test.cc", format!("#include \"code.h\"\nint main() {{ return !({holds}); }}"));
    let (rows, rebuilt) = compare(&project, "code.h", "c++ test.cc");
    assert_eq!(rebuilt, [6, 7, 9]);
    assert_eq!(verdicts(&rows)["!="], ["survived"]);
}

#[test]
fn switches_build_under_the_strictest_warnings() {
    if !toolchain(["cc"]) {
        return;
    }
    let project = grades::in_c();
    let strict = RUN.replace("cc ", "cc -std=c89 -pedantic -Wall -Wextra -Wshadow -Werror -O2 ");
    assert!(project.drive(&strict).success().stdout.contains("12 source mutants were switches"));
}

#[test]
fn code_that_runs_without_the_variables_is_rebuilt_and_not_called_unreached() {
    if !toolchain(["cc"]) {
        return;
    }
    let project = grades::in_c();
    project.drive(&RUN.replace("--test-exe", "-- env -i")).success();
    assert_only_boundaries_survive(&rows(&project));
}
