# frozen_string_literal: true

require "_httpmut_common/parsers"

module Httpmut
  module Tracer
    # Starts to trace the objects that JSON parsers return.
    module Bodies
      # Nil while the driver doesn't know the responses yet.
      SHAPES = BRIEF["shapes"] && Table[BRIEF["shapes"].map { |keys| [keys.sort, true] }]
      # These parse only their own files, and the requests that they match.
      TOOLS = %r{/(vcr|webmock|simplecov)[/.]}.freeze
      NO_CONTENT = JSONText.members(method: "", url: "", status: 204)
      @noted = Table.new

      class << self
        def call(text)
          note_empty_text if text.empty?
          value = yield
          return value if Plain.scalar?(value)

          first = value
          first = first.first while Array === first && !first.empty?
          object = table_of(first)
          line, libraries = Source.nearest
          keys = object ? Plain.call(:keys, object).map(&:to_s).sort : []
          return value unless response?(keys, text, line, libraries)

          is_direct = libraries.all? { |frame| Parsers::FOR_CALLER.match?(frame.path) }
          document = document_of(text, line&.test? && is_direct)
          is_followed = trace(value, document, "") && !object.nil?
          Notes.read("parsed", line, JSONText.members(document: document.id), is_followed: is_followed)
          value
        end

        private

        def note_empty_text
          stack = Callers.stack if Source.nearest.last.none? { |frame| TOOLS.match?(frame.path) }
          Notes.note("decoded", stack, NO_CONTENT) if stack
        end

        # Without shapes, that is all JSON that the user's code asks for, but not by loading a library.
        def response?(keys, text, line, libraries)
          return false if libraries.first(4).any? { |frame| TOOLS.match?(frame.path) }
          # The keys of an object that can't be looked into are not known.
          return keys.empty? || SHAPES.key?(keys) if SHAPES

          is_loading = libraries.any? { |frame| frame.base_label.start_with?("<top") }
          return true if line && !is_loading && text.bytesize <= BRIEF["largest_body"]

          Notes.note("declined", JSONText.members(keys: keys))
          false
        end

        def document_of(text, is_loaded_by_test)
          id = text.hash.to_s(36)
          Notes.note("document", JSONText.members(id: id, text: text)) unless HANDING || @noted.key?(id)
          @noted[id] = true
          Document.new(id, is_loaded_by_test, Table.new)
        end

        # The hash that has an object's members. With `object_class`, as for an `OpenStruct`, that is inside the object.
        def table_of(value)
          return value if Hash === value
          return if Array === value || Plain.scalar?(value)

          tables = Plain.variables(value).map(&:last).grep(Hash)
          tables.first if tables.one?
        end

        # Gives whether all objects inside `value` are now traced.
        def trace(value, document, pointer)
          if Array === value
            document.sizes[pointer] = value.size
            return value.each_with_index.map { |element, at| trace(element, document, "#{pointer}/#{at}") }.all?
          end
          table = table_of(value) or return Plain.scalar?(value)
          tracing = TRACED[table] = Tracing.new(Home.new(document, pointer))
          document.sizes[pointer] = table.size
          Plain.pairs(table).map do |key, inner|
            tracing.origins[key] = Origin.new(tracing.home, key.to_s)
            Plain.scalar?(inner) || trace(inner, document, tracing.home.pointer_to(key.to_s))
          end.all?
        end
      end

      Parsers.watcher = self
      Parsers.after_writing { |value, _| Reads.look(value) }
    end
  end
end
