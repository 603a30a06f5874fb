"""A BitTorrent mainline DHT on the lab's internet. dht_nodes.py is the program that runs the nodes."""

import sys
from pathlib import Path

from .meter import Meter
from .nodes import Host

# The program is not imported, so that only the tests with a DHT need libtorrent. PORT is the program's too.
PROGRAM, PORT = Path(__file__).with_name("dht_nodes.py"), 6881
# Each node has its own /16, because libtorrent keeps only one of several nodes with similar addresses.
NETWORK, ADDRESS = "12.0.0.0/8", "12.{}.0.2"
# This is a value for RELAN_DHT at which no node answers.
NOWHERE = f"{ADDRESS.format(255)}:{PORT}"


class Dht:
    """`honest`, `dead` and `lying` list the nodes' endpoints, and `bootstrap` those to start from.

    A good DHT has 12 libtorrent nodes. A bad one has 8, and 16 dead and 8 lying nodes that those 8 know. The
    bootstrap nodes of a bad DHT include a dead and a lying one. `meter` counts the traffic of all nodes, and
    each packet from a read-only client is one query.
    """

    def __init__(self, lab, bad=False):
        numbers, sizes = iter(range(1, 255)), (8, 16, 8) if bad else (12, 0, 0)
        groups = [[ADDRESS.format(next(numbers)) for _ in range(size)] for size in sizes]
        self.honest, self.dead, self.lying = ([(each, PORT) for each in group] for group in groups)
        self.bootstrap = self.dead[:1] + self.lying[:1] + self.honest[:2]
        host = Host(lab)
        host.ip(*(f"address add {address}/32 dev eth0" for group in groups for address in group))
        lab.internet.ip(f"route add {NETWORK} via {host.address}")
        self.meter = Meter(host)
        host.start_daemon(sys.executable, "-I", PROGRAM, *map(",".join, groups)).says("ready")

    @property
    def setting(self):
        """The value for RELAN_DHT."""
        return ",".join(f"{address}:{port}" for address, port in self.bootstrap)

    def queries_from(self, host):
        """Returns how many packets have come from the current public address of `host`."""
        return self.meter.received_from(host.public_address).packets
