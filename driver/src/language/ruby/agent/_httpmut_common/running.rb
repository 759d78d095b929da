# frozen_string_literal: true

module Httpmut
  LOG = ENV.fetch("HTTPMUT_LOG", nil)

  # The running test. The runner's plugin sets it, and the other parts of the agent ask.
  module Running
    @listeners = []

    class << self
      attr_reader :test

      def test=(name)
        @listeners.each(&:call)
        @test = name
      end

      # The block is called just before a test starts, and as it ends.
      def before_change(&listener)
        @listeners << listener
      end
    end
  end
end
