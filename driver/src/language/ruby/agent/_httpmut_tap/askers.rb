# frozen_string_literal: true

require "_httpmut_common/sources"
require "_httpmut_tap/exchange"

module Httpmut
  module Tap
    # Tells the driver of each request that a test makes itself, and of the route that serves a request.
    module Askers
      IS_WANTED = Disk.exist?("#{FOLDER}/wants-askers")
      # These files call a test, or a hook of its group.
      RUNNERS = %r{/(rspec/core/example(_group)?|minitest/test|minitest|test/unit/testcase)\.rb\z}.freeze

      class << self
        # `answerer` is nil if that may be a mock.
        def tell_asked(method, url, answerer)
          line = IS_WANTED && asking_line or return
          Tap.ask(message: "asked", method: method, url: url, file: line.source.path, line: line.number, answerer: answerer)
        end

        def tell_routed(method, url, route)
          Tap.ask(message: "routed", method: method, url: url, route: route)
        end

        private

        # The test's line that has led here. Nil if there is none, or if the project's code is in between.
        def asking_line
          frames = caller_locations.take_while { |frame| !RUNNERS.match?(frame.path) }
          own = frames.select { |frame| Source.of(frame.path) }
          is_test = ->(frame) { Source.of(frame.path).test? }
          # The project's code may be around the test.
          own.pop until own.empty? || is_test.call(own.last)
          return if own.empty? || !own.all?(&is_test)

          # The request may be in a block inside the test, as under `assert_difference`.
          asking = own.find { |frame| frame.path == own.last.path && frame.base_label == own.last.base_label }
          Source.of(asking.path).line(asking.lineno)
        end
      end
    end
  end
end
