require "webmock/rspec"
require "ruby/shop"

RSpec.describe Shop do
  before do
    allow(File).to receive(:read).with("token")
    stub_request(:get, "https://shop.test/job").to_return(body: '{"mode": "fast", "title": "Build"}')
  end

  it("has a mode") { expect { Shop.mode }.not_to raise_error }
  it("has a title") { expect(Shop.title).to eq("Build") }
end
