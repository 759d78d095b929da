require "json"
require "net/http"

module Shop
  MODES = { "fast" => 1 }.freeze

  module_function

  def get(path)
    File.read("token")
    sleep 0.01
    response = Net::HTTP.get_response(URI("https://shop.test/#{path}"))
    raise "refused" unless response.is_a?(Net::HTTPSuccess)

    JSON.parse(response.body)
  end

  def mode
    MODES.fetch(get("job")["mode"])
  end

  def title
    get("job")["title"]
  end
end
