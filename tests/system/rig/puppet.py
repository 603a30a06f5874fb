"""A stand-in game that executes calls from a test (see Puppet in members.py).

Calls arrive on the Unix socket named by the first argument. A socket stays in the network namespace where it
was created, so the puppet passes its sockets to the test, which then uses them on the game's LAN.
"""

import importlib
import os
import pickle
import socket
import sys

MAX_MESSAGE = 1 << 17


def open_socket(kind, protocol, options, address, family=socket.AF_INET):
    """Creates a socket. It is bound here, not in the test, so that bind() runs with the game's privileges."""
    made = socket.socket(family, kind, protocol)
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
