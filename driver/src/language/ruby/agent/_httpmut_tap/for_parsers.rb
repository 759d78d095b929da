# frozen_string_literal: true

require "_httpmut_common/parsers"
require "_httpmut_tap/exchange"

module Httpmut
  module Tap
    # The tap on JSON parsers. It sees the text that a test hands to the client past `Net::HTTP`.
    module ForParsers
      LARGEST_TEXT = 32 << 20
      # These parse a response for their caller, which may have come from a stub of their own.
      HTTP_LIBRARIES = %r{/(faraday\w*|httparty|sawyer|http)[/.]}.freeze

      class << self
        def call(text)
          is_wanted = text.bytesize <= LARGEST_TEXT && text.byteslice(0, 64).b.match?(/\A\s*[\[{]/) &&
                      !text.equal?(@written) && Disk.exist?("#{FOLDER}/wants-text")
          parser = is_wanted && client_that_parses
          (parser && Tap.ask(message: "text", parser: parser, text: text)["text"]) || text
        end

        # JSON that the client has written itself is no response.
        def remember(text)
          line, = Source.nearest
          @written = text if line && !line.test?
        end

        private

        # The client's file, unless it parses a file, or anything while it is being loaded.
        def client_that_parses
          line, libraries = Source.nearest
          return if line.nil? || line.test? || line.text.match?(/\b(File|IO)\.|\bload_file\b/)

          caller = libraries.find { |frame| !Parsers::FOR_CALLER.match?(frame.path) }
          return if caller && !HTTP_LIBRARIES.match?(caller.path)

          Source.each_frame do |frame, outer|
            break if outer&.test?
            return nil if outer && frame.base_label.start_with?("<top", "<class:", "<module:")
          end
          line.source.path
        end
      end

      Parsers.changer = self
      Parsers.after_writing { |_, text| remember(text) }
    end
  end
end
