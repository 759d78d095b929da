# frozen_string_literal: true

module Httpmut
  # What the tracer learns from the text of a line, and from the indentation of those above it.
  class Line
    METHOD = /\A\s*(?:\w+ )?def\s+(?:\w+\.)?(?<name>[^\s(;]+)\s*\(?(?<parameters>[^);]*)/.freeze
    DYNAMIC_METHOD = /\bdefine_(?:singleton_)?method\b[( ]*(?::(?<name>\w+[?!]?))?[^|]*(?:\|(?<parameters>[^|]*))?/.freeze
    CLASS = /\A\s*(?:class|module)\s+(?:\w+::)*(\w+)/.freeze
    TAKES_KEY = /(?:\[|\b(?:fetch|dig|values_at|delete|send|public_send|key\?|has_key\?|include\?)[( ])\s*\*?/.freeze

    # The members of a note that say where the line is.
    def members
      @members ||= JSONText.members(file: source.path, line: number, function: function)
    end

    # The name of the method that the line is in, after that of its class.
    def function
      @function ||= [outwards.lazy.filter_map { |line| line.text[CLASS, 1] }.first, signature&.[](:name)].compact.join(".")
    end

    # The line that starts the method, or else this one.
    def definition
      @definition ||= outwards.find { |line| line.text.match?(METHOD) || line.text.match?(DYNAMIC_METHOD) } || self
    end

    # Whether the line spells `key` out: as a string, a symbol, an attribute or in a pattern.
    def names?(key)
      (@names ||= Tracer::Table.new).fetch(key) do
        spelt = Regexp.escape(JSONText.utf8(key.to_s))
        @names[key] = text.match?(/(?:["'.:]#{spelt}(?![\w-]|\??\()|(?<![\w-])#{spelt}:(?!:))/i)
      end
    end

    # Whether the line is in a method that only hands a call on to a wrapped object.
    def forwards?
      %w[method_missing respond_to_missing?].include?(signature&.[](:name))
    end

    # Whether the line reads a key that its method was given.
    def given_key?
      return @is_given_key if defined?(@is_given_key)

      parameters = signature&.[](:parameters).to_s.split(",").filter_map { |parameter| parameter[/\w+/] }
      @is_given_key = forwards? || signature&.[](:name) == "[]" ||
                      parameters.any? { |name| text.match?(/#{TAKES_KEY}#{name}\b(?!\[)/) }
    end

    # This line, and the first line of each block around it.
    def outwards
      @outwards ||= begin
        depth = text[/\A\s*/].size
        above = (number - 1).downto(1).find { |at| source.line(at).starts_before?(depth) }
        above ? [self, *source.line(above).outwards] : [self]
      end
    end

    protected

    # `rescue` and `ensure` stand as far left as the `def` that they belong to.
    def starts_before?(column)
      indentation = text[/\A\s*(?=[^\s#])/]
      indentation && indentation.size < column && !text.match?(/\A\s*(rescue|ensure|else|\))(?!\w)/)
    end

    private

    def signature
      return @signature if defined?(@signature)

      @signature = definition.text.match(METHOD) || definition.text.match(DYNAMIC_METHOD)
    end
  end
end
