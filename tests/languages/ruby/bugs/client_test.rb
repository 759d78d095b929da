require "minitest/autorun"
require "webmock/minitest"
require_relative "client"

class ForgeTest < Minitest::Test
  def setup
    stub_request(:get, "https://forge.test/commits/1").to_return(body: '{"sha": "a1", "date": "today", "message": "Add", "author": {"login": "ada"}}')
    stub_request(:get, "https://forge.test/commits/2").to_return(body: '{"sha": "b2", "date": "today", "message": "Cut", "author": null}')
    stub_request(:get, "https://forge.test/star").to_return(body: "")
  end

  def test_author
    assert_equal "ada", Forge.author(1)
  end

  def test_message
    assert_nil Forge.message(2)
  end

  def test_short_sha
    assert_equal "a", Forge.short_sha(1)
  end

  def test_invalid_sha
    assert_raises(NoMethodError) { Forge.short_sha_in('{"sha": null, "date": "today", "message": "Add", "author": {"login": "ada"}}') }
  end

  def test_date
    assert_nil Forge.date(1)
  end

  def test_star
    assert_equal :starred, Forge.star
  end

  def test_raw_star
    refute_nil Forge.raw_star
  end
end
