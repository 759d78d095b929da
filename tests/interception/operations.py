"""Makes seeded random calls on the files in a folder, and prints all that they show."""

import ctypes
import errno
import os
import random
import shutil
import socket
import stat
import subprocess
import sys

NAMES = ["a", "b", "c", "link", ".."]
LIBC = ctypes.CDLL(None)
LIBC.realpath.restype = ctypes.c_char_p


def some_path(chance):
    names = [chance.choice(NAMES) for _ in range(chance.choice([1, 1, 2, 2, 3]))]
    return os.path.join(chance.choice([".", TOP]), *names) + chance.choice([""] * 9 + ["/"])


def is_inside(path):
    return all(os.path.realpath(it).startswith(TOP + "/") for it in (path, os.path.dirname(path.rstrip("/")) + "/x"))


def status(path, follow):
    found = os.stat(path, follow_symlinks=follow)
    is_file = stat.S_ISREG(found.st_mode)
    return oct(found.st_mode), is_file and found.st_size, is_file and found.st_mtime == 7


def real_path(path):
    found = LIBC.realpath(path.encode(), None)
    return found and found.decode().removeprefix(TOP)


def write(path, flags, text):
    file = os.open(path, flags | os.O_NONBLOCK, 0o766)
    try:
        return os.write(file, text)
    finally:
        os.close(file)


def read(path):
    file = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        return os.read(file, 999)
    finally:
        os.close(file)


def through_folder(path):
    folder = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    try:
        before = sorted(os.listdir(folder))
        os.mkdir("c", dir_fd=folder)
        return before, sorted(os.listdir(folder)), os.path.samestat(os.fstat(folder), os.stat(path))
    finally:
        os.close(folder)


def visit(path):
    os.chdir(path)
    try:
        return os.getcwd().removeprefix(TOP), sorted(os.listdir()), os.path.exists("../a")
    finally:
        os.chdir(TOP)


def run_script(path):
    write(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, b'#!/bin/sh -e\necho "$0" "$@"\n')
    return subprocess.run([path, "x y"], capture_output=True, check=False).stdout.decode().removeprefix(TOP)


def serve(path):
    with socket.socket(socket.AF_UNIX) as server, socket.socket(socket.AF_UNIX) as client:
        server.bind(path)
        server.listen()
        client.connect(server.getsockname())
        os.unlink(path)
        return server.getsockname().removeprefix(TOP)


def through_pipe(path):
    os.mkfifo(path)
    with subprocess.Popen(["sh", "-c", 'echo hello > "$0"', path]), open(path) as pipe:
        text = pipe.read()
    os.unlink(path)
    return text


def step(chance, number):
    path, other, text = some_path(chance), some_path(chance), b"%d" % number
    mode, follow = chance.choice([0o700, 0o755, 0o555, 0o500]), chance.random() < 0.5
    flags = chance.choice([0, os.O_CREAT, os.O_CREAT | os.O_EXCL]) | chance.choice([os.O_TRUNC, os.O_APPEND])
    target = chance.choice(["a", "b/c", TOP + "/b"])
    operations = {
        "write": lambda: write(path.rstrip("/"), os.O_WRONLY | flags, text),
        "read": lambda: read(path),
        "stat": lambda: status(path, follow),
        "realpath": lambda: real_path(path),
        "access": lambda: os.access(path, os.W_OK),
        "list": lambda: sorted((it.name, it.is_dir(follow_symlinks=False)) for it in os.scandir(path)),
        "mkdir": lambda: os.mkdir(path),
        "rmdir": lambda: os.rmdir(path),
        "unlink": lambda: os.unlink(path),
        "rmtree": lambda: shutil.rmtree(path.rstrip("/"), ignore_errors=True),
        "rename": lambda: os.rename(path, other),
        "symlink": lambda: os.symlink(target, path),
        "readlink": lambda: os.readlink(path).removeprefix(TOP),
        "link": lambda: os.link(path, other, follow_symlinks=False),
        "chmod": lambda: os.chmod(path, mode),
        "utime": lambda: os.utime(path, (7, 7)),
        "truncate": lambda: os.truncate(path, 1),
        "descriptor": lambda: through_folder(path),
        "chdir": lambda: visit(path),
        "run": lambda: run_script(path),
        "socket": lambda: serve(path),
        "pipe": lambda: through_pipe(path),
    }
    name = chance.choice(list(operations))
    if is_inside(path) and is_inside(other):
        try:
            result = operations[name]()
        except OSError as error:
            # Where a call is wrong in two ways, either error will do.
            may_be_two = name in ("rename", "link") or ".." in path or path.endswith("/")
            result = "failed" if may_be_two else errno.errorcode[error.errno]
        print(number, name, path.removeprefix(TOP), other.removeprefix(TOP), result)


def list_a_large_folder():
    """The listing takes several calls, and a fork goes on with it."""
    os.mkdir("new")
    os.unlink("7")
    listing = os.scandir()
    names = [next(listing).name]
    sys.stdout.flush()
    if os.fork() == 0:
        names += [entry.name for entry in listing]
        print(len(names), len(set(names)), "7" in names, "new" in names, flush=True)
        os._exit(0)
    os.wait()


os.umask(0o027)
os.chdir(sys.argv[1])
TOP = os.getcwd()
if TOP.endswith("/large"):
    list_a_large_folder()
else:
    chance = random.Random(os.path.basename(TOP))
    for number in range(600):
        step(chance, number)
