# frozen_string_literal: true

require "_httpmut_common/requests"
require "_httpmut_tap/askers"
require "_httpmut_tap/exchange"

module Httpmut
  module Tap
    # The tap on `Net::HTTP`. The client gets a twin of a response that changes, since the class of a response
    # depends on its status, and since a test may use its own response again.
    module ForNetHTTP
      # The body of a twin comes in pieces from `@httpmut_pieces`, the first time that it is read.
      module Twin
        def read_body(buffer = nil, &block)
          return super unless instance_variable_defined?(:@httpmut_pieces)
          raise ArgumentError, "both arg and block given for HTTP method" if buffer && block

          pieces = remove_instance_variable(:@httpmut_pieces)
          target = block ? ::Net::ReadAdapter.new(block) : buffer
          @body = pieces.call(target)
        end
      end

      class << self
        def call(response, request, url)
          is_read = response.instance_variable_get(:@read)
          # A response that a test has built may have no body to read.
          return response unless is_read || response.instance_variable_get(:@socket)

          headers = response.each_header.to_a
          headers.reject! { |name, _| name == "content-encoding" } if !is_read && will_inflate?(response)
          sent = Request.new(request.method.to_s, url, request.each_header.to_a, request.body)
          Askers.tell_asked(sent.verb, url, nil)
          exchange = Exchange.new(sent, response.code.to_i, headers)
          return response unless exchange.changes_head? || exchange.wants_body?

          is_read ? with_whole_body(response, exchange) : with_streamed_body(response, exchange)
        end

        private

        def will_inflate?(response)
          response.decode_content && !response.key?("content-range") &&
            response["content-encoding"].to_s.match?(/\A(deflate|(x-)?gzip|none|identity)\z/i)
        end

        # WebMock's `read_body` works only once, so the body is taken from its variable.
        def with_whole_body(response, exchange)
          body = response.instance_variable_get(:@body)
          return response unless body.nil? || String === body

          pieces = exchange.pieces(body || "", last: true)
          return response if !exchange.changes_head? && pieces.size <= 1 && pieces.join == body.to_s.b

          twin = twin_of(response, exchange)
          whole = joined(twin, pieces, body, exchange)
          twin.instance_variable_set(:@body, whole)
          give_body(twin) do |target|
            (pieces.one? ? [whole].compact : pieces).each { |piece| target << piece.dup } if target
            (target if whole) || whole
          end
        end

        def with_streamed_body(response, exchange)
          twin = twin_of(response, exchange)
          give_body(twin) do |target|
            twin.delete("content-encoding") if will_inflate?(response)
            if target && !response.instance_variable_get(:@read)
              had_body = response.read_body { |data| exchange.pieces(data, last: false).each { |piece| target << piece } }
              exchange.pieces("", last: true).each { |piece| target << piece }
              target if had_body
            else
              body = response.read_body
              joined(twin, exchange.pieces(body || "", last: true), body, exchange)
            end
          end
        end

        # The twin's body, in the encoding of the `original` one. This also corrects its length.
        def joined(twin, pieces, original, exchange)
          twin["content-length"] = exchange.length.to_s if exchange.length
          return if exchange.status ? !twin.class.body_permitted? : original.nil? && pieces.empty?

          pieces.join.force_encoding(original&.encoding || "BINARY")
        end

        def give_body(twin, &pieces)
          twin.instance_variable_set(:@httpmut_pieces, pieces)
          twin.extend(Twin)
        end

        def twin_of(response, exchange)
          code = exchange.status&.to_s
          twin = (code ? ::Net::HTTPResponse.__send__(:response_class, code) : response.class).allocate
          own = { :@read => true, :@socket => nil, :@header => response.to_hash }
          own.update(:@code => code, :@message => exchange.reason.to_s) if code
          response.instance_variables.each { |name| twin.instance_variable_set(name, response.instance_variable_get(name)) }
          own.each { |name, value| twin.instance_variable_set(name, value) }
          exchange.changed_headers.each { |name, value| twin[name] = value }
          twin
        end
      end

      Requests.changer = self
    end
  end
end
