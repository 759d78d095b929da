# frozen_string_literal: true

module Httpmut
  # Notices where Ruby itself takes a hash's values, or makes a hash, without calling one of its methods.
  module Tracer
    class << self
      # The client's rewritten code calls this for each `**hash`.
      def spread(hash)
        Copies.take_all(hash)
      end

      # It calls this for each literal that has such a part.
      def copied(hash)
        Copies.made(hash)
      end

      # Has all the values inside `value` escape.
      def lose(value, seen = Table.new.compare_by_identity)
        return if !(Hash === value || Array === value) || seen.key?(value)

        seen[value] = true
        Copies.take_all(value, has_escaped: true)
        (Hash === value ? Plain.call(:values, value) : value).each { |inner| lose(inner, seen) }
      end
    end

    # Ruby asks `load_iseq` for the code of each file that it loads.
    module Rewritten
      TEXTS = BRIEF["rewritten"].select { |path, _| path.end_with?(".rb") }

      def load_iseq(path)
        text = TEXTS[Source.of(path)&.path]
        return compile(text, path, Disk.users_file(path)) if text

        super if defined?(super)
      end

      RubyVM::InstructionSequence.singleton_class.prepend(self) if TEXTS.any? && defined?(RubyVM::InstructionSequence)
    end

    Libraries.wrap(Array, :to_h) { |_, original, arguments, block| Copies.made(original.call(*arguments, &block)) }
    Libraries.wrap(Enumerable, :to_h) { |_, original, arguments, block| Copies.made(original.call(*arguments, &block)) }
    Libraries.wrap(Hash.singleton_class, :[]) do |_, original, arguments|
      Copies.made(original.call(*arguments), arguments.first(1))
    end
    # This is for a struct with `keyword_init`.
    Libraries.wrap(Struct, :initialize) do |struct, original, arguments|
      is_spread = arguments.size == 1 && TRACED.key?(arguments.first) && struct.class.inspect.include?("keyword_init")
      original.call(*(is_spread ? [Tracer.spread(arguments.first)] : arguments))
    end
    Libraries.wrap(Kernel, :instance_variable_set) do |_, original, arguments|
      Copies.kept(*arguments) if arguments.size == 2
      original.call(*arguments)
    end
    Libraries.wrap(Marshal.singleton_class, :dump) do |_, original, arguments|
      Tracer.lose(arguments.first)
      original.call(*arguments)
    end
    Libraries.wrap(String, :%) do |template, original, arguments|
      hash = arguments.first
      next original.call(*arguments) unless TRACED.key?(hash)

      keys = template.scan(/%[^%{<\s]*[{<](\w+)[}>]/).flatten.map(&:to_sym)
      original.call(keys.any? && keys.all? { |key| Plain.call(:key?, hash, key) } ? Hashes.slice(hash, :slice, keys) : hash)
    end
  end
end
