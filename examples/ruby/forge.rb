require "json"
require "net/http"

# A small client for a code-hosting API.
module Forge
  API = "http://localhost:18765".freeze
  Repository = Struct.new(:name, :forks, :watchers)

  def self.repository(name)
    response = Net::HTTP.get_response(URI("#{API}/repos/#{name}"))
    response.value
    Repository.new(*JSON.parse(response.body).values_at("name", "forks_count", "watchers_count"))
  end
end
