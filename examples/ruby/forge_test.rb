require "minitest/autorun"
require "vcr"
require_relative "forge"

VCR.configure do |config|
  config.cassette_library_dir = File.join(__dir__, "cassettes")
  config.hook_into :webmock
end

class RepositoryTest < Minitest::Test
  def test_weak
    VCR.use_cassette("weak") { assert_equal "kettle", Forge.repository("kettle").name }
  end

  def test_strong
    VCR.use_cassette("strong") { assert_equal ["teapot", 12, 87], Forge.repository("teapot").to_a }
  end
end
