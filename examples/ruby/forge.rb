require "json"
require "net/http"

# A small client for a code-hosting API.
module Forge
  API = "http://localhost:18765".freeze
  Repository = Struct.new(:name, :forks, :watchers)

  def self.repository(name)
    response = Net::HTTP.get_response(URI("#{API}/repos/#{name}"))
    response.value
    body = JSON.parse(response.body)
    Repository.new(body.fetch("name"), body.fetch("forks_count"), body.fetch("watchers_count"))
  end
end
