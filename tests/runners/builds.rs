//! Fixtures that are compiled in, and the folders and caches that a build could spoil.

use crate::project::{DRIVER, Project, Ran, toolchain};
use crate::verdicts::{NUMBERS, project, verdicts};

/// The names, times and contents of all that is in the project, but for the results.
fn snapshot(project: &Project) -> String {
    let files =
        "find . -name httpmut.out -prune -o -type f -printf '%T@ ' -exec md5sum {} \\; | sort";
    project.shell(files).success().stdout
}

fn statuses(project: &Project) -> Vec<String> {
    verdicts(project).iter().map(|line| line.split(" +").next().unwrap().to_owned()).collect()
}

/// `a` and `b` each become an object of their own. A change to `n` in `c` doesn't compile.
fn c_project() -> Project {
    let project = project();
    project.write(
        "Makefile",
        "test: main.c a.o b.o c.o\n\t$(CC) -o $@ $^\n\
         %.c: data/%.json\n\tsed 's/.*\"n\": \\([-0-9]*\\).*/enum { N = \\1 }; int $* = N;/' $< >$@\n\
         c.o: c.c\n\t(cat $<; echo '_Static_assert(N == 1, \"n\");') | $(CC) -xc -c -o $@ -\n\
         .SECONDARY:\n",
    );
    project.write("main.c", "extern int a, b; int main(void) { return a != 1 || b != 1; }");
    project
}

const C_VERDICTS: [&str; 6] =
    ["a/n killed", "a/m survived", "b/n killed", "b/m survived", "c/n unviable", "c/m survived"];

#[test]
fn a_build_sees_each_mutant_and_leaves_objects_and_ccache_as_they_were() {
    if toolchain(["make", "cc", "ccache"]) {
        let project = c_project();
        let build = "CCACHE_DIR=$PWD/.ccache make CC=\"ccache cc\"";
        project.shell(build).success();
        let before = snapshot(&project);
        for schedule in ["solo", "pooled"] {
            project
                .drive(&format!(
                    "{NUMBERS} --schedule {schedule} --build-cmd '{build}' --test-exe test"
                ))
                .success();
            assert_eq!(statuses(&project), C_VERDICTS);
        }
        assert_eq!(snapshot(&project), before);
    }
}

#[test]
fn a_mount_inside_the_working_folder_is_no_obstacle_to_private_builds() {
    if toolchain(["make", "cc", "unshare"]) {
        let project = c_project();
        if project.shell("unshare -rm true").code != Some(0) {
            return crate::project::skip("user namespaces are refused");
        }
        let arguments = format!("{NUMBERS} --schedule solo -j1 --build-cmd make --test-exe ./test");
        let ran = project.shell(&format!(
            "mkdir mount; unshare -rm sh -c 'mount -t tmpfs none mount && {DRIVER} {arguments}'"
        ));
        ran.success();
        assert_eq!(statuses(&project), C_VERDICTS);
        assert!(!project.path("a.o").exists());
    }
}

#[test]
fn a_build_that_fails_unmutated_is_named_as_the_cause() {
    let ran = project()
        .drive(&format!("{NUMBERS} --build-cmd 'echo no compiler; false' --test-exe test"));
    ran.exits(3).says("the build fails unmutated").says("no compiler");
}

#[test]
fn cargo_test_compiles_mutants_in_and_leaves_none_in_its_target_folder() {
    let project = Project::new();
    project.write("data/a.json", r#"{"n": 1, "m": 2}"#);
    project.write(
        "Cargo.toml",
        "[package]\nname = 'suite'\nedition = '2021'\n[lib]\ndoctest = false\n[workspace]",
    );
    project.write(
        "src/lib.rs",
        r#"#[test] fn n() { assert!(include_str!("../data/a.json").contains("\"n\": 1,")); }"#,
    );
    let run = |line: &str| {
        Ran::of(project.command("sh").args(["-c", line]).env_remove("CARGO_TARGET_DIR")).success()
    };
    run("cargo test");
    let built = || run("md5sum target/debug/deps/*").stdout;
    let before = built();
    run(&format!("{DRIVER} {NUMBERS} -- cargo test"));
    assert_eq!(statuses(&project), ["a/n killed", "a/m survived"]);
    assert_eq!(built(), before);
    run("cargo test");

    let outside = Project::new();
    let folders = format!(
        "CARGO_TARGET_DIR={0}/target CARGO_BUILD_BUILD_DIR={0}/build",
        outside.root().display()
    );
    run(&format!("{folders} {DRIVER} {NUMBERS} -- cargo test"));
    assert_eq!(statuses(&project), ["a/n killed", "a/m survived"]);
    assert_eq!(std::fs::read_dir(outside.root()).unwrap().count(), 0);
}

#[test]
fn an_embedded_go_fixture_is_mutated_and_the_users_cache_gains_nothing() {
    if toolchain(["go"]) {
        let project = Project::new();
        let word = project.root().file_name().unwrap().to_str().unwrap();
        project.write("data/a.json", format!(r#"{{"n": 1, "m": 2, "{word}": null}}"#));
        project.write("go.mod", "module example.com/suite\ngo 1.21\n").write("stamp", "");
        project.write(
            "a_test.go",
            "package suite\nimport (_ \"embed\"; \"strings\"; \"testing\")\n//go:embed data/a.json\nvar a string\n\
             func TestA(t *testing.T) { if !strings.Contains(a, `\"n\": 1,`) { t.Error(a) } }",
        );
        let cached = format!(
            "find \"$(go env GOCACHE)\" -type f -newer stamp -exec grep -lF -e '\"{word}\"' {{}} +"
        );
        project
            .drive(&format!(
                "{NUMBERS} --build-cmd 'go test -c -vet=off -o tests' --test-exe tests"
            ))
            .success();
        assert_eq!(statuses(&project), ["a/n killed", "a/m survived"]);
        assert_eq!(project.shell(&cached).stdout, "");
        assert!(!project.path("tests").exists());
        // The search does find what an ordinary build leaves.
        assert_ne!(
            project.shell(&format!("go build . ; go test -c -vet=off -o tests && {cached}")).stdout,
            ""
        );
    }
}
