# frozen_string_literal: true

module Httpmut
  module Tracer
    # Notes the expressions by which a test has the values of a response, for the advice of findings. It looks into
    # each result that a method of the client gives to a test.
    module Names
      IDENTIFIER = /\A[a-z_]\w*\z/i.freeze
      ARGUMENTS = /(?<arguments>\((?:[^()]|\g<arguments>)*\))/.freeze
      # A result may keep the HTTP library's response. An assertion on that would go round the client.
      RESPONSE = /\A(Net::HTTP|HTTParty::|Faraday::|RestClient::)/.freeze
      MOST_VALUES = 5000
      MOST_STEPS = 8
      CLASS_OF = Kernel.instance_method(:class)
      RESPONDS = Kernel.instance_method(:respond_to?)

      # The origins and values that the client has read in the running test, and that have no name yet.
      @unnamed = []
      @seen = Table.new.compare_by_identity

      class << self
        # Whether the tracer is looking into a result. It reads nothing by that.
        def looking?
          @looker && @looker == Thread.current
        end

        def remember(origin, value)
          @unnamed << [origin, value] unless HANDING || @unnamed.size > MOST_VALUES
        end

        def forget
          [@unnamed, @seen].each(&:clear)
          @known_escapes = 0
        end

        # A method that is made by `define_method` returns as a block does.
        def watch(code)
          source = Source.of(code.path)
          return if source.nil? || source.test?

          events = source.text.include?("define_method") ? %i[return b_return] : %i[return]
          TracePoint.new(*events) { |point| returned(point, caller_locations(2, 1).first) }.enable(target: code)
        rescue ArgumentError
          # The file has no method.
          nil
        end

        private

        def returned(point, caller)
          line = caller && Source.of(caller.path)&.line(caller.lineno)
          return if !line&.test? || TRACED.empty? || looking? || point.method_id == :initialize

          begin
            @looker = Thread.current
            name(point.return_value, line, point.method_id == :method_missing ? nil : point.callee_id)
          ensure
            @looker = nil
          end
        end

        def name(result, line, method)
          expression = expression_at(line, method) or return
          @leaves = []
          visit(result, expression, method, nil, 0)
          return if @leaves.empty?

          escapes = Copies.escaped
          escapes.drop(@known_escapes || 0).each { |taken| remember(taken.origin, taken.value) }
          @known_escapes = escapes.size
          match_leaves
        end

        # The variable that gets the result of the call on a test's line, or else the call. A `method` that the
        # client has only through `method_missing` is not known.
        def expression_at(line, method)
          called = method ? Regexp.escape(method.to_s) : /\w+[?!]?/
          call = /(?:[@\w]+(?:::\w+)*#{ARGUMENTS}?\.)#{method ? "*" : ""}#{called}(?![\w?!])\g<arguments>?/
          whole = /#{call}\s*(?:\}\s*)?\z|\b#{called}(?:\((?:(?!\)).)*\z| +[\w"':@])/
          if line.text.match?(whole)
            variable = line.text[/\A\s*(@?\w+)\s*(?:\|\|)?=[^=~]/, 1] || defined_by(line)
            return variable if variable
          end
          line.text[call] if method
        end

        # The name that RSpec's `let` or `subject` gives to the value of the line.
        def defined_by(line)
          start = line.outwards.first(2).find { |outer| outer.text.match?(/\A\s*(let|subject)\b/) }
          start && (start.text[/\A\s*\w+!?[( ]:(\w+)/, 1] || "subject")
        end

        # `rule` is how the driver will name the members of `value`, if it can from an earlier note.
        def visit(value, expression, name, rule, steps)
          return @leaves << [value, expression, Copies.plain(name)] if leaf?(value) && @leaves.size < MOST_VALUES
          return if steps.positive? && RESPONSE.match?(CLASS_OF.bind_call(value).to_s)
          return if steps > MOST_STEPS || @seen.key?(value) || @seen.size > MOST_VALUES

          @seen[value] = true
          @leaves << [value, expression, Copies.plain(name)] if Array === value
          hash, member = table_in(value)
          list = Array === value ? value : list_in(value)
          if hash then visit_object(hash, expression, member, rule, steps + 1)
          elsif list then visit_list(list, expression, rule, steps + 1)
          end
          attributes(value).each { |own, inner| visit(inner, "#{expression}.#{own}", own, nil, steps + 1) } unless hash || list
        end

        def leaf?(value)
          Plain.scalar?(value) || Symbol === value || Time === value || CLASS_OF.bind_call(value).to_s.match?(/\A(Date|URI::)/)
        end

        def visit_object(hash, expression, member, rule, steps)
          tracing = TRACED[hash]
          home = tracing&.home
          pairs = Plain.pairs(hash).filter_map { |key, value| step(member, key)&.then { |step| [key, value, step] } }
          is_whole = Home === home && pairs.size == home.document.sizes[home.pointer] &&
                     pairs.all? { |key, _, step| tracing.origins.key?(key) && step == member.sub("*") { spelt(member, key) } }
          note(home.document, home.pointer, expression, member: member) if is_whole && rule != member
          pairs.each do |key, value, step|
            origin = tracing&.origins&.[](key)
            is_converted = leaf?(value) && !Plain.scalar?(value)
            visit(value, expression + step, key, (member if is_whole), steps) unless origin && leaf?(value)
            # The driver takes the first note of a place, and one from `visit` would say more.
            note_origin(origin, expression + step, is_converted) if origin && (!is_whole || is_converted)
          end
        end

        def visit_list(list, expression, rule, steps)
          tables = list.first(MOST_VALUES).map { |element| leaf?(element) ? [] : table_in(element) || [] }
          homes = tables.map { |hash, _| TRACED[hash]&.home }
          pointer = homes.first.pointer.delete_suffix("/0") if Home === homes.first
          is_whole = pointer && list.size == homes.first.document.sizes[pointer] &&
                     homes.each_with_index.all? { |home, at| Home === home && home.pointer == "#{pointer}/#{at}" }
          note(homes.first.document, pointer, expression, member: rule = tables.first.last) if is_whole && rule != tables.first.last
          list.each_with_index { |element, at| visit(element, "#{expression}[#{at}]", nil, (rule if is_whole), steps) }
        end

        # The hash that has the members of `value`, and the step to a member, with a star in the place of its key.
        def table_in(value)
          hash = Hash === value ? value : Plain.wrapped(value)&.last
          return unless hash

          keys = Plain.call(:keys, hash)
          key = keys.find { |own| step(".*", own) }
          # In a Mash, `count` is the method and not the key.
          is_hidden = hash.equal?(value) && keys.any? { |own| step(".*", own) && Hash.method_defined?(own) }
          return [hash, ".*"] if key && !is_hidden && dynamic?(value) && RESPONDS.bind_call(value, key.to_s)

          [hash, Symbol === key ? "[:*]" : "[*]"] if hash.equal?(value)
        end

        # The list inside a wrapper that passes its methods on to that.
        def list_in(value)
          lists = Plain.variables(value).map(&:last).grep(Array)
          lists.first if lists.one? && dynamic?(value) && RESPONDS.bind_call(value, :to_ary)
        end

        def dynamic?(value)
          CLASS_OF.bind_call(value).instance_method(:method_missing).owner != BasicObject
        end

        # The members of a struct, or the variables that have public readers.
        def attributes(value)
          kind = CLASS_OF.bind_call(value)
          return Struct.instance_method(:each_pair).bind_call(value).to_a if Struct === value
          return Plain.pairs(Data.instance_method(:to_h).bind_call(value)) if defined?(Data.define) && Data === value
          return [] if Module === value

          Plain.variables(value).filter_map { |name, inner| [name[1..], inner] if kind.public_method_defined?(name[1..]) }
        end

        def step(member, key)
          return unless String === key || Symbol === key
          return "[#{key.inspect}]" unless member == ".*"

          ".#{key}" if key.to_s.b.match?(IDENTIFIER) && !Object.method_defined?(key)
        end

        def spelt(member, key)
          member == "[*]" ? key.to_s.inspect : key.to_s
        end

        # A value is known by its identity, or by its name and its value, or as the only one with that value.
        # Failing those, a value under the key's own name is taken for what the client has made of it.
        def match_leaves
          match { |(_, value), (leaf, _, _)| Copies.unique?(value) && value.equal?(leaf) }
          match { |(origin, value), (leaf, _, name)| Copies.plain(origin.key) == name && Plain.scalar?(value) && value.eql?(leaf) }
          match { |(origin, value), (leaf, _, name)| Copies.plain(origin.key) == name && same_size?(value, leaf) }
          numbers = @unnamed.map(&:last).grep(Numeric).tally
          match { |(_, value), (leaf, _, _)| Numeric === value && value.abs > 1 && numbers[value] == 1 && value.eql?(leaf) }
          match(is_converted: true) { |(origin, value), (_, _, name)| Copies.plain(origin.key) == name && Plain.scalar?(value) }
        end

        def same_size?(one, other)
          Array === one && Array === other && one.size == other.size
        end

        def match(is_converted: false)
          @unnamed.reject! do |read|
            at = @leaves.first(200).index { |leaf| yield read, leaf }
            note_origin(read.first, @leaves.delete_at(at)[1], is_converted) if at
            at
          end
        end

        def note_origin(origin, expression, is_converted)
          note(origin.home.document, origin.home.pointer_to(origin.key), expression, is_converted: is_converted)
        end

        def note(document, pointer, expression, **fields)
          Notes.note("named", JSONText.members(document: document.id, pointer: pointer, expression: expression, **fields))
        end
      end

      unless HANDING
        TracePoint.trace(:script_compiled) { |point| watch(point.instruction_sequence) }
        Tracer.at_end_of_turn { forget }
      end
    end
  end
end
