require "json"

module Client
  class ApiError < StandardError; end

  module_function

  def load(name)
    JSON.parse(File.read("data/#{name}.json"))
  end

  def objects
    load("objects")["n"] # objects
  end

  def refuses
    raise ApiError, "no /things?token=8f3a9c1d7e" unless load("refuses")["n"] == 1 # refuses
  end

  def crashes
    raise ApiError, load("crashes").fetch("message") unless load("crashes")["n"] == 1 # crashes
  end

  def retries
    2.times do
      return nil if load("retries")["n"] == 1

      sleep(60)
    end
    raise ApiError, "gave up" # retries
  end

  def waits
    load("waits")
    Kernel.sleep(0.05)
  end
end
