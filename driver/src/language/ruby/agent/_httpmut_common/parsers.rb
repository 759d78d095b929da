# frozen_string_literal: true

require "_httpmut_common/libraries"
require "_httpmut_common/running"

module Httpmut
  # Shows the taps and the tracer each JSON text that is parsed or written. MultiJson, Faraday, HTTParty and the
  # like all call one of these.
  module Parsers
    PARSING = {
      "JSON" => %i[parse parse!],
      "Oj" => %i[load safe_load strict_load compat_load],
      "Yajl::Parser" => %i[parse]
    }.freeze
    WRITING = { "JSON" => %i[generate pretty_generate dump], "Oj" => %i[dump generate] }.freeze
    # The modules that give containers their `to_json`.
    GENERATORS = %w[Hash Array].map { |kind| "JSON::Ext::Generator::GeneratorMethods::#{kind}" }.freeze
    # The files of the libraries that parse for their caller.
    FOR_CALLER = %r{/(json|multi_json|oj|yajl)[/.]}.freeze

    @writing_listeners = []

    class << self
      # `changer` gives the text that is to be parsed in place of its argument. `watcher` gets that text, and a
      # block that parses it and gives the value.
      attr_writer :changer, :watcher

      # The block gets a value and its text.
      def after_writing(&listener)
        @writing_listeners << listener
      end

      private

      def watch_all
        PARSING.each { |name, methods| each_method(name, methods) { |owner, method| watch_parser(owner, method) } }
        WRITING.each { |name, methods| each_method(name, methods) { |owner, method| watch_writer(owner, method) } }
        GENERATORS.filter_map { |name| Libraries.loaded(name) }.each { |owner| watch_writer(owner, :to_json) }
      end

      def each_method(name, methods)
        owner = Libraries.loaded(name)&.singleton_class
        methods.each { |method| yield owner, method } if owner
      end

      def watch_parser(owner, method)
        Libraries.wrap(owner, method) do |_, original, arguments, block|
          text, *options = arguments
          next original.call(*arguments, &block) unless String === text

          text = @changer.call(text) if @changer
          parse = proc { original.call(text, *options, &block) }
          @watcher ? @watcher.call(text, &parse) : parse.call
        end
      end

      def watch_writer(owner, method)
        Libraries.wrap(owner, method) do |receiver, original, arguments, block|
          text = original.call(*arguments, &block)
          @writing_listeners.each { |listener| listener.call(method == :to_json ? receiver : arguments.first, text) }
          text
        end
      end
    end

    PARSING.each_key { |name| Libraries.when_defined(name) { watch_all } }
    # `Oj.mimic_JSON` replaces methods without opening their module.
    Running.before_change { watch_all unless Running.test }
  end
end
