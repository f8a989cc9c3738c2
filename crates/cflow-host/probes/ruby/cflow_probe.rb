# frozen_string_literal: true

# Loaded into every Ruby process through RUBYOPT. It waits for RSpec or Minitest to be loaded.
module CflowProbe
  # Opened now, before a test can stub `File` or clear the environment.
  TRACE = ENV['CFLOW_TRACE'] && File.open(ENV['CFLOW_TRACE'], 'a')
  @reached = {}

  # Called by the markers that cflow puts into changed code, in a traced run.
  def self.reach(marker)
    return if @reached[marker]

    @reached[marker] = true
    TRACE.syswrite("#{marker}\t\t\n")
  end

  # The module that starts each runner, a method that it has once it is whole, and its probe.
  RUNNERS = { 'Minitest' => [:init_plugins, 'minitest'], 'RSpec::Core::Runner' => [:invoke, 'rspec'] }
            .freeze
  NAME_OF = Module.instance_method(:name)

  if ENV['CFLOW_RUN'] && !ENV['CFLOW_OBSERVED']
    waiting = RUNNERS.dup
    TracePoint.new(:end) do |point|
      name = NAME_OF.bind(point.self).call
      method, probe = waiting[name]
      if method && point.self.respond_to?(method)
        waiting.delete(name)
        require_relative "cflow_probe/#{probe}"
      end
    end.enable
  end
end
