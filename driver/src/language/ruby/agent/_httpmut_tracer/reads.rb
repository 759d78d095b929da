# frozen_string_literal: true

module Httpmut
  module Tracer
    # Notes the reads of a traced hash, and gives each reader the value that it is to get.
    module Reads
      # A line of a test that asserts that two things are equal, and one that may compare only a size or a class.
      COMPARISON = /\b(eq|eql|assert_equal|must_equal|match|include)\b|\b(assert|should)\b.*==/.freeze
      NOT_OF_THE_VALUE = /\b(size|length|count|class|be_an?)\b/.freeze
      # A wrapper or a pattern also asks for a key before it takes the value. Only these lines want just the answer.
      ASKS = /\b(key|has_key|include|member|respond_to)\?/.freeze
      FALLBACK = /\|\|\s*(\[\]|\{\}|""|''|[-\d.]+|"[^"]*"|'[^']*')?/.freeze

      class << self
        # Gives `ABSENT` if the reader is to find no such key. `default` is that of a `fetch`.
        def read(hash, key, how, default = ABSENT)
          tracing = TRACED[hash]
          value = Plain.value(hash, key)
          return value if Names.looking? || !(String === key || Symbol === key)
          return Heads.header(tracing.home, key, how, value) if Heads::Head === tracing.home

          origin = ABSENT.equal?(value) ? tracing.home && Origin.new(tracing.home, missing_name(hash, key)) : tracing.origins[key]
          line, is_by_library = origin && Callers.reader_of(key)
          return value unless line

          named = line.test? || line.names?(key) ? line : Callers.naming_line(key)
          if ABSENT.equal?(value)
            note_missing(named || line, origin, named || (!is_by_library && spells_out?(line.source, key)))
          elsif how == "presence"
            asked(named || line, origin, value, named || !(tracing.is_listed || is_by_library))
          elsif named || !(tracing.is_listed || is_by_library)
            take(named || line, origin, how, value, default)
          else
            Copies.take([[key, value, origin]], line).first
          end
        end

        # Notes a look at all that is in `value`, which is no use of the client's.
        def look(value, seen = Table.new.compare_by_identity)
          return if HANDING || Names.looking? || !(Hash === value || Array === value) || seen.key?(value)

          seen[value] = true
          tracing = TRACED[value]
          if Home === tracing&.home
            tracing.home.note(nil, "required", nil)
          else
            tracing&.origins&.each_value { |origin| origin.home.note(nil, "required", origin.key) }
            (Hash === value ? Plain.call(:values, value) : value).each { |inner| look(inner, seen) }
          end
        end

        def compare(hash, other)
          line, = Source.nearest unless HANDING
          return unless line

          [hash, other].each do |side|
            look(side)
            home = TRACED[side]&.home
            note_if_echo(home, line) if Home === home
          end
        end

        private

        def take(line, origin, how, value, default)
          if line.test?
            note_if_echo(origin.home, line) if Plain.scalar?(value)
            origin.home.note(nil, how, origin.key)
            return value
          end
          origin.home.note(line, how == "optional" && default?(line, value, default) ? "default" : how, origin.key)
          Names.remember(origin, value)
          Handing.handed(line, "body", origin.key, value)
        end

        def asked(line, origin, value, is_chosen)
          return value unless is_chosen && line.text.match?(ASKS) && !line.test?

          origin.home.note(line, "presence", origin.key)
          Handing.handed(line, "body", origin.key, value)
        end

        # A symbol finds no string, and a string no symbol. Such a key is named as it is written.
        def missing_name(hash, key)
          twin = Symbol === key ? key.to_s : key.valid_encoding? && key.to_sym
          ABSENT.equal?(Plain.value(hash, twin)) || hash.default_proc ? key.to_s : key.inspect
        end

        def note_missing(line, origin, is_chosen)
          origin.home.note(line, "missing", origin.key) if is_chosen && !line.test?
          ABSENT
        end

        def spells_out?(source, key)
          source.text.match?(/(["':]|%[wi][\[(][\w\s]*)\b#{Regexp.escape(JSONText.utf8(key.to_s))}\b/)
        end

        # Whether the line would go on with the same value if the key were missing.
        def default?(line, value, default)
          return false unless Plain.scalar?(value) || ((Array === value || Hash === value) && value.empty?)
          return value == default unless ABSENT.equal?(default)

          fallback = line.text.match(FALLBACK)
          fallback && (!value || fallback[1]&.tr("'", '"') == value.inspect)
        end

        def note_if_echo(home, line)
          return unless line.test? && home.document.is_loaded_by_test
          return unless line.text.match?(COMPARISON) && !line.text.match?(NOT_OF_THE_VALUE)

          Notes.note("echo", line.members, JSONText.members(document: home.document.id))
        end
      end
    end
  end
end
