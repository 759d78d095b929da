"""Both ends of the network guard's test. For use only inside the test's own network namespace.

`listen COMMAND...` runs the command and prints which sockets at the outside address heard anything.
`call` tries each way of reaching a peer, and prints those that worked.
"""

import select
import socket
import subprocess
import sys
from collections.abc import Callable

OUTSIDE = "192.0.2.1"
PORT = 8000
UNIX = "\0httpmut-peer"


def udp() -> socket.socket:
    return socket.socket(type=socket.SOCK_DGRAM)


def listen(command: list[str]) -> int:
    outside = {"tcp": socket.create_server((OUTSIDE, PORT)), "udp": udp(), "dns": udp()}
    outside["udp"].bind((OUTSIDE, PORT))
    outside["dns"].bind((OUTSIDE, 53))
    unix = socket.create_server(UNIX, family=socket.AF_UNIX)
    with unix, socket.create_server(("127.0.0.1", PORT)):
        code = subprocess.call(command)
    heard = select.select(outside.values(), [], [], 0)[0]
    print("reached:", *(name for name, end in outside.items() if end in heard))
    return code


def works(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except OSError:
        return False
    return True


def call() -> int:
    attempts: dict[str, Callable[[], object]] = {
        "loopback": lambda: socket.create_connection(("127.0.0.1", PORT)),
        "unix": lambda: socket.socket(socket.AF_UNIX).connect(UNIX),
        "localhost": lambda: socket.getaddrinfo("localhost", PORT),
        "numeric": lambda: socket.getaddrinfo(OUTSIDE, PORT),
        "connect": lambda: socket.create_connection((OUTSIDE, PORT)),
        "mapped": lambda: socket.socket(socket.AF_INET6).connect((f"::ffff:{OUTSIDE}", PORT)),
        "sendto": lambda: udp().sendto(b"?", (OUTSIDE, PORT)),
        "sendmsg": lambda: udp().sendmsg([b"?"], [], 0, (OUTSIDE, PORT)),
        "name": lambda: socket.getaddrinfo("peer.test.", PORT),
        "reverse": lambda: socket.gethostbyaddr(OUTSIDE),
    }
    print("worked:", *(name for name, attempt in attempts.items() if works(attempt)))
    return 0


if __name__ == "__main__":
    sys.exit(listen(sys.argv[2:]) if sys.argv[1] == "listen" else call())
