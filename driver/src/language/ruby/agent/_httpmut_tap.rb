# frozen_string_literal: true

# The taps on `Net::HTTP`, on rack-test and on JSON parsers. `docs/agent.md` describes their messages.
if (RUBY_VERSION.split(".").map(&:to_i) <=> [2, 7]) >= 0
  require "_httpmut_common/sources"
  Httpmut::Source.set_up(File.dirname(__dir__))
  require "_httpmut_tap/for_net_http"
  require "_httpmut_tap/for_parsers"
  require "_httpmut_tap/for_rack_test"
end
