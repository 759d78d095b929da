# frozen_string_literal: true

require "_httpmut_common/requests"

module Httpmut
  module Tracer
    # Notes the reads of a response's status, headers and raw body, for `Net::HTTP` and the libraries above it.
    module Heads
      # `members` tell the driver which response is meant.
      Head = Tracer.record(:members, :status)
      HEADS = Table.new.compare_by_identity

      # The methods of a library that read for their caller. Any other reads for itself, as when it follows a redirect.
      FORWARDING = /\A(method_missing|send|__send__|public_send|\[\]|fetch|dig|<class:Response>)\z/.freeze
      STATUS = /#{FORWARDING}|\A(code|status|value|error!|error_type|code_type|success\?)\z/.freeze
      HEADER = /#{FORWARDING}|\A(get_fields|(has_)?key\?|include\?|content_\w+|\w+_type|type_params)\z/.freeze
      BODY = /#{FORWARDING}|\A((response_|read_)?body|entity|to_s)\z/.freeze
      # These look at the status in order to raise an error for their caller.
      STATUS_CHECK = %r{/faraday/response/raise_error\.rb on_complete\z| (return!|throw_exception)\z|/open-uri\.rb open_http\z}.freeze

      class << self
        # `Net::HTTP` has a response.
        def call(response, request, url)
          @latest = head = HEADS[response] = head_of(request.method, url, response.instance_variable_get(:@code))
          watch_headers(response.instance_variable_get(:@header), head)
          stack = Callers.stack unless HANDING
          Notes.note("requested", stack, head.members) if stack
        end

        def watch_headers(headers, head)
          TRACED[headers] = Tracing.new(head) if head && Hash === headers
        end

        # Gives what the reader is to get for the `value` of a header.
        def header(head, key, how, value)
          return value unless line_past(HEADER)

          name = key.to_s.downcase.tr("_", "-")
          spellings = [name, name.tr("-", "_")]
          line, = Callers.reader_of(name)
          line = spellings.filter_map { |spelt| Callers.naming_line(spelt) }.first || line if line && !line.test?
          return value unless line

          Notes.read("head", line, head.members, how: ABSENT.equal?(value) ? "missing" : how, key: name)
          return value if line.test?

          text = Array === value ? value.join(", ") : value
          given = Handing.handed(line, "header", name, text)
          return value if given.equal?(text)

          Array === value && !ABSENT.equal?(given) ? [given] : given
        end

        # Gives the status that the reader is to get in place of the real one, if there is one.
        def status(head)
          line = head && line_past(STATUS, STATUS_CHECK) or return
          Notes.read("head", line, head.members, how: "required", key: nil)
          given = line.test? ? head.status : Handing.handed(line, "status", nil, head.status)
          given.to_i unless given == head.status
        end

        def note_raw(head)
          line = head && !HANDING && line_past(BODY)
          Notes.read("raw", line, head.members) if line
        end

        private

        def head_of(method, url, code)
          status = code.to_i.between?(1, 999) ? code.to_i : 0
          Head.new(JSONText.members(method: method.to_s.upcase, url: url.to_s, status: status), status)
        end

        # The nearest line of the user's, if only `accessors` are in between, or one of the `checks` is.
        def line_past(accessors, checks = nil)
          return if Names.looking?

          is_checked = false
          Source.each_frame do |frame, line|
            return line if line && !line.forwards? && !(accessors == STATUS && passes_status_on?(line))
            next if line || is_checked || accessors.match?(frame.base_label)

            break unless (is_checked = checks&.match?("#{frame.path} #{frame.base_label}"))
          end
        end

        # Whether the line is all of a method such as `def status = @response.code`, in a wrapper of the client's.
        def passes_status_on?(line)
          !line.test? && line.function.match?(/\.(code|status|status_code)\z/) && line.text.match?(/\.(code|status)(\.to_i)?\s*\z/)
        end

        # A response's class tells its status too.
        def class_for(response)
          status(HEADS[response])&.then { |given| ::Net::HTTPResponse.__send__(:response_class, given.to_s) }
        end

        def of_status?(kind)
          Class === kind && kind < ::Net::HTTPResponse
        end

        def watch_net_http(kind)
          Libraries.wrap(kind, :code) { |response, original| status(HEADS[response])&.to_s || original.call }
          Libraries.wrap(kind, :code_type) { |response, original| class_for(response) || original.call }
          Libraries.wrap(kind, :class) { |response, original| class_for(response) || original.call }
          %i[is_a? kind_of? instance_of?].each do |name|
            Libraries.wrap(kind, name) do |response, original, arguments|
              given = class_for(response) if of_status?(arguments.first)
              given ? given.allocate.__send__(name, *arguments) : original.call(*arguments)
            end
          end
          Libraries.wrap(kind.singleton_class, :===) do |asked, original, arguments|
            given = class_for(arguments.first) if of_status?(asked)
            given ? given <= asked || false : original.call(*arguments)
          end
          %i[body entity read_body].each { |name| watch_body(kind, name) { |response| HEADS[response] } }
        end

        # The block gives the head of a response.
        def watch_body(kind, name)
          Libraries.wrap(kind, name) do |response, original, arguments, block|
            note_raw(yield(response))
            original.call(*arguments, &block)
          end
        end

        # HTTParty and rest-client keep the response of `Net::HTTP` in a `variable`, and copy its parts.
        def watch_wrapper(kind, variable)
          head = ->(wrapper) { HEADS[wrapper.instance_variable_get(variable)] }
          watch_body(kind, :body, &head)
          Libraries.wrap(kind, :code) { |wrapper, original| original.call.then { |own| status(head.call(wrapper)) || own } }
          Libraries.wrap(kind, :headers) do |wrapper, original|
            headers = original.call
            watch_headers(Hash === headers ? headers : headers.instance_variable_get(:@header), head.call(wrapper))
            headers
          end
        end

        # Faraday's responses and its middleware both take each part from an `Env`, by a method or by `[]`.
        def watch_faraday(kind)
          %i[status response_headers response_body []].each do |name|
            Libraries.wrap(kind, name) do |env, original, arguments|
              from_faraday(env, name == :[] ? arguments.first : name, original.call(*arguments))
            end
          end
        end

        def from_faraday(env, part, value)
          return value unless %i[status response_headers response_body].include?(part)

          method, url, code = %i[method url status].map { |name| STRUCT_MEMBER.bind_call(env, name) }
          return value unless Integer === code

          head = HEADS[env] = HEADS[env]&.status == code ? HEADS[env] : head_of(method, url, code)
          return status(head) || value if part == :status

          part == :response_headers ? watch_headers(value, head) : String === value && note_raw(head)
          value
        end
      end

      STRUCT_MEMBER = Struct.instance_method(:[])
      Requests.watcher = self
      Libraries.when_defined("Net::HTTPResponse") { |kind| watch_net_http(kind) if kind.method_defined?(:code) }
      Libraries.when_defined("HTTParty::Response") { |kind| watch_wrapper(kind, :@response) }
      Libraries.when_defined("RestClient::Response") { |kind| watch_wrapper(kind, :@net_http_res) }
      Libraries.when_defined("Faraday::Env") { |kind| watch_faraday(kind) }
      # These two replace `read_body` on single responses.
      Libraries.when_defined("Net::WebMockHTTPResponse") { |kind| watch_body(kind, :read_body) { |response| HEADS[response] } }
      Libraries.when_defined("Httpmut::Tap::ForNetHTTP::Twin") { |kind| watch_body(kind, :read_body) { |response| HEADS[response] } }
      # This gives its caller the body and nothing else.
      Libraries.when_defined("Net::HTTP") do |http|
        Libraries.wrap(http.singleton_class, :get) do |_, original, arguments, block|
          original.call(*arguments, &block).tap { note_raw(@latest) }
        end
      end
    end
  end
end
