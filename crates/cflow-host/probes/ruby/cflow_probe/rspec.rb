# frozen_string_literal: true

require_relative 'report'

# The probe for RSpec.
module CflowProbe
  # Hears of each example of one run of RSpec.
  class RSpecListener
    EVENTS = %i[example_passed example_failed example_pending].freeze

    def initialize(report)
      @report = report
      @ids = {}.compare_by_identity
    end

    # Queues the examples of `group` that are to run, and takes the others out of it.
    def queue(group)
      group.examples.each { |example| @ids[example] = id_of(example, group) }
      group.filtered_examples.reject! { |example| @report.skip?(@ids[example]) }
      group.filtered_examples.each { |example| @report.write('queue', *@ids[example]) }
    end

    def example_passed(notification)
      @report.write('result', *id(notification), 'passed')
    end

    def example_pending(notification)
      @report.write('result', *id(notification), 'skipped')
    end

    def example_failed(notification)
      if notification.example.execution_result.pending_fixed?
        @report.write('result', *id(notification), 'xpassed')
      else
        @report.failure(id(notification), notification.example.exception)
      end
    end

    private

    def id(notification)
      example = notification.example
      @ids[example] ||= id_of(example, example.example_group)
    end

    # An example without a title gets one from its matcher, but only once it has run.
    def id_of(example, group)
      untitled = group.examples.select { |it| it.metadata[:description_args].empty? }
      rank = untitled.index(example)
      title = rank ? "example #{rank + 1}" : example.description
      titles = group.parent_groups.reverse.map(&:description) << title
      @report.id(example.metadata[:rerun_file_path], titles.join('::'))
    end
  end

  # Wraps RSpec's runner.
  module RSpecRunner
    def run(*)
      return super if Report.observed?

      Report.of('rspec') do |report|
        @cflow_report = report
        RSpec::Core::Reporter.prepend(RSpecErrors.for(report))
        super
      end
    end

    def run_specs(groups)
      return super unless @cflow_report

      configuration.force(fail_fast: false)
      listener = RSpecListener.new(@cflow_report)
      groups.flat_map(&:descendants).each { |group| listener.queue(group) }
      configuration.reporter.register_listener(listener, *RSpecListener::EVENTS)
      super
    end
  end

  # Hears of errors outside any example: a file that does not load, or a hook of the whole suite.
  module RSpecErrors
    def self.for(report)
      Module.new do
        define_method(:notify_non_example_exception) do |error, context|
          status = context.include?('hook') ? 'failed' : 'unloadable'
          report.write('suite', Report::WHOLE_RUN, status, report.describe(error))
          super(error, context)
        end
      end
    end
  end

  RSpec::Core::Runner.prepend(RSpecRunner)
end
