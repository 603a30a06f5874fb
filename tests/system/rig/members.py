"""Rooms and their members. A member's game is usually a puppet, which the test controls remotely."""

import json
import pickle
import select
import shlex
import socket

import pytest

from .puppet import MAX_MESSAGE
from .waiting import PATIENCE, wait_until

BROADCAST = (socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
REUSE_ADDRESS = (socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)


def in_rooms(*kinds):
    """Runs a test with the fixture `room` as each of the kinds: "keyed", "keyed without UDP" or "plain"."""
    return pytest.mark.parametrize("room", kinds, indirect=True)


def invite_of(host):
    """Returns the invite from the line that `relan host` prints."""
    return shlex.split(host.says(r"(?m)^\s*relan join .*\n")[0])[2]


def hints_of(*relans):
    """Returns the hints that the processes printed, except slow-link hints, which a busy machine causes."""
    lines = [line for relan in relans for line in relan.stderr.splitlines()]
    return [line for line in lines if "relan: hint:" in line and "the slow part" not in line]


class Puppet:
    """Controls rig/puppet.py, which runs as the game of one room member.

    Start `command` under relan, then call attach(). Sockets from udp(), tcp() and so on are on the member's
    LAN, but the test uses them directly.
    """

    def __init__(self, machine):
        self._machine = machine
        path = machine.new_path("puppet")
        self._door = machine.keep(socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET))
        self._door.bind(str(path))
        self._door.listen()
        path.chmod(0o777)
        self.command = [*machine.python, str(machine.tools / "puppet.py"), str(path)]
        self.relan = self._control = self.address = None

    def attach(self, relan):
        """Waits for the puppet to connect. `relan` is the Process that runs it."""

        def knocked():
            assert relan.running, "relan ended before its game was heard from"
            return select.select([self._door], [], [], 0.05)[0]

        wait_until(knocked, "the game to start", pause=0)
        self.relan = relan
        self._control = self._machine.keep(self._door.accept()[0])
        self.address = self.resolve(self.call("socket.gethostname"))
        return self

    def call(self, function, *arguments):
        """Calls a function of puppet.py, or "module.function", in the puppet, and returns the result."""
        self._control.send(pickle.dumps((function, arguments)))
        answer, descriptors, _, _ = socket.recv_fds(self._control, MAX_MESSAGE, 1)
        if descriptors:
            self._control.recv(MAX_MESSAGE)  # second reply: the puppet has closed its copy
            return self._machine.keep(socket.socket(fileno=descriptors[0]))
        result = pickle.loads(answer)
        if isinstance(result, OSError):
            raise result
        return result

    def resolve(self, name):
        try:
            return self.call("socket.gethostbyname", name)
        except socket.gaierror:
            return None

    def run(self, *command):
        status, output = self.call("run", *command)
        assert status == 0, output
        return output

    def adapters(self):
        return {
            adapter["ifname"]: adapter
            for adapter in json.loads(self.run(*"ip -j addr".split()))
            if "UP" in adapter["flags"]
        }

    def addresses(self, family="inet"):
        """Returns the entries of `ip addr` for one family on the LAN's adapter."""
        return [each for each in self.adapters()["eth0"]["addr_info"] if each["family"] == family]

    def udp(self, port=0, *options, address=""):
        return self.call("open_socket", socket.SOCK_DGRAM, 0, [BROADCAST, *options], (address, port))

    def tcp(self, port=None, *options):
        address = None if port is None else ("", port)
        return self.call("open_socket", socket.SOCK_STREAM, 0, [REUSE_ADDRESS, *options], address)

    def icmp(self):
        return self.call("open_socket", socket.SOCK_DGRAM, socket.IPPROTO_ICMP, [], None)

    def listen(self, port, *options):
        listener = self.tcp(port, *options)
        listener.listen(1024)
        return listener

    def connect(self, address, port, *options, source_port=None):
        stream = self.tcp(source_port, *options)
        stream.connect((address, port))
        return stream

    def accept(self, listener):
        return self._machine.keep(listener.accept()[0])

    def end_game(self):
        self._control.close()

    def leave(self, patience=PATIENCE):
        """Ends the game, and waits for relan to exit with status 0."""
        self.end_game()
        assert self.relan.wait(patience) == 0


class Room:
    def __init__(self, machine, url):
        self._machine = machine
        self.url = url

    def join(self, name, *options):
        """Joins with a puppet as the game, and returns the Puppet."""
        return self._machine.play("join", self.url, "--name", name, *options)

    def start(self, *game, options=(), **settings):
        """Joins with the command `game` instead of a puppet, and returns relan's Process."""
        return self._machine.relan("join", self.url, *options, "--", *game, **settings)
