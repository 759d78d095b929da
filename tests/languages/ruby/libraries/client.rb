require "faraday"
require "faraday_middleware"
require "hashie"
require "httparty"
require "multi_json"
require "restclient"
require "sawyer"

# The comment at the end of a line lists its uses. A checked one has a plus, and an unchecked one a minus.
module Shop
  module_function

  def by_faraday(path)
    response = Faraday.new("https://shop.test") { |builder| builder.response :json }.get(path)
    return nil unless response.success? # +status

    item = Hashie::Mash.new(response.body)
    { title: item.title, # +title
      price: item.price, # -price
      tag: response.headers["ETag"] } # +etag
  end

  def by_httparty(path)
    response = HTTParty.get("https://shop.test/#{path}", format: :json)
    case response.code # +status
    when 404 then nil # +status
    when 500..599 then raise "down" # -status
    else [response["title"], response["price"], response.headers["etag"]] # +title -price -etag
    end
  end

  def by_rest_client(path)
    response = RestClient.get("https://shop.test/#{path}") # -status
    item = MultiJson.load(response.body, symbolize_keys: true)
    [item[:title], item[:price], response.headers[:etag]] # +title -price +etag
  end

  def by_sawyer(path)
    item = Sawyer::Agent.new("https://shop.test").call(:get, path).data
    [item.title, item.price] # +title -price
  end

  def by_stub(connection)
    item = connection.get("item").body
    [item["title"], item["price"]] # +title -price
  end
end
