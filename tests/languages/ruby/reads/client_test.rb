require "minitest/autorun"
require "webmock/minitest"
require_relative "client"

class ShopTest < Minitest::Test
  ITEM = '{"title": "Lamp", "price": 25, "unread": "Nobody"}'.freeze

  def serve(path, body, **more)
    stub_request(:get, "https://shop.test/#{path}").to_return(body: body, **more)
  end

  def test_plain
    serve("plain", <<~JSON)
      {"count": 3, "price": 5, "seller": {"city": "Oslo"}, "low": 11, "high": 17, "sale": 40, "note": "New",
       "since": "2020-01-02T03:04:05Z", "tags": ["red", "tall"]}
    JSON
    stock = Shop.plain
    assert_equal [3, "Oslo", 11, true, 2], [stock[:count], stock[:city], stock[:pair].first, stock[:sale], stock[:tags]]
  end

  def test_twice
    serve("twice", '{"word": "lamp"}')
    assert_equal "lamp", Shop.twice.first
  end

  def test_matched
    serve("matched", ITEM)
    assert_equal "Lamp", Shop.matched.first
  end

  def test_copied
    serve("copied", ITEM)
    assert_equal ["Lamp", 7], Shop.copied.values_at(0, 2)
  end

  def test_spread
    serve("spread", '{"title": "Lamp", "price": 25}')
    item = Shop.spread
    assert_equal "Lamp", item.title
  end

  def test_open
    serve("open", ITEM)
    assert_equal "Lamp", Shop.open.first
  end

  def test_record
    serve("record", '{"title": "Lamp", "seller": {"city": "Oslo"}}')
    record = Shop.record
    assert_equal %w[Lamp Oslo], [record.title, record.seller.city]
  end

  def test_loose
    serve("loose", '{"kept": "Lamp", "lost": 25}')
    assert_equal "Lamp", Shop.loose.kept
  end

  def test_found
    serve("found", "", headers: { "ETag" => "abc", "X-Left" => "59" })
    assert_equal "abc", Shop.find("found").first
  end

  def test_not_found
    serve("gone", "", status: 404)
    assert_nil Shop.find("gone")
  end

  def test_a_traced_hash_is_as_any_other
    serve("same", ITEM)
    body = Shop.get("same", freeze: true)
    plain = body.to_a.to_h
    assert body.instance_of?(Hash) && body.frozen? && body.eql?(plain) && plain == body
    assert_empty body.instance_variables + body.singleton_methods
    assert_equal Marshal.dump(plain), Marshal.dump(body)
    assert_equal(plain.keys, body.map { |key, _| key })
    assert_same body, assert_raises(KeyError) { body.fetch("none") }.receiver
    assert_raises(FrozenError) { body["title"] = "Desk" }
  end
end
