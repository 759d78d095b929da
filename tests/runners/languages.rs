//! unittest, RSpec, Minitest and Cargo, each with its tests' names and a selection among them.

use crate::project::{Project, skip, toolchain};
use crate::verdicts::{NUMBERS, assert_matrix, project};

/// `doctor` proves selections as a run does, and then knows whether they ran in forks.
fn assert_forks(project: &Project, command: &str) {
    let said = project.drive(&format!("doctor {NUMBERS} --schedule pooled {command}")).stdout;
    assert!(said.contains("Forking    yes"), "{said}");
}

#[test]
fn unittest_is_forked_and_a_class_shares_what_its_set_up_opens() {
    if toolchain(["python3"]) {
        let project = project();
        let tests = r#"import json, unittest
def n(name):
    with open(f"data/{name}.json") as file:
        return json.load(file)["n"]
class One(unittest.TestCase):
    def test_checks(self): self.assertEqual(n("a"), 1)
    def test_glances(self): n("a")
    def test_parts(self):
        with self.subTest(): self.assertEqual(n("b"), 1)
    @unittest.skip("not today")
    def test_skipped(self): n("b")
class Two(unittest.TestCase):
    @classmethod
    def setUpClass(cls): cls.c = n("c")
    def test_checks(self): self.assertEqual(self.c, 1)
"#;
        project.write("test_api.py", tests);
        let names =
            ["One::test_checks", "One::test_glances", "One::test_parts", "Two::test_checks"];
        let names = names.map(|name| format!("test_api.py::{name}"));
        assert_matrix(&project, "-- python3 -m unittest -f", names.each_ref().map(String::as_str));
        assert_forks(&project, "-- python3 -m unittest");
    }
}

const RUBY_READER: &str = r#"require "json"
def n(name) = JSON.parse(File.read("data/#{name}.json"))["n"]
"#;

#[test]
fn rspec_is_forked_and_an_example_without_a_title_has_a_name() {
    if toolchain(["rspec"]) {
        let project = project();
        let spec = r#"RSpec.describe "Ü \"api\"" do
  it("checks") { expect(n("a")).to eq(1) }
  it("glances") { n("a") }
  it { expect(n("b")).to eq(1) }
  xit("waits") { n("b") }
  context "later" do
    before(:context) { @c = n("c") }
    it("checks") { expect(@c).to eq(1) }
  end
end"#;
        project.write("spec/api_spec.rb", format!("{RUBY_READER}{spec}"));
        let names = ["checks", "glances", "example 1:3", "later > checks"];
        let names = names.map(|name| format!("spec/api_spec.rb::Ü \"api\" > {name}"));
        let command = "-- rspec --order random";
        assert_matrix(&project, command, names.each_ref().map(String::as_str));
        assert_forks(&project, command);
    }
}

#[test]
fn minitest_is_forked_and_a_file_that_is_read_at_load_gets_a_new_process() {
    let project = project();
    if project.shell("ruby -rminitest -e 1").code != Some(0) {
        return skip("ruby or minitest is missing");
    }
    let tests = r#"require "minitest/autorun"
C = n("c")
class ApiTest < Minitest::Test
  def test_a = assert_equal(1, n("a"))
  def test_glance = n("a")
  def test_b = assert_equal(1, n("b"))
  def test_c = assert_equal(1, C)
end"#;
    project.write("api_test.rb", format!("{RUBY_READER}{tests}"));
    let names = ["a", "glance", "b", "c"].map(|name| format!("api_test.rb::ApiTest > test_{name}"));
    assert_matrix(&project, "-- ruby api_test.rb", names.each_ref().map(String::as_str));
    assert_forks(&project, "-- ruby api_test.rb");
}

#[test]
fn cargo_s_test_binaries_are_started_directly_with_the_users_filter() {
    assert_started_directly_under_cargo("cargo");
}

#[test]
fn cargo_s_test_binaries_are_found_in_its_newer_layout() {
    assert_started_directly_under_cargo(
        "env RUSTC_BOOTSTRAP=1 CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT=true cargo",
    );
}

fn assert_started_directly_under_cargo(cargo: &str) {
    if toolchain(["cargo"]) {
        let project = project();
        let library = r#"pub fn is_one(name: &str) -> bool {
    std::fs::read_to_string(format!("data/{name}.json")).unwrap().replace(' ', "").contains("\"n\":1,")
}
#[test] fn a() { assert!(is_one("a")); }
#[test] fn a_glance() { println!("{}", is_one("a")); }
#[test] #[ignore] fn ignored() { is_one("a"); }
#[test] fn left_out() { panic!(); }
mod inner { #[test] fn b() { if !super::is_one("b") { std::process::abort(); } } }"#;
        project.write("src/lib.rs", library);
        project.write("tests/outer.rs", r#"#[test] fn a() { assert!(api::is_one("c")); }"#);
        let manifest =
            "[package]\nname = 'api'\nedition = '2021'\n[lib]\ndoctest = false\n[workspace]";
        project.write("Cargo.toml", manifest);
        let names = ["api::a", "api::a_glance", "api::inner::b", "outer::a"];
        let command = format!("-- {cargo} test -q --offline -- --skip left_out --nocapture");
        assert_matrix(&project, &command, names);
    }
}

#[test]
fn a_command_of_no_known_runner_is_told_what_that_costs() {
    let project = project();
    project.script("check", "grep -q '\"n\": *1,' data/a.json");
    let why = "Every probe runs the whole command, because it starts no test runner that httpmut";
    project.drive(&format!("{NUMBERS} -- ./check")).success().says(why);
}
