# frozen_string_literal: true

require "_httpmut_common/running"

module Httpmut
  module Tracer
    # A hash for the tracer's own use. It keeps the methods that `Hash` had before the tracer came.
    class Table < Hash
      Hash.public_instance_methods(false).each { |name| alias_method name, name }
    end

    FOLDER = File.dirname(File.dirname(__dir__))
    BRIEF = JSONText.parse(Disk.read("#{FOLDER}/brief.json"))
    HANDING = BRIEF["is_handing"]
    Source.test_files = BRIEF["test_files"]

    # Writes the tracer's notes.
    module Notes
      PROCESS = Process.method(:pid)
      @written = Table.new

      class << self
        # Each of `members` is a part of the note's object, as JSON. A test writes each note once.
        def note(kind, *members)
          return if HANDING

          text = %({"#{kind}":{#{members.join(",")},#{@test ||= JSONText.members(test: Running.test)}}}\n)
          # Responses that look alike are told apart by the order of their requests.
          return if kind != "requested" && @written.key?(text)

          @written[text] = true
          Disk.append("#{FOLDER}/notes/ruby-#{PROCESS.call}", text)
        end

        # A read that is not the client's has no line.
        def read(kind, line, about, **fields)
          return if HANDING

          note(kind, *(line.members if line && !line.test?), about, *(JSONText.members(fields) unless fields.empty?))
        end

        def forget
          @written.clear
          @test = nil
        end
      end
    end

    @finishers = []

    # The block is called before the running test changes. It may still write notes for that test.
    def self.at_end_of_turn(&finisher)
      @finishers << finisher
    end

    def self.end_turn
      @finishers.each(&:call)
      Notes.forget
    end

    Running.before_change { end_turn }
    at_exit { end_turn }
  end
end
