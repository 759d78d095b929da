# frozen_string_literal: true

require "_httpmut_common/disk"
require "_httpmut_common/json_text"

module Httpmut
  # One of the user's files. `path` is from the working folder.
  class Source
    @by_name = {}

    class << self
      # Further files that hold tests.
      attr_writer :test_files

      # Takes the folder that has `files.json`.
      def set_up(folder)
        @folder = folder
      end

      # The user's file that a frame names, or nil for a library's.
      def of(name)
        @by_name.fetch(name) { @by_name[name] = find(name) }
      end

      # Yields each frame of the caller's stack outside the agent, from the innermost. The frame comes with
      # its `Line`, or nil if it is a library's. A line is yielded once, though it may have several frames.
      def each_frame
        last = nil
        # Most walks end soon, and the whole stack is deep.
        [[1, 14], [15]].each do |range|
          (caller_locations(range.first + 2, *range.drop(1)) || []).each do |frame|
            line = of(frame.path)&.line(frame.lineno)
            next if line ? line.equal?(last) : frame.path.nil? || frame.path.match?(%r{/_httpmut_|\A<internal:})

            last = line
            yield frame, line
          end
        end
        nil
      end

      # The innermost line of the user's, and the frames of the libraries that it has called.
      def nearest
        libraries = []
        each_frame { |frame, line| line ? (return [line, libraries]) : libraries << frame }
        [nil, libraries]
      end

      private

      def find(name)
        real = Disk.users_file(name) or return
        @files ||= JSONText.parse(Disk.read("#{@folder}/files.json"))
        @test_path ||= Regexp.new(@files["test_path"])
        path = relative(real, @files["working_folder"].chomp("/"))
        # The script that the command starts is a test. One that a test starts may be the client.
        is_script = !STARTED_BY_TEST && real == Disk.users_file(SCRIPT)
        new(path, real, is_script || @test_path.match?(path) || @test_files&.include?(path))
      end

      def relative(path, folder)
        return path.delete_prefix("#{folder}/") if path.start_with?("#{folder}/")

        "../#{relative(path, folder.rpartition("/").first)}"
      end
    end

    SCRIPT = $PROGRAM_NAME.dup
    STARTED_BY_TEST = ENV.key?("HTTPMUT_RUNNER")

    attr_reader :path

    def initialize(path, real, is_test)
      @path = path
      @real = real
      @is_test = is_test
      @lines = []
    end

    def test?
      @is_test
    end

    def text
      @text ||= JSONText.utf8(Disk.read(@real) || "")
    end

    def texts
      @texts ||= text.lines(chomp: true)
    end

    def line(number)
      @lines[number] ||= Line.new(self, number) if number.positive?
    end
  end

  # A line of one of the user's files. There is one object for each.
  class Line
    attr_reader :source, :number

    def initialize(source, number)
      @source = source
      @number = number
    end

    def test?
      source.test?
    end

    def text
      source.texts[number - 1] || ""
    end
  end
end
