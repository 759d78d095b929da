# frozen_string_literal: true

module Httpmut
  # Reads and writes JSON. The agent can't require the json gem, since Bundler has yet to choose its version.
  module JSONText
    TOKEN = /"(?:[^"\\]++|\\.)*+"|[\[\]{}]|[-+.\w]+/.freeze
    ESCAPE = /(?:\\u\h{4})+|\\./.freeze
    ESCAPED = { "b" => "\b", "f" => "\f", "n" => "\n", "r" => "\r", "t" => "\t" }.freeze
    CONSTANTS = { "true" => true, "false" => false, "null" => nil }.freeze
    # The tracer doesn't see what this makes.
    NEW_HASH = Hash.method(:[])

    module_function

    # The text must be valid.
    def parse(text)
      open = [[]]
      utf8(text).scan(TOKEN) do |token|
        case token
        when "[", "{" then open.push([])
        when "]" then open[-2].push(open.pop)
        when "}" then open[-2].push(NEW_HASH.call(open.pop.each_slice(2).to_a))
        else open.last.push(scalar(token))
        end
      end
      open.first.first
    end

    def write(value)
      case value
      when Hash then "{#{members(value)}}"
      when Array then "[#{value.map { |element| write(element) }.join(",")}]"
      when String, Symbol then "\"#{utf8(value.to_s).gsub(/["\\\x00-\x1f]/) { |letter| escape(letter) }}\""
      when nil then "null"
      else value.to_s
      end
    end

    # The text of an object, without its braces.
    def members(fields)
      fields.map { |name, value| "\"#{name}\":#{write(value)}" }.join(",")
    end

    def utf8(text)
      String.new(text, encoding: "UTF-8").scrub
    end

    def escape(letter)
      letter < " " ? format("\\u%04x", letter.ord) : "\\#{letter}"
    end

    def scalar(token)
      return token[1...-1].gsub(ESCAPE) { |escape| unescape(escape) } if token.start_with?('"')

      CONSTANTS.fetch(token) { token.match?(/[.eE]/) ? token.to_f : token.to_i }
    end

    def unescape(escape)
      return ESCAPED.fetch(escape[1], escape[1]) unless escape.start_with?("\\u")

      [escape.delete("\\\\u")].pack("H*").encode("UTF-8", "UTF-16BE", invalid: :replace)
    end
  end
end
