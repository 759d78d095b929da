# frozen_string_literal: true

module Httpmut
  module Tracer
    # Has the methods of `Hash` tell the tracer about the hashes in `TRACED`.
    #
    # A subclass or a singleton would show in `instance_of?` and in Marshal's bytes, and would be lost in a copy. So the
    # methods of all hashes are replaced, by ones that look the hash up and otherwise call the original.
    module Hashes
      # The operation below that stands in for each method.
      OPERATIONS = {
        dig: %i[dig], fetch: %i[fetch], values_at: %i[values_at], fetch_values: %i[fetch_values], slice: %i[slice],
        delete: %i[delete], assoc: %i[assoc], to_proc: %i[to_proc],
        ask: %i[key? has_key? include? member?],
        list_keys: %i[keys each_key],
        list_values: %i[each each_pair each_value values to_a flatten any? value? has_value? key rassoc],
        shift: %i[shift],
        filter: %i[select filter reject select! filter! reject! keep_if delete_if],
        transform: %i[to_h transform_keys transform_values transform_keys! transform_values! invert],
        look: %i[inspect to_s]
      }.freeze
      # These also matter if only an argument is traced.
      COMPARING = %i[== eql? <= >= < >].freeze
      COPYING = %i[merge merge! update replace initialize_copy compact except].freeze
      # A block that goes by the keys alone, or only drops the empty values.
      IGNORES_VALUES = /\|\s*\w+\s*,\s*_\w*\s*\||\.(nil|blank|present|empty)\?\s*\}/.freeze

      class << self
        def get(hash, key)
          value = Reads.read(hash, key, "optional")
          ABSENT.equal?(value) ? default(hash, key) : value
        end

        def store(hash, key, value)
          old = Plain.value(hash, key)
          Plain.call(:store, hash, key, value)
          Copies.stored(hash, key, value, old) unless Names.looking?
          value
        end

        def dig(hash, name, keys)
          return Plain.call(name, hash) if keys.empty?

          [get(hash, keys.first)].dig(0, *keys.drop(1))
        end

        def fetch(hash, name, arguments, &block)
          return Plain.call(name, hash, *arguments) unless arguments.size.between?(1, 2)

          key, *default = arguments
          value = Reads.read(hash, key, block.nil? && default.empty? ? "required" : "optional", *default)
          ABSENT.equal?(value) ? Plain.call(name, without(hash, key), *arguments, &block) : value
        end

        def values_at(hash, _name, keys)
          keys.map { |key| get(hash, key) }
        end

        def fetch_values(hash, _name, keys, &block)
          keys.map { |key| fetch(hash, :fetch, [key], &block) }
        end

        # The line names the keys, so it reads them.
        def slice(hash, name, keys)
          part = Plain.call(name, hash, *keys)
          keys.each do |key|
            value = Reads.read(hash, key, "optional")
            ABSENT.equal?(value) ? Plain.call(:delete, part, key) : Plain.call(:store, part, key, value)
          end
          Copies.made(part)
        end

        def delete(hash, name, arguments, &block)
          value = arguments.size == 1 ? Reads.read(hash, arguments.first, "optional") : ABSENT
          is_withheld = ABSENT.equal?(value) && Plain.call(:key?, hash, *arguments)
          own = Plain.call(name, hash, *arguments, &block)
          TRACED[hash].origins.delete(arguments.first)
          ABSENT.equal?(value) ? (own unless is_withheld) : value
        end

        def assoc(hash, name, arguments)
          pair = Plain.call(name, hash, *arguments)
          value = Reads.read(hash, arguments.first, "optional")
          ABSENT.equal?(value) ? nil : [pair.first, value]
        end

        def to_proc(hash, _name, _arguments)
          ->(key) { get(hash, key) }
        end

        def ask(hash, name, arguments)
          return Plain.call(name, hash, *arguments) unless arguments.size == 1

          !ABSENT.equal?(Reads.read(hash, arguments.first, "presence"))
        end

        def list_keys(hash, name, arguments, &block)
          unless Names.looking?
            TRACED[hash].is_listed = true
            Reads.look(hash) if Callers.lister&.test?
          end
          Plain.call(name, hash, *arguments, &block)
        end

        def list_values(hash, name, arguments, &block)
          # An enumerator comes back here once it is used, and `any?` by itself only counts.
          needs_block = name.start_with?("each") || (name == :any? && arguments.empty?)
          given = needs_block && !block ? hash : Copies.take_all(hash)
          result = Plain.call(name, given, *arguments, &block)
          result.equal?(given) ? hash : result
        end

        def shift(hash, name, arguments)
          key, value = Plain.pairs(hash).first
          line = Callers.lister
          Copies.take([[key, value, TRACED[hash].origins[key]]], line) if line
          Plain.call(name, hash, *arguments)
        end

        def filter(hash, name, arguments, &block)
          return Plain.call(name, hash, *arguments) unless block

          uses_values = !Callers.calling_library && !Callers.lister&.text&.match?(IGNORES_VALUES)
          given = uses_values ? Copies.take_all(hash, has_escaped: true) : hash
          in_place(hash, given, name, arguments, [hash], &block)
        end

        def transform(hash, name, arguments, &block)
          return Copies.made(Plain.call(name, hash), [hash]) if name == :to_h && !block && !hash.instance_of?(Hash)
          return Plain.call(name, hash) if !block && arguments.empty? && name != :invert

          is_head = Heads::Head === TRACED[hash].home
          given = Copies.take_all(hash)
          TRACED.delete(hash) if name.end_with?("!") && !is_head
          in_place(hash, given, name, arguments, is_head ? [hash] : [], &block)
        end

        def look(hash, name, arguments)
          Reads.look(hash)
          Plain.call(name, hash, *arguments)
        end

        private

        # Calls the method on the values that are `given`, and has `hash` follow if the method changes its receiver.
        def in_place(hash, given, name, arguments, sources, &block)
          result = Plain.call(name, given, *arguments, &block)
          return Copies.made(result, sources) unless result.nil? || result.equal?(given)

          Plain.call(:replace, hash, given) unless given.equal?(hash)
          Copies.made(hash, sources)
          result && hash
        end

        def without(hash, key)
          Plain.call(:key?, hash, key) ? {} : hash
        end

        def default(hash, key)
          Plain.call(:[], without(hash, key), key)
        end

        # The original stays under a private name, since calling that is several times as fast as binding it.
        def replace(name, parameters, body)
          return unless Hash.method_defined?(name) || name == :initialize_copy

          original = "__httpmut_#{name.to_s.unpack1("H*")}"
          Hash.alias_method(original, name)
          Hash.__send__(:private, original)
          definition = "def #{name}(#{parameters}); #{body.gsub("ORIGINAL", "#{original}(#{parameters})")}; end"
          Libraries.quietly { Hash.class_eval(definition.gsub(/\b(?=TRACED|Hashes|Copies|Reads)/, "#{Tracer}::"), __FILE__, __LINE__) }
        end
      end

      replace(:[], "key", "TRACED.key?(self) ? Hashes.get(self, key) : ORIGINAL")
      %i[[]= store].each do |name|
        replace(name, "key, value", "Copies::OPEN.empty? && !TRACED.key?(self) ? ORIGINAL : Hashes.store(self, key, value)")
      end
      OPERATIONS.each do |operation, names|
        names.each do |name|
          traced = "Hashes.#{operation}(self, :#{name}, arguments, &block)"
          replace(name, "*arguments, &block", "TRACED.key?(self) ? #{traced} : ORIGINAL")
        end
      end
      COMPARING.each do |name|
        replace(name, "other", "Reads.compare(self, other) if TRACED.key?(self) || TRACED.key?(other); ORIGINAL")
      end
      COPYING.each do |name|
        replace(name, "*others, &block", <<~RUBY)
          result = ORIGINAL
          is_plain = Copies::OPEN.empty? && !TRACED.key?(self) && others.none? { |other| TRACED.key?(other) }
          is_plain ? result : Copies.made(result, [self, *others])
        RUBY
      end
    end
  end
end
