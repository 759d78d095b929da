# frozen_string_literal: true

# httpmut's plugin for RSpec and Minitest, which every Ruby process loads first. It notes what each test
# did and, when httpmut has started the runner directly, runs only the requested tests.
# `docs/agent.md` describes its requests and notes.
#
# No part of the agent requires a gem, since Bundler has yet to choose their versions.
require "_httpmut_common/disk"
require "_httpmut_common/json_text"
require "_httpmut_common/libraries"
require "_httpmut_common/running"

module Httpmut
  SELECTING = ENV["HTTPMUT_SELECT"] == "ruby"
  TAPPING = ENV.key?("HTTPMUT_TAPS")
  MESSAGE_LIMIT = 4000
  MOST_FRAMES = 40
  MOST_PAUSES = 50
  FOLDER = File.dirname(__dir__)
  # This is saved now, because tests replace it with a fake.
  CLOCK = Process.method(:clock_gettime)
  # Bundler gives the process another title, which overwrites its command line.
  START = [Dir.pwd, File.readlink("/proc/self/exe"), *File.binread("/proc/self/cmdline").split("\0", -1)[1...-1]].freeze
  START_ENVIRONMENT = ENV.map { |name, value| "#{name}=#{value.b}" }.freeze

  # Writes notes.
  module Notes
    module_function

    def note(kind, fields = {})
      Disk.append(LOG, "N #{JSONText.write({ plugin: "ruby", process: Process.pid, note: kind, **fields })}\n")
    end

    def start(test)
      note("start", test: Running.test = test)
      now
    end

    def result(test, outcome, started, error)
      Running.test = nil
      note("result", test: test, outcome: outcome, seconds: (now - started).round(6), **(error ? Failures.describe(error) : {}))
    end

    def name(file, titles)
      name = "#{Disk.relative(file.to_s)}::#{titles.join(" > ")}"
      JSONText.utf8(name).gsub(/[\x00-\x1f]/, " ")
    end

    def now
      CLOCK.call(Process::CLOCK_MONOTONIC)
    end
  end

  # Describes the exception that failed a test.
  module Failures
    ASSERTION = /\A(Minitest::Assertion|RSpec::(Expectations|Mocks)::)/.freeze
    STATUS_CHECK = /\A(Net::HTTPExceptions|OpenURI::HTTPError|Faraday::(Client|Server)Error|RestClient::ExceptionWithResponse)\z/.freeze
    # Ruby raises these by itself, so one is raised on purpose only by a line that names it.
    BUILT_IN = /\A(Name|NoMethod|Type|Key|Index|Argument|ZeroDivision)Error\z/.freeze

    # For each complaint of RSpec's `not_to raise_error`, the error that was raised.
    UNWANTED = {} # rubocop:disable Style/MutableConstant

    module_function

    def watch_matcher(raise_error)
      Libraries.wrap(raise_error, :failure_message_when_negated) do |matcher, original|
        original.call.tap { |complaint| UNWANTED[complaint] = matcher.instance_variable_get(:@actual_error) }
      end
    end

    def describe(error)
      error = UNWANTED.delete(error.message) || error
      entries = (error.backtrace || []).map(&:scrub).grep_v(%r{/_httpmut_})
      frames = entries.first(MOST_FRAMES).map do |entry|
        file, line, label = entry.match(/\A(.*?):(\d+)(?::in [`'](.*)')?/)&.captures
        { file: Disk.users_file(file).to_s, line: line.to_i, function: label.to_s[/[^ #.]*\z/] }
      end
      # A method that is written in C has a frame of its own, at the line of its caller.
      frames = frames.chunk { |frame| frame.values_at(:file, :line) }.map { |_, alike| alike.last }
      thrown = { type: error.class.to_s, by: thrown_by(error, frames.first), frames: frames }
      { raised: "#{error.class}: #{error.message}".slice(0, MESSAGE_LIMIT), thrown: thrown }
    end

    def thrown_by(error, innermost)
      names = error.class.ancestors.map(&:to_s)
      return "assertion" if innermost.nil? || names.any?(ASSERTION)
      return "status-check" if names.any?(STATUS_CHECK)

      text = Disk.read(innermost[:file]).to_s.lines[innermost[:line] - 1].to_s
      "statement" if text.match?(/\b(raise|fail)\b/) && (!BUILT_IN.match?(error.class.to_s) || text.include?(error.class.to_s))
    end
  end

  # Cuts short the back-off that a changed response makes a client begin.
  module Pauses
    PROBE = SELECTING || ENV.fetch("HTTPMUT_MUTANT", "baseline") != "baseline"

    class << self
      def back_off?(seconds, caller)
        test = Running.test
        return false unless test && seconds.is_a?(Numeric) && seconds >= 0.01 && Thread.current == Thread.main

        file = Disk.relative(caller.path)
        return false if Disk.users_file(caller.path) && file.match?(JSONText.utf8(Disk.read("#{FOLDER}/test-path")))

        pause = "#{file}:#{caller.lineno} #{test}\n".b
        return false if PROBE && Disk.read("#{FOLDER}/pauses").include?(pause)

        step = PROBE ? Disk.read(LOG).rpartition('"note":"done"').last : ""
        changed = step.match?(/^(S \d|D \d+ \d+ \d)/)
        Disk.append("#{FOLDER}/pauses", pause) unless changed
        changed && step.rpartition('"note":"start"').last.scan('"note":"paused"').size < MOST_PAUSES && Notes.note("paused", test: test)
      end

      def watch
        [Kernel, Kernel.singleton_class].each do |home|
          original = home.instance_method(:sleep)
          # A method that has a source is the tests' own.
          next if original.source_location

          home.remove_method(:sleep)
          home.define_method(:sleep) do |*time|
            original.bind(self).call(*(Pauses.back_off?(time.first, caller_locations(1, 1).first) ? [0.001] : time))
          end
          home.send(:private, :sleep) if home == Kernel
        end
      end
    end
  end

  # Runs the requested tests, once or in a fork for each step.
  module Steps
    module_function

    # The block runs the tests, and gives an exit code.
    def run(runner, &tests)
      ENV["HTTPMUT_RUNNER"] = runner
      Pauses.watch
      unless SELECTING
        record_start(runner)
        return tests.call
      end
      ENV.key?("HTTPMUT_STEPS") ? serve(&tests) : run_and_exit(&tests)
    end

    def requested?(test)
      @requested.nil? || @requested.key?(test)
    end

    # Nothing that is left to do at the exit matters, and a coverage limit would fail a selection.
    def run_and_exit
      read_step
      code = yield
      [$stdout, $stderr].each(&:flush)
      exit!(code)
    end

    def read_step
      file = File.join(File.dirname(LOG), "tests.json")
      return unless File.exist?(file)

      step = JSONText.parse(Disk.read(file).lines.first)
      ENV["HTTPMUT_MUTANT"] = step["name"]
      @requested = step["lists"].flatten.to_h { |name| [name, true] }
    end

    def serve(&tests)
      steps = File.open(ENV.delete("HTTPMUT_STEPS"))
      replies = ENV.delete("HTTPMUT_REPLIES")
      ready = Thread.list.one? ? Process.pid : "where it would be forked, the test process has several threads"
      # Without this, the first collection in every fork would go through all that has been loaded.
      3.times { GC.start }
      File.write(replies, "#{ready}\n")
      File.write(replies, "#{run_in_fork(&tests)}\n") while steps.gets
      exit!(0)
    end

    def run_in_fork(&tests)
      child = fork do
        Process.setpgid(0, 0)
        run_and_exit(&tests)
      rescue Exception => e # rubocop:disable Lint/RescueException -- The parent's exit handlers must not run here.
        exit!(e.is_a?(SystemExit) ? e.status : 1)
      end
      status = Process.wait2(child).last
      end_group(child)
      Notes.note("done")
      status.exitstatus || (128 + status.termsig)
    end

    def end_group(leader)
      Process.kill(:KILL, -leader)
    rescue Errno::ESRCH
      nil
    end

    # `docs/agent.md` describes the record.
    def record_start(runner)
      return unless Disk.exist?("#{FOLDER}/records")

      folder = "#{FOLDER}/records/#{runner}.#{Process.pid}.#{Notes.now}"
      Dir.mkdir(folder)
      Disk.append("#{folder}/start", START.map { |word| "#{word.b}\0" }.join)
      Disk.append("#{folder}/environment", START_ENVIRONMENT.map { |pair| "#{pair.b}\0" }.join)
    end
  end

  # Hears from RSpec's reporter.
  class RSpecListener
    EVENTS = %i[example_group_started example_group_finished example_started example_finished].freeze

    # RSpec describes an example without a title only once it has run, so the names are taken before.
    attr_reader :names

    def initialize(examples)
      @names = examples.to_h do |example|
        title = example.metadata[:description].to_s
        title = "example #{example.metadata[:scoped_id]}" if title.empty?
        [example, Notes.name(example.metadata[:rerun_file_path], titles(example.example_group) << title)]
      end
    end

    def example_group_started(event)
      Notes.note("enter")
      Notes.note("owner", name: Notes.name(event.group.metadata[:file_path], titles(event.group))) if TAPPING
    end

    def example_group_finished(_event)
      Notes.note("owner", name: nil) if TAPPING
      Notes.note("leave")
    end

    def example_started(event)
      @started = Notes.start(@names.fetch(event.example, event.example.id))
    end

    def example_finished(event)
      result = event.example.execution_result
      outcome = result.status == :pending ? "skipped" : result.status.to_s
      Notes.result(@names.fetch(event.example, event.example.id), outcome, @started, result.exception)
    end

    private

    def titles(group)
      group.parent_groups.reverse.map(&:description)
    end
  end

  # Leaves out the reports that nobody will read. Laying out a failure takes far longer than a test.
  module RSpecReporter
    def notify(event, notification)
      super unless %i[dump_failures dump_pending dump_summary].include?(event)
    end
  end

  # Goes before RSpec's runner, which has loaded the files when it gets to `run_specs`.
  module RSpecRunner
    def run_specs(groups)
      return super if ENV.key?("HTTPMUT_RUNNER")

      examples = groups.flat_map(&:descendants).map(&:filtered_examples)
      listener = RSpecListener.new(examples.flatten)
      configuration.force(fail_fast: false) if SELECTING
      configuration.reporter.extend(RSpecReporter) if SELECTING && !ENV.key?("HTTPMUT_REPLAY")
      configuration.reporter.register_listener(listener, *RSpecListener::EVENTS)
      Steps.run("RSpec") do
        examples.each { |list| list.select! { |example| Steps.requested?(listener.names[example]) } }
        super(groups.select { |group| group.descendants.any? { |inner| inner.filtered_examples.any? } })
      end
    end
  end

  # Goes before `Minitest.run`, which is called once the files are loaded.
  module MinitestRunner
    def run(*)
      return super if ENV.key?("HTTPMUT_RUNNER") || !defined?(::Minitest::Test)

      ::Minitest::Test.prepend(MinitestTest)
      ::Minitest::Test.singleton_class.prepend(MinitestClass)
      Steps.run("Minitest") { super ? 0 : 1 }.zero?
    end
  end

  # Chooses the tests of a class.
  module MinitestClass
    def runnable_methods
      super.select { |method| Steps.requested?(httpmut_name(method)) }
    end

    def httpmut_name(method)
      Notes.name(httpmut_file(method), [name, method])
    end

    # A helper that makes tests of blocks is where Ruby finds their methods, but the tests are in the class's file.
    def httpmut_file(method)
      file, line = instance_method(method).source_location
      home = Object.const_source_location(name)&.first || file
      home != file && Disk.read(file).lines[line - 1].include?("define_method") ? home : file
    rescue NameError, TypeError
      # The class of a `describe` is no constant.
      file
    end
  end

  # Notes what one test does.
  module MinitestTest
    def run
      test = self.class.httpmut_name(name)
      started = Notes.start(test)
      super.tap do |result|
        outcome = result.passed? ? "passed" : "failed"
        Notes.result(test, result.skipped? ? "skipped" : outcome, started, result.failure&.error)
      end
    end
  end

  # A runner is changed as soon as its class or module has been defined.
  if LOG && !ENV.key?("HTTPMUT_RUNNER")
    Libraries.when_defined("RSpec::Core::Runner") { |runner| runner.prepend(RSpecRunner) }
    Libraries.when_defined("RSpec::Matchers::BuiltIn::RaiseError") { |matcher| Failures.watch_matcher(matcher) }
    Libraries.when_defined("Minitest") { |minitest| minitest.singleton_class.prepend(MinitestRunner) }
  end
  # These make Minitest and Rails run one test at a time, so that the log tells which test did what.
  ENV.update("MT_CPU" => "1", "PARALLEL_WORKERS" => "1") if SELECTING || TAPPING
end
