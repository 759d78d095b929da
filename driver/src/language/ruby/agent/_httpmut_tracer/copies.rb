# frozen_string_literal: true

module Httpmut
  module Tracer
    # Follows values into copies. A line that goes through an object's values without naming their keys *takes* them.
    # A taken value that has not turned up in another hash when the test ends has escaped at that line.
    module Copies
      # `library` is the file of the library that took the value for the line, if one did.
      Taken = Tracer.record(:value, :origin, :line, :library, :is_copied, :has_escaped)

      # The values that are taken and not yet copied, by the plain form of their keys.
      OPEN = Table.new
      @all = []
      @by_value = Table.new.compare_by_identity
      @plain_keys = Table.new

      class << self
        # `entries` has a key, a value and its origin for each. Gives the values that the line is to get.
        def take(entries, line, has_escaped: false)
          library = Callers.calling_library
          entries.map do |key, value, origin|
            next value unless origin

            value = Handing.handed(line, "body", origin.key, value) unless line.test?
            next value if ABSENT.equal?(value)

            @all << (taken = Taken.new(value, origin, line, library, false, has_escaped))
            (OPEN[plain(key)] ||= []) << taken
            @by_value[value] = taken if unique?(value)
            value
          end
        end

        # Takes all values of `hash`. Gives the hash, or a copy with the values that the line is to get.
        def take_all(hash, has_escaped: false)
          tracing = TRACED[hash]
          return hash if tracing.nil? || Names.looking? || Heads::Head === tracing.home

          line = Callers.lister
          Reads.look(hash) if line.nil? || line.test?
          return hash unless line

          entries = Plain.pairs(hash).map { |key, value| [key, value, tracing.origins[key]] }
          values = take(entries, line, has_escaped: has_escaped)
          return hash if entries.zip(values).all? { |(_, own), given| own.equal?(given) }

          JSONText::NEW_HASH.call(entries.map(&:first).zip(values).reject { |_, value| ABSENT.equal?(value) })
        end

        # `value` has been put into `hash`, where `old` was.
        def stored(hash, key, value, old = ABSENT)
          taken = find(key, value)
          return follow(hash, key, taken) if taken

          TRACED[hash]&.origins&.delete(key) unless old.equal?(value)
        end

        # Gives the `copy` what is known of its `sources`, and of the values that are taken.
        def made(copy, sources = [])
          return copy unless Hash === copy

          known = sources.filter_map { |source| [source, TRACED[source]] if TRACED.key?(source) }
          if (head = known.map { |_, tracing| tracing.home }.grep(Heads::Head).first)
            Heads.watch_headers(copy, head)
          else
            inherit(copy, known) if known.any?
            adopt(copy) unless OPEN.empty?
          end
          copy
        end

        # `value` has gone into an instance variable. It escapes even if a hash has it too.
        def kept(name, value)
          taken = @all.last(200).reverse.find { |one| one.value.equal?(value) && plain(one.origin.key) == plain(name) }
          taken&.has_escaped = true
        end

        # `createdAt` and `:created_at` have the same plain form.
        def plain(key)
          return unless String === key || Symbol === key

          @plain_keys[key] ||= key.to_s.b.downcase.delete("^a-z0-9").then { |text| text.empty? ? key.to_s : text }
        end

        # Ruby has only one `true`, and only one of each number.
        def unique?(value)
          String === value ? !value.empty? : Hash === value || Array === value
        end

        # The values that have been taken in the running test, and are in no copy.
        def escaped
          @all.reject { |taken| taken.line.test? || (taken.is_copied && !taken.has_escaped) }
        end

        def finish
          escaped.each { |taken| taken.origin.home.note(taken.line, "escaped", taken.origin.key) }
          [OPEN, @all, @by_value].each(&:clear)
        end

        private

        def inherit(copy, known)
          tracing = Tracing.new(known.first.last.home)
          Plain.pairs(copy).each do |key, value|
            _, own = known.reverse.find { |source, one| one.origins.key?(key) && Plain.value(source, key).equal?(value) }
            tracing.origins[key] = own.origins[key] if own
          end
          TRACED[copy] = tracing
        end

        def adopt(copy)
          Plain.pairs(copy).each { |key, value| find(key, value)&.then { |taken| follow(copy, key, taken) } }
        end

        def find(key, value)
          alike = OPEN[plain(key)]&.last(8)&.reverse || []
          taken = alike.find { |one| one.value.equal?(value) } || @by_value[value] ||
                  alike.find { |one| converted?(one, value) }
          taken if taken && Callers.within?(taken.line)
        end

        # Whether `value` is what a wrapper has made of the taken one. Sawyer makes times and links of strings. Any other
        # conversion of a string may be the client's own, and is a use.
        def converted?(taken, value)
          return false unless taken.library == Callers.calling_library

          case taken.value
          when Array then Array === value && value.size == taken.value.size
          when String then taken.value == value || (taken.library&.include?("/sawyer/") && !Plain.scalar?(value))
          else !Plain.scalar?(taken.value) && !Plain.scalar?(value)
          end
        end

        def follow(hash, key, taken)
          taken.is_copied = true
          @by_value.delete(taken.value)
          name = plain(key)
          OPEN.delete(name) if OPEN[name]&.reject! { |one| one.equal?(taken) }&.empty?
          tracing = TRACED[hash] ||= Tracing.new(taken.origin.home)
          tracing.origins[key] = taken.origin
          tracing.home = nil unless key.to_s == taken.origin.key && taken.origin.home.equal?(tracing.home)
        end
      end

      Tracer.at_end_of_turn { finish }
    end
  end
end
