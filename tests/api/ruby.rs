//! The tests of an API in Ruby, with rack-test and against a live server.

use crate::commented::{assert_fields_as_commented, assert_only_a_client};
use crate::project::{Project, skip, toolchain};
use crate::results::{list, report};

/// A project of these `files` after a run of `command`, unless the test must be skipped.
fn judged(command: &str, files: &[(&str, &str)]) -> Option<Project> {
    let project = toolchain(["ruby", "rspec"]).then(Project::new)?;
    if project.shell("ruby -rrack/test -rsinatra/base -rwebrick -e ''").code != Some(0) {
        skip("Ruby's rack-test, sinatra or webrick is missing");
        return None;
    }
    files.iter().for_each(|(name, text)| _ = project.write(name, text));
    project.drive(&format!("--quick -- {command}")).success();
    Some(project)
}

const SINATRA: &str = r#"
require "json"
require "sinatra/base"

class Users < Sinatra::Base
  before { content_type :json }
  get("/users/:id") { JSON.generate(name: "Ann", email: "ann@example.com") }
  post("/users") { [201, JSON.generate(name: JSON.parse(request.body.read)["name"], admin: false)] }
end

APP = Rack::Builder.new { map("/api") { run Users } }
"#;

const SINATRA_SPEC: &str = r#"
require "rack/test"
require_relative "app"

RSpec.describe Users do
  include Rack::Test::Methods

  def app = APP

  def create(name) = post("/api/users", JSON.generate(name: name), "CONTENT_TYPE" => "application/json")

  it "gives a user" do
    get "/api/users/1" # => GET /api/users/{id}: name checked, email unchecked
    expect(last_response).to be_ok
    expect(JSON.parse(last_response.body)["name"]).to eq("Ann")
    expect(last_response.content_length).to eq(last_response.body.bytesize)
  end

  it "creates a user" do
    ["Bob"].each do |name|
      response = create(name) # => POST /api/users: name checked, admin unchecked
      expect([response.status, JSON.parse(response.body)["name"]]).to eq([201, name])
    end
  end
end
"#;

#[test]
fn rack_test_has_the_routes_of_sinatra_with_their_prefix() {
    let files = [("app.rb", SINATRA), ("app_spec.rb", SINATRA_SPEC)];
    let Some(project) = judged("rspec app_spec.rb", &files) else { return };
    assert_fields_as_commented(&project, "app_spec.rb");
    let report = report(&project);
    assert!(list(&report, "findings").iter().all(|it| it["part"] != "status"));
}

const HELPER: &str = r#"
require "json"
require "minitest/autorun"
require "net/http"
require "webrick"

def with_server
  server = WEBrick::HTTPServer.new(BindAddress: "127.0.0.1", Port: 0, AccessLog: [], Logger: WEBrick::Log.new(nil, 0))
  server.mount_proc("/") do |_, response|
    response.content_type = "application/json"
    response.body = '{"name": "Ann", "email": "ann@example.com"}'
  end
  Thread.new { server.start }
  yield URI("http://127.0.0.1:#{server.config[:Port]}/owner")
ensure
  server.shutdown
end
"#;

const LIVE_TEST: &str = r#"
require_relative "test_helper"

class LiveTest < Minitest::Test
  def test_owner
    with_server do |url|
      assert_equal "Ann", JSON.parse(Net::HTTP.get(url))["name"] # => GET /owner: name checked, email unchecked
    end
  end
end
"#;

#[test]
fn a_live_server_is_an_api_if_the_test_asks_it() {
    let files = [("test_helper.rb", HELPER), ("live_test.rb", LIVE_TEST)];
    let Some(project) = judged("ruby live_test.rb", &files) else { return };
    assert_fields_as_commented(&project, "live_test.rb");
}

const CLIENT_TEST: &str = r#"
require_relative "test_helper"
require_relative "client"

class ClientTest < Minitest::Test
  def test_owner
    with_server { |url| assert_equal "Ann", owner(url) }
  end
end
"#;

#[test]
fn a_client_with_a_mock_server_is_no_api() {
    let client = "def owner(url)\n  JSON.parse(Net::HTTP.get(url))[\"name\"]\nend\n";
    let files =
        [("test_helper.rb", HELPER), ("client.rb", client), ("client_test.rb", CLIENT_TEST)];
    judged("ruby client_test.rb", &files).inspect(assert_only_a_client);
}
