# frozen_string_literal: true

module Httpmut
  module Tracer
    # Hands single lines the wrong values that the driver asks for. `docs/agent.md` describes its file.
    module Handing
      # In a fork, this path leads to the fork's own file.
      FILE = "#{File.dirname(LOG.to_s)}/served-handed"
      CLONE = Kernel.instance_method(:clone)
      SET_VARIABLE = Kernel.instance_method(:instance_variable_set)

      class << self
        # What `line` gets for the `value` that it reads.
        def handed(line, part, key, value)
          return value if !HANDING || line.nil? || ABSENT.equal?(value)

          reads.fetch([line.source.path, line.number, part, key], []).each do |read|
            next unless [nil, Running.test].include?(read["test"])

            @proved[read] ||= Disk.append(LOG, "#{read["proof"].chomp}\n")
            value = edited(value, read["edits"], 0)
          end
          value
        end

        def forget
          @reads = nil
        end

        private

        # Each run of a test may belong to another step.
        def reads
          @reads ||= begin
            @proved = Table.new.compare_by_identity
            all = (Disk.read(FILE) || "").lines.map { |text| JSONText.parse(text) }
            all.group_by { |read| read.values_at("file", "line", "part", "key") }
          end
        end

        # A copy of as much of `value` as changes. `depth` steps of the edits' paths lead to it.
        def edited(value, edits, depth)
          own, inner = edits.partition { |edit| edit["path"].size == depth }
          edit = own.find { |one| one["from"].nil? || like(value, one["from"]) == value }
          return edit["to"].nil? ? ABSENT : like(value, edit["to"]) if edit
          return value if inner.empty? || Plain.scalar?(value)

          by_step = inner.group_by { |one| one["path"][depth] }
          case value
          when Array then edited_list(value, by_step, depth + 1)
          when Hash then edited_object(value, by_step, depth + 1)
          else edited_wrapper(value, inner, depth)
          end
        end

        # A wrapper such as Sawyer's has turned some strings into times.
        def like(value, json)
          parsed = JSONText.parse(json)
          Time === value && String === parsed && Time.respond_to?(:parse) ? Time.parse(parsed) : parsed
        rescue ArgumentError
          parsed
        end

        def edited_list(list, by_step, depth)
          by_step.each_with_object(list.dup) do |(step, edits), copy|
            if step == "-"
              # An object that the client has wrapped, or given other keys, can't be made from its JSON.
              copy << (Plain.scalar?(list.last) ? edited(nil, edits, depth) : list.last)
            elsif step.match?(/\A\d+\z/) && step.to_i < list.size
              copy[step.to_i] = edited(list[step.to_i], edits, depth)
            end
          end
        end

        def edited_object(hash, by_step, depth)
          copy = CLONE.bind_call(hash, freeze: false)
          origins = TRACED[hash]&.origins
          by_step.each do |step, edits|
            key = Plain.call(:keys, hash).find { |own| (origins&.[](own)&.key || own.to_s) == step }
            next unless key || step == "-"

            value = edited(key && Plain.value(hash, key), edits, depth)
            ABSENT.equal?(value) ? Plain.call(:delete, copy, key) : Plain.call(:store, copy, key || step, value)
          end
          copy
        end

        def edited_wrapper(wrapper, edits, depth)
          name, inner = Plain.wrapped(wrapper)
          return wrapper unless name

          copy = CLONE.bind_call(wrapper, freeze: false)
          SET_VARIABLE.bind_call(copy, name, edited(inner, edits, depth))
          copy
        end
      end

      Tracer.at_end_of_turn { forget }
    end
  end
end
