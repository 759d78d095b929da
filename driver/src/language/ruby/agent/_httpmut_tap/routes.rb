# frozen_string_literal: true

require "_httpmut_common/libraries"
require "_httpmut_tap/askers"

module Httpmut
  module Tap
    # Takes the route that serves a request from Sinatra or Rails.
    module Routes
      # Rails has it from version 7.1, once it has answered.
      def self.tell_of_rails(request, env)
        kind = Askers::IS_WANTED && env.key?("action_dispatch.request.path_parameters") && ::ActionDispatch::Request
        route = kind.new(env).route_uri_pattern if kind && kind.method_defined?(:route_uri_pattern)
        Askers.tell_routed(request.verb, request.url, route.delete_suffix("(.:format)")) if route
      end

      # The prefix under which Sinatra is mounted is known only while it answers.
      if Askers::IS_WANTED
        Libraries.when_defined("Sinatra::Base") do |base|
          Libraries.wrap(base, :route_eval) do |app, original, arguments, block|
            request = app.request
            pattern = app.env["sinatra.route"].to_s.split(" ", 2)[1]
            Askers.tell_routed(request.request_method, request.path, request.script_name + pattern) if pattern
            original.call(*arguments, &block)
          end
        end
      end
    end
  end
end
