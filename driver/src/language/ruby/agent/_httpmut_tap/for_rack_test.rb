# frozen_string_literal: true

require "_httpmut_common/libraries"
require "_httpmut_tap/askers"
require "_httpmut_tap/exchange"
require "_httpmut_tap/routes"

module Httpmut
  module Tap
    # The tap on rack-test, which Rails' integration tests use too. It is a middleware around a session's application.
    class ForRackTest
      def initialize(app)
        @app = app
      end

      def call(env)
        # The application may change `env`.
        request = request_of(env)
        status, headers, body = @app.call(env).to_a
        Askers.tell_asked(request.verb, request.url, "application")
        Routes.tell_of_rails(request, env)
        pairs = headers.flat_map { |name, values| Array(values).map { |value| [name.to_s, value.to_s] } }
        exchange = Exchange.new(request, status.to_i, pairs)
        changes = exchange.changed_headers
        if exchange.wants_body? && body.respond_to?(:each)
          body = exchange.pieces(whole(body), last: true)
          changes += [["content-length", exchange.length.to_s]] if exchange.length
        end
        [exchange.status || status, changed(headers, changes), body]
      end

      private

      def request_of(env)
        headers = env.filter_map do |key, value|
          name = key.to_s[/\AHTTP_(.+)|\A(CONTENT_TYPE|CONTENT_LENGTH)\z/] or next
          [name.delete_prefix("HTTP_").downcase.tr("_", "-"), value.to_s]
        end
        input = env["rack.input"]
        Request.new(env["REQUEST_METHOD"], ::Rack::Request.new(env).url, headers, (input.string if input.respond_to?(:string)))
      end

      # rack-test would read all of it too.
      def whole(body)
        text = "".b
        body.each { |piece| text << piece.to_s.b }
        text
      ensure
        body.close if body.respond_to?(:close)
      end

      # The application may use its hash again, and before Rack 3 its names are in any case.
      def changed(headers, changes)
        changes.reduce(headers) do |all, (name, value)|
          own = all.each_key.find { |key| key.to_s.casecmp?(name) } || name.downcase
          all.dup.tap { |copy| value ? copy[own] = value : copy.delete(own) }
        end
      end

      # Before rack-test 2, the second of these has the application.
      ["Rack::Test::Session", "Rack::MockSession"].each do |name|
        Libraries.when_defined(name) do |kind|
          Libraries.wrap(kind, :initialize) do |session, original, arguments, block|
            original.call(*arguments, &block)
            app = session.instance_variable_get(:@app) if session.instance_variable_defined?(:@app)
            session.instance_variable_set(:@app, new(app)) if app
          end
        end
      end
    end
  end
end
