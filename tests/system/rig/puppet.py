"""A game that does as it is told over the Unix socket named by its argument.

The sockets that it opens belong to its LAN for good, so it hands them to the test to use.
"""

import importlib
import os
import pickle
import socket
import sys

MAX_MESSAGE = 1 << 17


def open_socket(kind, protocol, options, address):
    """Binding happens here because it is the caller's privileges that count."""
    made = socket.socket(socket.AF_INET, kind, protocol)
    for option in options:
        made.setsockopt(*option)
    if address is not None:
        made.bind(address)
    return made


def run(*command):
    done = importlib.import_module("subprocess").run(command, capture_output=True, text=True, timeout=30)
    return done.returncode, done.stdout + done.stderr


def read(path):
    with open(path) as file:
        return file.read()


def find(name):
    module, _, function = name.rpartition(".")
    return getattr(importlib.import_module(module), function) if module else globals()[function]


def main():
    control = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    control.connect(sys.argv[1])
    while request := control.recv(MAX_MESSAGE):
        name, arguments = pickle.loads(request)
        try:
            result = find(name)(*arguments)
        except OSError as error:
            result = error
        if isinstance(result, socket.socket):
            socket.send_fds(control, [pickle.dumps(None)], [result.fileno()])
            result.close()
            result = None
        control.send(pickle.dumps(result))
    os._exit(0)


if __name__ == "__main__":
    main()
