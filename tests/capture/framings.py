"""unittest tests that each fetch a response with another framing, over one pooled connection."""

import gzip
import http.client
import json
import socket
import socketserver
import threading
import unittest

BODY = b'{"checked": 1, "unchecked": 2}'
OK = b"HTTP/1.1 200 OK\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n"
client_has_first_event = threading.Event()


def chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


def with_length(body, more=b""):
    return OK + more + b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


RESPONSES = {
    b"/chunks": CHUNKED + chunk(BODY[:12]) + chunk(BODY[12:]) + b"0\r\nX-Sum: 1\r\n\r\n",
    b"/continue": b"HTTP/1.1 100 Continue\r\n\r\n" + with_length(BODY),
    b"/gzip": with_length(gzip.compress(BODY), b"Content-Encoding: gzip\r\n"),
    b"/head": OK + b"Content-Length: 30\r\n\r\n",
    b"/none": b"HTTP/1.1 204 No Content\r\n\r\n",
    b"/events": CHUNKED + chunk(b"data: " + BODY[:9]) + chunk(BODY[9:] + b"\n\n"),
    b"/folded": with_length(BODY, b"X-Note: one\r\n two\r\n"),
    b"/codings": OK + b"Transfer-Encoding: identity\r\nTransfer-Encoding: chunked\r\n\r\n" + chunk(BODY) + chunk(b""),
    b"/lengths": OK + b"Content-Length: 30, 30\r\n\r\n" + BODY,
    b"/close": OK + b"Connection: close\r\n\r\n" + BODY,
}


class Handler(socketserver.StreamRequestHandler):
    def handle(self):
        while line := self.rfile.readline():
            http.client.parse_headers(self.rfile)
            path = line.split()[1]
            self.wfile.write(RESPONSES[path])
            if path == b"/events":
                client_has_first_event.wait()
                self.wfile.write(chunk(b'data: {"checked": 3}\n\n'))
            elif path == b"/close":
                return


server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
server.daemon_threads = True
threading.Thread(target=server.serve_forever, daemon=True).start()
connection = http.client.HTTPConnection(*server.server_address)


class Framings(unittest.TestCase):
    def fetch(self, path, method="GET"):
        connection.request(method, path)
        response = connection.getresponse()
        body = response.read()
        self.assertLess(response.status, 300)
        return body

    def test_chunks_and_trailers(self):
        self.assertEqual(json.loads(self.fetch("/chunks"))["checked"], 1)

    def test_continue(self):
        self.assertEqual(json.loads(self.fetch("/continue"))["checked"], 1)

    def test_folded_header(self):
        self.assertEqual(json.loads(self.fetch("/folded"))["checked"], 1)

    def read_head(self, path):
        """`http.client` would wait for the connection to close after these responses."""
        with socket.create_connection(server.server_address) as own:
            own.sendall(b"GET %s HTTP/1.1\r\n\r\n" % path)
            stream = own.makefile("rb")
        self.addCleanup(stream.close)
        self.assertIn(b" 200 ", stream.readline())
        return http.client.parse_headers(stream), stream

    def test_codings_on_two_lines(self):
        _, stream = self.read_head(b"/codings")
        self.assertEqual(json.loads(stream.read(int(stream.readline(), 16)))["checked"], 1)

    def test_repeated_length(self):
        headers, stream = self.read_head(b"/lengths")
        self.assertEqual(json.loads(stream.read(int(headers["Content-Length"].split(",")[0])))["checked"], 1)

    def test_gzip(self):
        self.assertEqual(json.loads(gzip.decompress(self.fetch("/gzip")))["checked"], 1)

    def test_head_and_no_content(self):
        self.assertEqual(self.fetch("/head", "HEAD"), b"")
        connection.request("DELETE", "/none")
        self.assertEqual(connection.getresponse().read(), b"")

    def test_open_event_stream(self):
        own = http.client.HTTPConnection(*server.server_address)
        self.addCleanup(own.close)
        own.request("GET", "/events")
        response = own.getresponse()
        self.assertEqual(response.status, 200)
        events = (json.loads(line[5:]) for line in response if line.strip())
        self.assertEqual(next(events)["checked"], 1)
        client_has_first_event.set()
        self.assertEqual(next(events)["checked"], 3)

    def test_until_close(self):
        self.assertEqual(json.loads(self.fetch("/close"))["checked"], 1)


unittest.main()
