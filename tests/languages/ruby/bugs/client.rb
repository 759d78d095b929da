require "json"
require "net/http"

module Forge
  class Error < StandardError; end

  module_function

  def ask(path)
    Net::HTTP.get_response(URI("https://forge.test/#{path}"))
  end

  def get(path)
    response = ask(path)
    raise Error, response.code unless response.is_a?(Net::HTTPSuccess)

    JSON.parse(response.body)
  end

  def author(number)
    get("commits/#{number}")["author"]["login"]
  end

  def message(number)
    get("commits/#{number}")["mesage"]
  end

  def short_sha(number)
    get("commits/#{number}")["sha"].chars.first
  end

  def short_sha_in(text)
    JSON.parse(text)["sha"].chars.first
  end

  def date(number)
    get("commits/#{number}")[:date]
  end

  def star
    ask("star")
    :starred
  end

  def raw_star
    return ask("star")
  end
end
