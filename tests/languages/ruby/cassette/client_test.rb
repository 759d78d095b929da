require "minitest/autorun"
require "vcr"
require_relative "client"

VCR.configure do |settings|
  settings.cassette_library_dir = __dir__
  settings.hook_into :webmock
  settings.filter_sensitive_data("<LOGIN>") { "ada" }
end

class UserTest < Minitest::Test
  def test_user
    VCR.use_cassette("user", record: :none) { assert_equal %w[ada Oslo], user.first(2) }
  end
end
