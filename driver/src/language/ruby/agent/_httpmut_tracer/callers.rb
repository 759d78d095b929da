# frozen_string_literal: true

module Httpmut
  module Tracer
    # Finds the line that a read belongs to, by walking up the stack from it.
    module Callers
      # A library that has one of these methods on the stack is only writing values out, for a log or a request.
      WRITERS = %w[to_json generate dump encode to_yaml inspect pretty_print pretty_inspect].freeze
      MOST_HELPERS = 3

      module_function

      # The line that has chosen `key`, past the methods that are given it, and whether a library is in between.
      def reader_of(key)
        is_by_library = false
        Source.each_frame do |_, line|
          next is_by_library = true unless line
          return [line, is_by_library] if line.test? || line.names?(key) || !line.given_key?
        end
      end

      # A further line of the client that names `key`, and has called the line of a helper that doesn't.
      def naming_line(key)
        helpers = 0
        Source.each_frame do |_, line|
          next unless line
          break if line.test? || (helpers += 1) > MOST_HELPERS
          return line if line.names?(key)
        end
      end

      # The line that goes through all values of an object. It is nil if they are only being written out.
      def lister
        Source.each_frame do |frame, line|
          return line if line && !line.forwards?
          break if line.nil? && WRITERS.include?(frame.base_label)
        end
      end

      # Whether the method that has `line` is still running.
      def within?(line)
        Source.each_frame { |_, outer| return true if outer&.definition.equal?(line.definition) }
      end

      # The file of the library that has called the tracer, or nil if the user's code has.
      def calling_library
        Source.each_frame { |frame, line| break (frame.path unless line) } # rubocop:disable Lint/UnreachableLoop -- One frame tells.
      end

      # The members of a note with the client's lines up to the test's. It is nil if the test is the nearest.
      def stack
        lines = []
        test_line = Source.each_frame do |_, line|
          break line.number if line&.test?

          lines << "{#{line.members}}" if line
        end
        %("lines":[#{lines.join(",")}],"test_line":#{JSONText.write(test_line)}) if lines.any?
      end
    end
  end
end
