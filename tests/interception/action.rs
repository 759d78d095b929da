//! The GitHub Action's script works as on GitHub's runners: for an ordinary user, without namespaces.

use std::os::unix::process::CommandExt;

use crate::machine::{NOBODY, refuse};
use crate::project::{DRIVER, Project, Ran, checkout, installed, toolchain};

const CLIENT: &str = r#"exports.book = async () => {
  const body = await (await fetch("http://library.test/books/1")).json();
  return { title: body.title, pages: body.pages };
};
"#;
const TEST: &str = r#"const assert = require("node:assert");
it("gets a book", async () => {
  require("nock")("http://library.test").get("/books/1").reply(200, { title: "Emma", pages: 474 });
  assert.equal((await require("../client").book()).title, "Emma");
});
"#;

#[test]
fn the_action_judges_a_node_project_with_a_real_node_modules() {
    let packages = installed("node/node_modules");
    if !toolchain([packages.join("mocha"), "npm".into(), "bash".into()]) {
        return;
    }
    let job = Project::new();
    job.write("project/client.js", CLIENT).write("project/test/book.js", TEST);
    job.write("project/package.json", r#"{"scripts": {"test": "mocha"}}"#);
    // The checkout may be closed to the ordinary user, so the job has copies of all that it needs.
    let prepare = r#"mkdir bin; cp "$0" bin; cp "$1" run; chmod -R a+rwX .
        cp -al "$2" project || { rm -rf project/node_modules; cp -a "$2" project; }"#;
    let script = checkout().join(".github/action/run");
    Ran::of(job.command("sh").args(["-ec", prepare, DRIVER]).args([script, packages])).success();

    let steps = r#"export HOME=$PWD PATH=$PWD/bin:$PATH OUTPUT=$PWD/cache SINCE= COMMAND='npm test'
        export ARGUMENTS='--quick --min-checked 100' GITHUB_OUTPUT=$PWD/outputs GITHUB_STEP_SUMMARY=$PWD/summary
        cd project; ../run"#;
    let mut command = job.command("bash");
    if nix::unistd::geteuid().is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    refuse(&mut command, libc::SYS_unshare);
    let ran = Ran::of(command.args(["-ec", steps])).exits(1).says("--min-checked");
    assert!(ran.stdout.contains("::warning file=client.js,line=3"), "{ran:?}");
    assert!(job.read("summary").contains("pages"));
    assert!(!job.path(".npm").exists(), "npm's log has reached the home folder");
}
