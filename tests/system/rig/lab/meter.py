"""Counts a node's own IPv4 traffic by the address of the other end, with nftables.

A search for the room's relay, which every device on the LAN receives, is not counted.
"""

import json
from typing import NamedTuple

RULES = """table ip counts {
  set sources { type ipv4_addr; size 4096; flags dynamic; }
  set destinations { type ipv4_addr; size 4096; flags dynamic; }
  chain input { type filter hook input priority -10
    meta pkttype broadcast udp dport 29301 accept
    meta l4proto { tcp, udp } update @sources { ip saddr counter }; }
  chain output { type filter hook output priority -10
    meta l4proto { tcp, udp } update @destinations { ip daddr counter }; }
}"""


class Count(NamedTuple):
    """`bytes` includes the IP headers."""

    packets: int = 0
    bytes: int = 0


class Meter:
    """Counts the TCP and UDP packets that `node` receives and sends, but not those that `node` forwards."""

    def __init__(self, node):
        self._node = node
        node.nft(RULES)

    def received_from(self, address):
        return self._count("sources", address)

    def sent_to(self, address):
        return self._count("destinations", address)

    def _count(self, name, address):
        listing = json.loads(self._node.administer("nft", "--json", "list", "set", "ip", "counts", name))
        elements = (each["elem"] for each in listing["nftables"][-1]["set"].get("elem", []))
        return next((Count(**each["counter"]) for each in elements if each["val"] == address), Count())
