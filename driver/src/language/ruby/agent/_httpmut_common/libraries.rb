# frozen_string_literal: true

module Httpmut
  # Changes libraries once the tests have loaded them. The agent loads none itself.
  module Libraries
    NAME = Module.instance_method(:name)
    @handlers = {}
    @wrapped = {}

    class << self
      # Calls the block with the class or module of this name, each time that a definition of it has ended.
      def when_defined(name, &handler)
        (@handlers[name] ||= []) << handler
        @watch ||= TracePoint.trace(:end) do |point|
          @handlers[NAME.bind(point.self).call]&.each { |one| one.call(point.self) }
        end
        loaded(name)&.then(&handler)
      end

      # The class or module, unless it has yet to be loaded.
      def loaded(name)
        name.split("::").reduce(Object) do |outer, part|
          break unless outer.const_defined?(part, false) && !outer.autoload?(part)

          outer.const_get(part, false)
        end
      end

      # Puts the block in the place of a method, if there is one. The block gets the receiver, the original
      # bound to it, the arguments and the caller's block. Each block wraps a method only once.
      #
      # A prepended module would make a library that chains the method by an alias recurse for ever.
      def wrap(owner, name, &around)
        original = own_method(owner, name) or return
        key = [owner, name, around.source_location]
        # A method without a source is written in C. So if it was wrapped before, an extension has replaced it.
        return if @wrapped.key?(key) && original.source_location

        @wrapped[key] = true
        is_private = owner.private_method_defined?(name)
        quietly do
          owner.define_method(name) { |*arguments, &block| around.call(self, original.bind(self), arguments, block) }
        end
        owner.__send__(:ruby2_keywords, name)
        owner.__send__(:private, name) if is_private
      end

      # Ruby would warn that a method is redefined.
      def quietly
        verbose = $VERBOSE
        $VERBOSE = nil
        yield
      ensure
        $VERBOSE = verbose
      end

      private

      def own_method(owner, name)
        return unless owner.method_defined?(name) || owner.private_method_defined?(name)

        prepended = owner.ancestors.take_while { |ancestor| !ancestor.equal?(owner) }
        method = owner.instance_method(name)
        method = method.super_method while method && prepended.include?(method.owner)
        method
      end
    end
  end
end
