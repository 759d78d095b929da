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
    LIBRARY = %r{/gems/[^/]+-\d[^/]*/|/bundler/gems/|/(lib|lib64|share)/ruby(gems)?/|\A[<(]|/_httpmut_}.freeze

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

    # The absolute path of the file that a frame names, or nil if that is a library's.
    def users_file(name)
      return if name.nil? || name.start_with?("<", "(")

      path = RESOLVE.call(EXPAND.call(name, FIRST_FOLDER))
      inside = path.delete_prefix(FIRST_FOLDER)
      path unless LIBRARY.match?(inside) || (inside == path && !path.end_with?(".rb"))
    rescue SystemCallError
      nil
    end
  end
end
