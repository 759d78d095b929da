# frozen_string_literal: true

require "_httpmut_common/libraries"

module Httpmut
  # Shows the taps and the tracer each response of `Net::HTTP`, before its caller has it.
  #
  # Each connection is extended with this module. So it is above WebMock and VCR, which use a subclass, and above
  # any library that patches `request`.
  module Requests
    # The requests that are under way. `request` calls itself once it has opened the connection.
    OPEN = {}.compare_by_identity

    class << self
      # Each gets a response, its request and the URL. `changer` gives the response that is to take its place.
      attr_writer :changer, :watcher

      def pass_on(response, connection, request)
        # A test's double may claim to be a response.
        return response unless ::Net::HTTPResponse === response && ::Net::HTTPGenericRequest === request

        url = url_of(connection, request)
        response = @changer.call(response, request, url) if @changer
        @watcher&.call(response, request, url)
        response
      end

      private

      def url_of(connection, request)
        path = request.path.to_s
        return path if path.match?(%r{\Ahttps?://})

        scheme, usual_port = connection.use_ssl? ? ["https", 443] : ["http", 80]
        host = connection.address.to_s.sub(/\A[\h:]*:[\h:.]*\z/, '[\0]')
        "#{scheme}://#{host}#{":#{connection.port}" unless connection.port == usual_port}#{path}"
      end
    end

    def request(request, *rest, &block)
      return super if OPEN.key?(request)

      begin
        OPEN[request] = true
        given = nil
        watched = block && proc { |response| block.call(given = Requests.pass_on(response, self, request)) }
        response = super(request, *rest, &watched)
        # `Net::HTTP` has read what the block left of the body. A changed response must catch up with that.
        given.read_body if given && !given.equal?(response)
        given || Requests.pass_on(response, self, request)
      ensure
        OPEN.delete(request)
      end
    end

    Libraries.when_defined("Net::HTTP") do |http|
      next unless http.method_defined?(:request)

      Libraries.wrap(http, :initialize) do |connection, original, arguments, block|
        connection.extend(Requests)
        original.call(*arguments, &block)
      end
    end
  end
end
