# frozen_string_literal: true

# The tracer, which notes which line of the client reads which part of a response. `docs/agent.md` describes its notes.
if (RUBY_VERSION.split(".").map(&:to_i) <=> [2, 7]) >= 0
  require "_httpmut_common/sources"
  Httpmut::Source.set_up(File.dirname(__dir__))
  require_relative "_httpmut_tracer/notes"
  require_relative "_httpmut_tracer/lines"
  require_relative "_httpmut_tracer/callers"
  require_relative "_httpmut_tracer/origins"
  require_relative "_httpmut_tracer/handing"
  require_relative "_httpmut_tracer/reads"
  require_relative "_httpmut_tracer/copies"
  require_relative "_httpmut_tracer/bodies"
  require_relative "_httpmut_tracer/heads"
  require_relative "_httpmut_tracer/names"
  require_relative "_httpmut_tracer/hashes"
  require_relative "_httpmut_tracer/escapes"
end
