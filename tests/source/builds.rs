//! Builds leave nothing behind, and one that can't be trusted is refused with its cause.

use crate::grades::{self, RUN, assert_only_boundaries_survive, rows, verdicts};
use crate::project::{DRIVER, Project, Ran, toolchain};

const FINGERPRINT: &str =
    "find . -type f ! -path './httpmut.out/*' -printf '%p %T@ ' -exec cksum {} ';' | sort";

fn built_by_make() -> Project {
    let project = grades::in_c();
    project.write("Makefile", "CC = ccache cc\ntest: test.o grade.o\n");
    project.shell("CCACHE_DIR=cache make").success();
    project
}

/// `wrapper` is the start of the command line that runs the driver.
fn assert_make_judges_truly(project: &Project, wrapper: &[&str]) {
    let before = project.shell(FINGERPRINT).stdout;
    for schedule in ["solo", "auto"] {
        let mut driver = project.command(wrapper[0]);
        driver.args(&wrapper[1..]).arg(DRIVER);
        driver.args(["--src-file", "grade.c", "--build-cmd", "make", "--test-exe", "./test"]);
        driver.args(["--schedule", schedule]).env("CCACHE_DIR", project.path("cache"));
        Ran::of(&mut driver).success();
        assert_only_boundaries_survive(&rows(project));
        assert_eq!(project.shell(FINGERPRINT).stdout, before);
    }
}

#[test]
fn make_and_ccache_reuse_no_wrong_object_and_every_file_stays_as_it_was() {
    if toolchain(["cc", "make", "ccache"]) {
        assert_make_judges_truly(&built_by_make(), &["env"]);
    }
}

#[test]
fn the_same_holds_where_the_sandboxes_are_copies() {
    if toolchain(["cc", "make", "ccache", "unshare"]) {
        let project = built_by_make();
        if project.shell("unshare -rm true").code != Some(0) {
            return crate::project::skip("user namespaces are refused");
        }
        let refuse = r#"echo 0 > /proc/sys/user/max_mnt_namespaces && exec "$@""#;
        assert_make_judges_truly(&project, &["unshare", "-rm", "sh", "-c", refuse, "sh"]);
    }
}

#[test]
fn a_mutant_that_does_not_build_is_unviable_and_outside_the_score() {
    if !toolchain(["cc"]) {
        return;
    }
    let project = Project::new();
    project.write("grade.c", "long span(char *a, char *b) { return b - a + 1; }\n");
    project.write(
        "test.c",
        "long span(char *, char *); char a[3];\nint main(void) { return span(a, a + 2) != 3; }",
    );
    project.drive(RUN).success();
    assert_eq!(verdicts(&rows(&project)), [("+", vec!["unviable"]), ("-", vec!["killed"])].into());
    assert_eq!(project.drive("report --format json").json()["source"]["score"], 100.0);
}

#[test]
fn a_failing_build_is_shown() {
    if toolchain(["cc"]) {
        let project = grades::in_c();
        project.write("test.c", "int main(void) { return undeclared; }");
        project.drive(RUN).exits(3).says("the build fails unmutated").says("undeclared");
    }
}

#[test]
fn a_source_that_the_build_never_opens_is_named() {
    if !toolchain(["cc"]) {
        return;
    }
    let project = grades::in_c();
    project.write("spare.c", "int spare(int a) { return a + 1; }");
    project
        .drive(&RUN.replacen("grade.c", "spare.c", 1))
        .exits(3)
        .says("the build never opens spare.c");
    let both = project.drive(&format!("{RUN} --src-file spare.c")).success();
    assert!(both.stdout.contains("The build never opens spare.c"), "{}", both.stdout);
    assert_eq!(verdicts(&rows(&project))["-"], ["unreached"]);
}

#[test]
fn what_does_not_parse_is_named_with_its_line_and_the_rest_is_mutated() {
    let project = Project::new();
    project.write("broken.go", "package p\n\nfunc ) {{{\n");
    project
        .drive("list --src-file broken.go")
        .exits(2)
        .says("broken.go: it doesn't parse as Go at line 3");
    project.write("partly.c", "int f(int a) { return a + 1; }\nint g(int a) { return a @ 1; }\n");
    let listed =
        project.drive("list --src-file partly.c").success().says("doesn't parse as C at line 2");
    assert_eq!(listed.stdout.lines().count(), 1);
}

#[test]
fn sources_need_a_build_whose_output_stays_private() {
    if !toolchain(["cc"]) {
        return;
    }
    let (project, outside) = (grades::in_c(), Project::new());
    project.drive("--src-file grade.c -- true").exits(2).says("--src-file needs --build-cmd");
    project.drive("list --src-file absent.c").exits(2).says("cannot read absent.c");
    let test = outside.path("test").display().to_string();
    let run =
        format!("--src-file grade.c --build-cmd 'cc -o {test} grade.c test.c' --test-exe {test}");
    project.drive(&run).success();
    assert!(!outside.path("test").exists());
    let allowed = format!("--allow-write {} {run}", outside.root().display());
    project.drive(&allowed).exits(2).says("so a mutant would be left there");
}
