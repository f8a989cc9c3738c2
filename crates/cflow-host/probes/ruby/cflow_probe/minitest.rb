# frozen_string_literal: true

require_relative 'report'

# The probe for Minitest.
module CflowProbe
  # Hears of each test of one run of Minitest.
  class MinitestListener < Minitest::AbstractReporter
    def initialize(report)
      super()
      @report = report
    end

    # Keeps `suite` from running the tests that cflow can spare.
    def narrow(suite)
      listener = self
      suite.singleton_class.prepend(Module.new do
        define_method(:runnable_methods) { super().reject { |name| listener.skip?(self, name) } }
      end)
    end

    def skip?(suite, name)
      @report.skip?(id(suite.instance_method(name).source_location, suite.name, name))
    end

    def record(result)
      test = id(result.source_location, result.klass, result.name)
      if result.passed? || result.skipped?
        @report.write('result', *test, result.skipped? ? 'skipped' : 'passed')
      else
        @report.failure(test, result.failure.error)
      end
    end

    private

    # A spec's method is named after its rank, which any new test above it moves.
    def id(location, suite, method)
      @report.id(Array(location).first || 'unknown', "#{suite}::#{method.sub(/\Atest_\d{4}_/, '')}")
    end
  end

  # Wraps Minitest's runner.
  module MinitestRunner
    def run(*)
      return super if Report.observed?

      Report.of('minitest') do |report|
        @cflow_listener = MinitestListener.new(report)
        super
      end
    end

    # Plugins may replace every reporter, so this one is added after them.
    def init_plugins(options)
      return super unless @cflow_listener

      options[:fail_fast] = false
      super
      reporter << @cflow_listener
      Minitest::Runnable.runnables.each { |suite| @cflow_listener.narrow(suite) }
    end
  end

  Minitest.singleton_class.prepend(MinitestRunner)
end
