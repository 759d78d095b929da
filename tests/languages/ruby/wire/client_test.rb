require "minitest/autorun"
require "openssl"
require "socket"
require "zlib"
require_relative "client"

# The server speaks TLS, so only the tap on Net::HTTP can see its responses.
class FeedTest < Minitest::Test
  KEY = OpenSSL::PKey::EC.generate("prime256v1")
  CERTIFICATE = OpenSSL::X509::Certificate.new.tap do |certificate|
    certificate.subject = certificate.issuer = OpenSSL::X509::Name.parse("/CN=localhost")
    certificate.not_before = certificate.not_after = Time.now
    certificate.public_key = KEY
    certificate.sign(KEY, "SHA256")
  end

  def feed(header, body)
    context = OpenSSL::SSL::SSLContext.new.tap { |one| one.add_certificate(CERTIFICATE, KEY) }
    listener = TCPServer.new("127.0.0.1", 0)
    Thread.new do
      peer = OpenSSL::SSL::SSLServer.new(listener, context).accept
      nil until peer.gets == "\r\n"
      peer.write("HTTP/1.1 200 OK\r\n#{header}\r\nConnection: close\r\n\r\n".b + body)
      peer.close
    end
    connection = Net::HTTP.new("127.0.0.1", listener.addr[1])
    connection.use_ssl = true
    connection.verify_mode = OpenSSL::SSL::VERIFY_NONE
    Feed.new(connection)
  end

  def test_gzip
    body = Zlib.gzip('{"title": "Lamp", "price": 25}')
    assert_equal "Lamp", feed("Content-Encoding: gzip\r\nContent-Length: #{body.bytesize}", body).item.first
  end

  def test_stream
    chunks = [%({"kind": "sold", "si), %(ze": 4}\n{"kind": "made", "size": 9}\n), ""]
    body = chunks.map { |chunk| "#{chunk.size.to_s(16)}\r\n#{chunk}\r\n" }.join
    assert_equal %w[sold made], feed("Transfer-Encoding: chunked", body).events.map(&:first)
  end
end
