//! In each language, tests of the middles of bands miss the boundaries and nothing else.

use crate::grades::{self, BANDS, HOLDS, RUN, assert_only_boundaries_survive, rows};
use crate::project::{Project, toolchain};

/// Each mutant of these languages takes a build.
const FEW: &str = "--operators TO_GE,TO_LT";

#[test]
fn c_by_switches_and_by_rebuilding() {
    if !toolchain(["cc"]) {
        return;
    }
    let project = grades::in_c();
    for schedule in ["auto", "solo"] {
        let ran = project.drive(&format!("{RUN} --schedule {schedule}")).success();
        assert_eq!(ran.stdout.contains("12 source mutants were switches"), schedule == "auto");
        assert!(ran.stdout.contains("Source   75.0") && ran.stdout.contains("grade.c:2"));
        assert_only_boundaries_survive(&rows(&project));
    }
    assert!(!project.path("test").exists());
}

#[test]
fn cpp_in_a_header() {
    if !toolchain(["c++"]) {
        return;
    }
    let project = Project::new();
    project.write("lib/grade.h", format!("template <class T> char grade(T score) {{{BANDS}}}\n"));
    project.write(
        "lib/grade_test.cc",
        format!("#include \"grade.h\"\nint main() {{ return !({HOLDS}); }}"),
    );
    project
        .drive("--src-file lib --build-cmd 'c++ -o test lib/grade_test.cc' --test-exe ./test")
        .success();
    assert_only_boundaries_survive(&rows(&project));
}

#[test]
fn java() {
    if !toolchain(["javac", "java"]) {
        return;
    }
    let project = Project::new();
    project
        .write("Grade.java", format!("class Grade {{ static char grade(int score) {{{BANDS}}} }}"));
    let main = format!("public static void main(String[] a) {{ System.exit({HOLDS} ? 0 : 1); }}");
    project.write("GradeTest.java", format!("class GradeTest extends Grade {{ {main} }}"));
    let build = "javac -J-XX:TieredStopAtLevel=1 -d out Grade.java GradeTest.java";
    project
        .drive(&format!("--src-file . {FEW} --build-cmd '{build}' -- java -cp out GradeTest"))
        .success();
    assert_only_boundaries_survive(&rows(&project));
    assert!(!project.path("out").exists());
}

#[test]
fn go() {
    if !toolchain(["go"]) {
        return;
    }
    let project = Project::new();
    project.write("go.mod", "module grade\n");
    project.write("grade.go", format!("package main\nfunc grade(score int) rune {{{BANDS}}}\n"));
    project.write(
        "check.go",
        format!("package main\nfunc main() {{ if !({HOLDS}) {{ panic(1) }} }}\n"),
    );
    // What a sandbox compiles is not kept, so a cold cache would have each build Go's runtime.
    project.shell("go build -o /dev/null").success();
    project
        .drive(&format!(
            "--src-file grade.go {FEW} --build-cmd 'go build -o check' --test-exe ./check"
        ))
        .success();
    assert_only_boundaries_survive(&rows(&project));
}
