"""The lab's internet, to which public hosts and homes are added."""

import contextlib

from ..machine import copied_tools, fresh_machine
from .dht import Dht
from .nodes import Host, Node
from .routers import Router

MAX_NODES = 250
BLOCK = """table ip block {{ chain forward {{ type filter hook forward priority 0
  ip saddr {{ {0}, {1} }} ip daddr {{ {0}, {1} }} drop; }}; }}"""


class Lab:
    """Lasts as long as `machine`, which runs the lab's programs. `seed` decides which packets are lost."""

    def __init__(self, machine, seed=1):
        self.machine, self.seed = machine, seed
        self._nodes = 0
        self.internet = Node(self, ipv6=True, forwards=True)
        self.internet.ip("route add blackhole 0.0.0.0/0", "route add blackhole ::/0")

    def next_number(self):
        assert self._nodes < MAX_NODES
        self._nodes += 1
        return self._nodes

    def public(self):
        """Returns a new host with a public IPv4 address, no firewall and no delay."""
        return Host(self)

    def home(self, kind="cone", delay_ms=0, ipv6=False, prefix="192.168.1.", **options):
        """Returns a new host behind a new router. With `ipv6` the host has a global IPv6 address too.

        `options` are those of Router.
        """
        return Host(self, Router(self, kind, delay_ms, prefix, ipv6, **options))

    def dht(self, bad=False):
        """Starts the lab's one Dht. Every program that starts later finds the Dht through RELAN_DHT."""
        dht = Dht(self, bad)
        self.machine.environment["RELAN_DHT"] = dht.setting
        return dht

    def housemate(self, host):
        """Returns a new host behind the router of `host`."""
        return Host(self, host.router)

    @contextlib.contextmanager
    def blocked(self, one, other):
        """Silently drops the IPv4 packets between two hosts for the `with` block."""
        self.internet.nft(BLOCK.format(one.public_address, other.public_address))
        yield
        self.internet.nft("delete table ip block")


@contextlib.contextmanager
def new_lab(binary, seed):
    """Yields a Lab on a new Machine, for a benchmark. Call sandbox.enter() first."""
    with copied_tools(binary) as tools, fresh_machine(tools) as machine:
        yield Lab(machine, seed)
