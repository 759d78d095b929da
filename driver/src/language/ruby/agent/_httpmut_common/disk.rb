# frozen_string_literal: true

module Httpmut
  # Reaches the real files. These methods are taken now, because tests replace `File` and its methods with fakes.
  module Disk
    READ = File.method(:binread)
    WRITE = File.method(:binwrite)
    EXISTS = File.method(:exist?)
    EXPAND = File.method(:expand_path)
    RESOLVE = File.method(:realpath)
    FIRST_FOLDER = Dir.pwd
    # The code of gems, of Ruby itself and of the agent.
    LIBRARY = %r{/gems/[^/]+-\d[^/]*/|/bundler/gems/|/lib/ruby/(\d|\w+_ruby/)|\A[<(]|/_httpmut_}.freeze
    # Ruby's own code may be right in such a folder. Inside the working folder, so may that of a gem named `ruby-shop`.
    RUBY_FOLDER = %r{/(lib|lib64|share)/ruby(gems)?/}.freeze

    module_function

    # Nil if there is no such file.
    def read(path)
      READ.call(path)
    rescue SystemCallError
      nil
    end

    def append(path, text)
      WRITE.call(path, text, mode: "ab")
    end

    def exist?(path)
      EXISTS.call(path)
    end

    # The path from the working folder, or else the absolute one.
    def relative(name)
      EXPAND.call(name, FIRST_FOLDER).delete_prefix("#{FIRST_FOLDER}/")
    end

    # The absolute path of the file that a frame names, or nil if that is a library's.
    def users_file(name)
      return if name.nil? || library?(name)

      path = RESOLVE.call(EXPAND.call(name, FIRST_FOLDER))
      # A program outside the working folder, such as `rspec`, is a library's too.
      path if !library?(path) && (path.end_with?(".rb") || path.start_with?("#{FIRST_FOLDER}/"))
    rescue SystemCallError
      nil
    end

    # The working folder may itself be inside a folder of gems.
    def library?(path)
      inner = path.delete_prefix(FIRST_FOLDER)
      LIBRARY.match?(inner) || (inner == path && path.start_with?("/") && RUBY_FOLDER.match?(path))
    end
  end
end
