require "webmock/rspec"
require_relative "../client"

RSpec.describe Shop do
  let(:headers) { { "Content-Type" => "application/json", "ETag" => "abc" } }

  before do
    stub_request(:get, "https://shop.test/item").to_return(body: '{"title": "Lamp", "price": 25, "unread": 7}', headers: headers)
    stub_request(:get, "https://shop.test/gone").to_return(status: 404, body: "{}", headers: headers)
  end

  describe "with Faraday" do
    subject(:item) { Shop.by_faraday("item") }

    it("finds") { expect(item).to include(title: "Lamp", tag: "abc") }
    it("misses") { expect(Shop.by_faraday("gone")).to be_nil }
  end

  it("finds with HTTParty") { expect(Shop.by_httparty("item").first).to eq("Lamp") }
  it("misses with HTTParty") { expect(Shop.by_httparty("gone")).to be_nil }
  it("finds with rest-client") { expect(Shop.by_rest_client("item").values_at(0, 2)).to eq(%w[Lamp abc]) }
  it("finds with Sawyer") { expect(Shop.by_sawyer("item").first).to eq("Lamp") }

  it "finds with Faraday's own stubs" do
    connection = Faraday.new do |builder|
      builder.response :json
      builder.adapter(:test) { |stub| stub.get("/item") { [200, headers, '{"title": "Desk", "price": 90}'] } }
    end
    expect(Shop.by_stub(connection).first).to eq("Desk")
  end
end
