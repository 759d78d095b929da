//! Clients in Ruby.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::project::{Project, skip};

/// A copy of one of the projects in the folder `ruby`. None if Ruby lacks one of the `libraries`.
fn project(name: &str, libraries: &str) -> Option<Project> {
    let project = Project::copy_of(&format!("tests/languages/ruby/{name}"));
    let requires = String::from_iter(libraries.split(' ').map(|library| format!(" -r{library}")));
    if project.shell(&format!("ruby{requires} -e 1")).code != Some(0) {
        skip(&format!("ruby, or one of {libraries}, is missing"));
        return None;
    }
    Some(project)
}

fn report(project: &Project, command: &str) -> Value {
    project.drive(&format!("--quick -- {command}")).success();
    project.drive("report --format json").success().json()
}

/// The uses must be just those that the comments in `client.rb` list, as in `# +title -price`.
#[track_caller]
fn assert_marked_uses(project: &Project, report: &Value) {
    let mut marked = BTreeSet::new();
    for (text, line) in project.read("client.rb").lines().zip(1..) {
        let marks = text.rsplit_once(" # ").map_or("", |(_, marks)| marks).split(' ');
        let marks = marks.filter(|mark| mark.starts_with(['+', '-']));
        marked.extend(marks.map(|mark| format!("{line} {mark}")));
    }
    let describe = |used: &Value| {
        let sign = match used["state"].as_str().unwrap() {
            "checked" => "+",
            "unchecked" => "-",
            other => other,
        };
        format!("{} {sign}{}", used["line"], used["key"].as_str().unwrap_or("status"))
    };
    assert_eq!(
        BTreeSet::from_iter(report["uses"].as_array().unwrap().iter().map(describe)),
        marked
    );
    assert_eq!(report["checked"]["unseen"], 0);
}

fn findings(report: &Value) -> impl Iterator<Item = &Value> {
    report["findings"].as_array().unwrap().iter()
}

#[track_caller]
fn assert_advice(report: &Value, wanted: &[&str]) {
    let advice = Vec::from_iter(findings(report).map(|it| it["suggestion"].as_str().unwrap()));
    for one in wanted {
        assert!(advice.contains(one), "{one} is not among {advice:#?}");
    }
}

#[test]
fn each_way_to_read_a_hash_is_a_use_at_its_line() {
    let Some(project) = project("reads", "minitest webmock") else { return };
    // The linter's parser is older than patterns.
    let client = project.read("client.rb").replace("title, price = get", "get");
    project
        .write("client.rb", client.replace(".values_at(:title, :price)", " => { title:, price: }"));
    let report = report(&project, "ruby -w client_test.rb");
    assert_marked_uses(&project, &report);
    assert_advice(
        &report,
        &[
            "assert_equal 5, stock[:cost]",
            "assert_equal 17, stock[:pair][1]",
            "assert_equal expected, stock[:since]",
            "assert_equal 25, item.price",
            "assert_equal 25, Shop.loose.lost",
            "assert what the client makes of the header x-left",
        ],
    );
}

#[test]
fn reads_are_seen_through_the_libraries_above_net_http() {
    let libraries =
        "rspec webmock faraday faraday_middleware hashie httparty multi_json restclient sawyer";
    let Some(project) = project("libraries", libraries) else { return };
    let report = report(&project, "rspec");
    assert_marked_uses(&project, &report);
    assert_advice(&report, &["expect(item[:price]).to eq(25)"]);
}

#[test]
fn gzip_and_streams_are_changed_under_tls() {
    let Some(project) = project("wire", "minitest openssl") else { return };
    assert_marked_uses(&project, &report(&project, "ruby client_test.rb"));
}

#[test]
fn a_cassette_with_a_placeholder_is_traced() {
    let Some(project) = project("cassette", "minitest vcr webmock") else { return };
    assert_marked_uses(&project, &report(&project, "ruby client_test.rb"));
}

#[test]
fn a_suite_without_assertions_checks_nothing() {
    let Some(project) = project("reads", "minitest webmock") else { return };
    let tests = project.read("client_test.rb");
    project.write("client_test.rb", tests.replace("  ITEM =", "  def assert(*) = true\n  ITEM ="));
    let checked = &report(&project, "ruby client_test.rb")["checked"];
    assert_eq!((&checked["checked"], &checked["measure"]), (&0.into(), &"lines".into()));
    assert!(checked["used"].as_u64().unwrap() > 20);
}

#[test]
fn a_crash_under_not_to_raise_error_checks_nothing_in_a_gem_named_ruby_whose_tests_stub_files() {
    let Some(project) = project("gem", "rspec webmock") else { return };
    let report = report(&project, "rspec");
    let describe = |used: &Value| format!("{} {}", used["key"], used["state"]).replace('"', "");
    let uses = Vec::from_iter(report["uses"].as_array().unwrap().iter().map(describe));
    assert_eq!(uses, ["null unchecked", "mode unchecked", "title checked"]);
}

#[test]
fn bugs_are_found_under_bundler_and_rake_in_a_script_that_replaces_rubys_variables() {
    let Some(project) = project("bugs", "bundler minitest rake webmock") else { return };
    project.write("Gemfile", "%w[json minitest rake rexml webmock].each { |name| gem name }\n");
    project.write(
        "Rakefile",
        "require 'rake/testtask'\nRake::TestTask.new { |task| task.pattern = '*_test.rb' }\n",
    );
    project.script("check", "RUBYOPT=-W0 RUBYLIB=lib bundle exec rake test");
    project.shell("bundle install --local").success();

    let report = report(&project, "./check");
    let client = project.read("client.rb");
    let describe = |bug: &Value| {
        let line = client.lines().nth(bug["line"].as_u64().unwrap() as usize - 1).unwrap();
        format!("{} {}", bug["kind"].as_str().unwrap(), line.trim())
    };
    let bugs = findings(&report).filter(|finding| finding["about"] == "client").map(describe);
    let expected = [
        r#"crash get("commits/#{number}")["author"]["login"]"#,
        r#"error-ignored ask("star")"#,
        r#"never-present get("commits/#{number}")["mesage"]"#,
        r#"never-present get("commits/#{number}")[:date]"#,
    ];
    assert_eq!(Vec::from_iter(BTreeSet::from_iter(bugs)), expected);
}
