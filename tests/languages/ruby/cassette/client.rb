require "json"
require "net/http"

# The comment at the end of a line lists its uses. A checked one has a plus, and an unchecked one a minus.
def user
  body = JSON.parse(Net::HTTP.get(URI("https://forge.test/user")))
  body.values_at("login", "city", "stars") # +login +city -stars
end
