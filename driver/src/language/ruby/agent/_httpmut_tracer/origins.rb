# frozen_string_literal: true

module Httpmut
  module Tracer
    # The value of a key that is not there.
    ABSENT = Object.new.freeze
    # The `Tracing` of each hash that has values of a response. The hashes themselves are left as they are.
    TRACED = Table.new.compare_by_identity

    # Makes a class like a `Struct`. The tracer watches how those are made, which would slow its own down.
    def self.record(*names)
      Class.new do
        attr_accessor(*names)

        class_eval("def initialize(#{names.join(",")}); #{names.map { |name| "@#{name} = #{name}" }.join(";")}; end", __FILE__, __LINE__)
      end
    end

    # One parsed text. `sizes` has the size of each of its objects and lists, by its JSON pointer.
    Document = record(:id, :is_loaded_by_test, :sizes)

    # One object in a document.
    class Home
      attr_reader :document, :pointer

      def initialize(document, pointer)
        @document = document
        @pointer = pointer
      end

      def pointer_to(key)
        "#{pointer}/#{key.match?(%r{[~/]}) ? key.gsub("~", "~0").gsub("/", "~1") : key}"
      end

      # Without a key, the read is of the whole object.
      def note(line, how, key)
        Notes.read("value", line, @members ||= JSONText.members(document: document.id, pointer: pointer), how: how, key: key)
      end
    end

    # Where in a response a value is from.
    Origin = record(:home, :key)

    # What is known of a hash that has values of a response.
    class Tracing
      # The object that the hash is, or is a copy of with the same keys. A key that it lacks is missing there.
      attr_accessor :home
      # Once the keys have been listed, reading one that the line doesn't name may be only copying.
      attr_accessor :is_listed
      # The `Origin` of each key's value. The client's own values have none.
      attr_reader :origins

      def initialize(home)
        @home = home
        @origins = Table.new
      end
    end

    # Calls the methods of any hash past the tracer, and past those of a subclass.
    module Plain
      METHODS = Table[Hash.public_instance_methods(false).map { |name| [name, Hash.instance_method(name)] }]
      VARIABLES = Kernel.instance_method(:instance_variables)
      VARIABLE = Kernel.instance_method(:instance_variable_get)

      module_function

      def call(name, hash, *arguments, &block)
        METHODS[name].bind_call(hash, *arguments, &block)
      end

      def value(hash, key)
        METHODS[:fetch].bind_call(hash, key, ABSENT)
      end

      def pairs(hash)
        METHODS[:to_a].bind_call(hash)
      end

      # The names and values of an object's instance variables.
      def variables(object)
        VARIABLES.bind_call(object).map { |name| [name, VARIABLE.bind_call(object, name)] }
      end

      def scalar?(value)
        case value
        when String, Numeric, true, false, nil then true
        else false
        end
      end

      # The name and value of the variable in which a wrapper keeps a response's object. Of an original and its
      # copy, the copy is set later, and is the one in use.
      def wrapped(object)
        variables(object).reverse.find { |_, value| Hash === value && TRACED.key?(value) }
      end
    end
  end
end
