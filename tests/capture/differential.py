"""Plays seeded HTTP/1 conversations over raw sockets, and appends all that the client saw to `transcripts`.

The server sends each piece only after the client has seen the last, so a tap that held bytes back would
make the client time out.
"""

import array
import gzip
import hashlib
import os
import random
import socket
import struct
import sys
import tempfile
import threading

# A control is framed anew, as a mutant is, so only the unmutated runs can be compared byte for byte.
IS_UNMUTATED = os.environ.get("HTTPMUT_MUTANT", "baseline") == "baseline"
if not IS_UNMUTATED:
    sys.exit()

seen = []
folder = tempfile.TemporaryDirectory()
ADDRESSES = [
    (socket.AF_INET, ("127.0.0.1", 0)),
    (socket.AF_INET6, ("::1", 0)),
    (socket.AF_UNIX, f"{folder.name}/s"),
    (socket.AF_UNIX, f"\0{folder.name}"),
]


def cut(chance, data):
    ends = sorted({chance.randrange(1, len(data) + 1) for _ in range(chance.randrange(3))} | {len(data)})
    return [data[start:end] for start, end in zip([0, *ends], ends)]


def chunked(chance, body, trailers=b""):
    pieces = cut(chance, body)
    return b"".join(b"%X;x=1\r\n%s\r\n" % (len(piece), piece) for piece in pieces) + b"0\r\n" + trailers + b"\r\n"


def exchange(chance, number):
    """The messages of one exchange, each with its sender, and how the server then ends the connection."""
    body = b'{"n": %d, "text": "%s"}' % (number, b"x" * chance.choice([0, 10, 100_000]))
    kind = chance.choice("length chunked gzip head 204 304 continue close events cut reset hang".split())
    method = b"HEAD" if kind == "head" else chance.choice([b"GET", b"POST"])
    request = b"%s /%d HTTP/1.1\r\nHost: localhost\r\n" % (method, number)
    head = b"HTTP/1.1 200 Fine\r\nset-cookie: a\r\nSet-Cookie:  b \r\n"
    with_length = head + b"Content-Length: %d\r\n\r\n" % len(body)
    in_chunks = head + b"Transfer-Encoding: chunked\r\n\r\n"
    if kind == "continue":
        asking = request + b"Expect: 100-continue\r\nContent-Length: 2\r\n\r\n"
        interim = b"HTTP/1.1 100 Continue\r\n\r\n"
        return [("client", asking), ("interim", interim), ("client", b"{}"), ("response", with_length + body)], None
    request += b"Transfer-Encoding: chunked\r\n\r\n" + chunked(chance, body) if method == b"POST" else b"\r\n"
    packed = gzip.compress(body, mtime=0)
    response, ending = {
        "length": (with_length + body, None),
        "chunked": (in_chunks + chunked(chance, body, b"X-Sum: 1\r\n"), None),
        "gzip": (head + b"Content-Encoding: gzip\r\nContent-Length: %d\r\n\r\n%s" % (len(packed), packed), None),
        "head": (with_length, None),
        "204": (b"HTTP/1.1 204 No Content\r\n\r\n", None),
        "304": (b"HTTP/1.1 304 Not Modified\r\nContent-Length: 9\r\n\r\n", None),
        "close": (b"HTTP/1.0 200 OK\r\n\r\n" + body, "close"),
        "events": (in_chunks + b'e\r\ndata: {"a":1}\n\r\n', "stay"),
        "cut": (with_length + body[:-3], "close"),
        "reset": (with_length + body[:5], "reset"),
        "hang": (b"", "stay"),
    }[kind]
    return [("client", request), *([("response", response)] if response else [])], ending


def receive(connection, count):
    data = b""
    while len(data) < count and (more := connection.recv(count - len(data))):
        data += more
    return data


def connect(family, address):
    listener = socket.socket(family)
    listener.bind(address)
    listener.listen()
    client = socket.socket(family)
    client.connect(listener.getsockname())
    seen.append(f"the peer is the server: {client.getpeername() == listener.getsockname()}")
    server, _ = listener.accept()
    listener.close()
    if isinstance(address, str) and os.path.isabs(address):
        os.unlink(address)
    for end in (client, server):
        end.settimeout(10)
        if family != socket.AF_UNIX:
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return client, server


def send(sender, receiver, pieces):
    digest = hashlib.sha256()
    for piece in pieces:
        writer = threading.Thread(target=sender.sendall, args=[piece])
        writer.start()
        digest.update(receive(receiver, len(piece)))
        writer.join()
    return digest.hexdigest()


def end(client, server, ending):
    if ending == "reset":
        server.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    if ending == "stay":
        client.settimeout(0.005)
    else:
        server.close()
    try:
        seen.append(f"then {client.recv(100)}")
    except ConnectionResetError:
        seen.append("then a reset")
    except socket.timeout:
        seen.append("then silent")
    client.close()
    if ending == "stay":
        seen.append(f"the server sees {server.recv(100)}")
        server.close()


def converse(seed):
    chance = random.Random(seed)
    client, server = connect(*ADDRESSES[seed % len(ADDRESSES)])
    for number in range(seed * 10, seed * 10 + 6):
        messages, ending = exchange(chance, number)
        for sender, data in messages:
            ends = (client, server) if sender == "client" else (server, client)
            seen.append(f"{sender} {send(*ends, cut(chance, data))}")
        if ending:
            break
    end(client, server, ending)


def other_protocols():
    upgrade = [b"GET / HTTP/1.1\r\nUpgrade: websocket\r\n\r\n", b"HTTP/1.1 101 Switching\r\n\r\n\x81", b"\x81\0"]
    for messages in [[b"\x16\3\1", b"\x16"], [b"PRI * HTTP/2.0\r\n\r\n", b"\0"], upgrade, [b"", b"220 Hi\n", b"QUIT"]]:
        client, server = connect(*ADDRESSES[0])
        for turn, data in enumerate(messages):
            seen.append(send(*((server, client) if turn % 2 else (client, server)), [data]))
        client.shutdown(socket.SHUT_WR)
        seen.append(f"after a half close {server.recv(1)} and {send(server, client, [b'bye'])}")
        end(client, server, "close")

    client, server = connect(*ADDRESSES[2])
    client.sendmsg([b"\0"], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", [0]))])
    seen.append(f"descriptors: {len(server.recvmsg(1, 64)[1])}")

    with socket.create_server(("127.0.0.1", 0)) as closed:
        address = closed.getsockname()
    seen.append(f"a closed port gives {socket.socket().connect_ex(address)}")


for seed in range(80):
    converse(seed)
other_protocols()
with open("transcripts", "a") as transcripts:
    transcripts.write("\n".join([*seen, "END\n"]))
