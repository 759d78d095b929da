require "json"
require "net/http"
require "ostruct"
require "time"

# The comment at the end of a line lists its uses. A checked one has a plus, and an unchecked one a minus.
module Shop
  Item = Struct.new(:title, :price, keyword_init: true)

  # Gives its caller each key as a method.
  class Record
    def initialize(hash)
      @data = hash.each_with_object({}) { |(key, value), data| data[key] = value.is_a?(Hash) ? Record.new(value) : value }
    end

    def method_missing(name)
      @data.key?(name.to_s) ? @data[name.to_s] : super
    end

    def respond_to_missing?(name, _ = false)
      @data.key?(name.to_s)
    end
  end

  # Keeps each value in a variable.
  class Loose
    attr_reader :kept, :lost

    def initialize(hash)
      hash.each { |key, value| instance_variable_set("@#{key}", value) } # +kept -lost
    end
  end

  module_function

  def get(path, **options)
    JSON.parse(Net::HTTP.get(URI("https://shop.test/#{path}")), **options)
  end

  def field(body, key)
    body[key]
  end

  def plain
    body = get("plain")
    { count: body["count"], # +count
      cost: body.fetch("price"), # -price
      city: body.dig("seller", "city"), # +seller +city
      pair: body.values_at("low", "high"), # +low -high
      sale: body.key?("sale"), # +sale
      note: field(body, "note"), # -note
      since: Time.iso8601(body["since"]), # -since
      tags: body["tags"].size } # +tags
  end

  def twice
    body = get("twice")
    [body["word"], # +word
     body["word"].upcase] # -word
  end

  def matched
    title, price = get("matched", symbolize_names: true).values_at(:title, :price) # +title -price
    [title, price]
  end

  def copied
    copy = get("copied").transform_keys(&:to_sym).merge(own: 7).dup
    other = { **copy.map { |key, value| [key, value] }.to_h }
    [other[:title], other[:price], other[:own]] # +title -price
  end

  def spread
    Item.new(**get("spread", symbolize_names: true)) # +title -price
  end

  def open
    item = get("open", object_class: OpenStruct)
    [item.title, item.price] # +title -price
  end

  def record
    item = Record.new(get("record"))
    item.seller.city # -seller -city
    item
  end

  def loose
    Loose.new(get("loose"))
  end

  def find(path)
    response = Net::HTTP.get_response(URI("https://shop.test/#{path}"))
    return nil if response.code == "404" # +status
    raise "failed" unless response.is_a?(Net::HTTPSuccess) # -status

    [response["ETag"], # +etag
     response["X-Left"]] # -x-left
  end
end
