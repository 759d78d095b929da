# frozen_string_literal: true

require "_httpmut_common/json_text"

module Httpmut
  module Tap
    # In a fork, this path leads to the fork's own folder.
    FOLDER = "#{ENV.fetch("HTTPMUT_SLOT", "")}/tap"
    # Unlike `socket`, the extension by itself requires no gem.
    require "socket.so"
    CONNECT = UNIXSocket.method(:new)

    # Gives the driver's reply, which is empty if no driver listens.
    def self.ask(message)
      connection = CONNECT.call("#{FOLDER}/socket")
      connection.write("#{JSONText.write(message)}\n")
      JSONText.parse(connection.gets("\n") || "{}")
    rescue SystemCallError
      {}
    ensure
      connection&.close
    end

    # `headers` are pairs of a name and a value. A `body` that is no string is left out.
    Request = Struct.new(:verb, :url, :headers, :body)

    # One response on its way to the client.
    class Exchange
      KEPT_REQUEST_BODY = 64 << 10

      # These are nil unless they change. `length` is known once the body has ended.
      attr_reader :status, :reason, :length
      # Pairs of a name and its new value, which is nil if the header is removed.
      attr_reader :changed_headers

      def initialize(request, status, headers)
        body = String === request.body ? request.body.byteslice(0, KEPT_REQUEST_BODY) : ""
        reply = Tap.ask(message: "head", method: request.verb, url: request.url, request_headers: request.headers,
                        request_body: body, status: status.between?(1, 999) ? status : 0, headers: headers)
        @status, @reason, @id = reply.values_at("status", "reason", "id")
        @changed_headers = reply.fetch("headers", [])
      end

      def changes_head?
        status || changed_headers.any?
      end

      def wants_body?
        !@id.nil?
      end

      # Takes the next bytes of the body, and gives those that the client is to get now, one piece at a time.
      def pieces(data, last:)
        reply = wants_body? ? Tap.ask(message: "body", id: @id, data: [data].pack("m0"), last: last) : {}
        @length = reply["length"]
        pieces = reply["pieces"]&.map { |piece| piece.unpack1("m") } || [data.b]
        pieces.reject(&:empty?)
      end
    end
  end
end
