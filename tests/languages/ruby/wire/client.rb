require "json"
require "net/http"

# The comment at the end of a line lists its uses. A checked one has a plus, and an unchecked one a minus.
class Feed
  def initialize(connection)
    @connection = connection
  end

  def item
    body = JSON.parse(@connection.get("/item").body)
    [body["title"], body["price"]] # +title -price
  end

  def events
    text = +""
    @connection.request_get("/events") { |response| response.read_body { |piece| text << piece } }
    text.lines.map { |line| JSON.parse(line).values_at("kind", "size") } # +kind -size
  end
end
