# frozen_string_literal: true

module CflowProbe
  # Writes the events that cflow reads, and reads the tests that it asks to leave out.
  class Report
    RUN = ENV.fetch('CFLOW_RUN')
    ROOT = File.join(File.realpath(ENV.fetch('CFLOW_ROOT')), '')
    FOLDER = Dir.pwd
    WHOLE_RUN = '*'
    # What a test raises that needs code which is not there. A method of `nil` is never such code.
    MISSING_CODE = /\A(cannot load such file|uninitialized constant|undefined method .*? for (?!nil))/.freeze

    # Runs the block as the one runner of this process and its children.
    def self.of(runner)
      ENV['CFLOW_OBSERVED'] = '1'
      report = new(runner)
      report.write('open', WHOLE_RUN)
      yield(report).tap { report.write('close', WHOLE_RUN) }
    ensure
      ENV.delete('CFLOW_OBSERVED')
    end

    def self.observed?
      ENV.key?('CFLOW_OBSERVED')
    end

    def initialize(runner)
      @file = File.open(File.join(RUN, 'reports', "#{runner}-#{Process.pid}.tsv"), 'ab')
      skip = File.join(RUN, 'skip')
      @skipped = File.exist?(skip) ? File.binread(skip).split("\n").to_h { |it| [it, true] } : {}
      write('runner', runner)
    end

    # The suite and the name of the test `name` in `file`, the same in every copy of the tree.
    def id(file, name)
      [File.expand_path(file, FOLDER).delete_prefix(ROOT), name.gsub(ROOT, '<root>/')]
    end

    def skip?(id)
      @skipped.key?(line(id))
    end

    def failure(id, error)
      missing = (error.is_a?(NameError) || error.is_a?(LoadError)) && MISSING_CODE.match?(error.message)
      write('result', *id, missing ? 'unloadable' : 'failed', describe(error))
    end

    def describe(error)
      error.message.scrub.gsub(/\e\[[0-9;]*m/, '').split.join(' ')[0, 300]
    end

    # Each event is written at once, as the process may die at any time.
    def write(*fields)
      @file.syswrite("#{line(fields)}\n")
    end

    private

    def line(fields)
      fields.map { |field| field.scrub.b.tr("\t\r\n", ' ') }.join("\t")
    end
  end
end
