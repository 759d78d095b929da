require "minitest/autorun"
require_relative "client"

class ClientTest < Minitest::Test
  def setup
    File.write("runs", "#{name.delete_prefix("test_")}\n", mode: "a")
  end

  def test_objects
    assert_equal(1, Client.objects)
  end

  def test_stumbles
    { 1 => "one" }.fetch(Client.load("stumbles")["n"])
  end

  def test_refuses
    Client.refuses
  end

  def test_crashes
    Client.crashes
  end

  def test_retries
    Client.retries
  end

  def test_idles
    pass
  end

  def test_waits
    started = Time.now
    Client.waits
    assert_operator Time.now - started, :>, 0.04
  end
end
