# Records or replays requests with VCR, and prints what the client received.
# Usage: client.rb record|replay yaml|json "URL..." CASSETTE...
require "json"
require "net/http"
require "vcr"
require "zlib"

mode, serializer, urls, *cassettes = ARGV
VCR.configure do |config|
  config.cassette_library_dir = "."
  config.hook_into :webmock
end

cassettes.each do |cassette|
  options = { record: mode == "record" ? :all : :none, serialize_with: serializer.to_sym }
  options[:preserve_exact_body_bytes] = true if serializer == "json"
  seen = VCR.use_cassette(cassette.sub(/\.\w+\z/, ""), options) do
    urls.split.map do |url|
      # With this header given, Net::HTTP leaves a compressed body as it is.
      response = Net::HTTP.get_response(URI(url), { "Accept-Encoding" => "gzip" })
      body = (response.body || "").b
      body = Zlib.gunzip(body) if body.start_with?("\x1f\x8b".b)
      { status: response.code.to_i, headers: response.each_header.to_h, body: body.force_encoding("UTF-8") }
    end
  end
  puts JSON.generate(seen)
end
