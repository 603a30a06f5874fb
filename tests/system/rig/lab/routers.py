"""Home routers, made of the kernel's NAT and firewall.

cone       keeps a socket's port for every destination, and lets in only replies from that address and port
symmetric  takes a random port for each destination
no-udp     forwards no UDP
cgnat      is a cone behind a carrier's cone
upnp       is a cone with miniupnpd, which speaks UPnP IGD, NAT-PMP and PCP

No router hairpins. IPv6 is not translated, and passes the same firewall as IPv4.
"""

import subprocess

from ..waiting import wait_until
from .nodes import Node, Subnet
from .uplink import Uplink

KINDS = ("cone", "cgnat", "upnp", "symmetric", "no-udp")
NAT_PMP_PORT = 5351
# A packet dropped in `input` leaves no conntrack entry, which would cost the host its port later.
RULES = """table inet filter {{
  chain miniupnpd {{ }}; chain prerouting_miniupnpd {{ }}; chain postrouting_miniupnpd {{ }}
  chain new_ports {{ }}
  chain input {{ type filter hook input priority 0; iifname wan ct state new drop; }}
  chain forward {{ type filter hook forward priority 0; policy drop; {block}
    ct state invalid drop; iifname lan accept; ct state established,related accept; jump miniupnpd; }}
  chain prerouting {{ type nat hook prerouting priority -100; jump prerouting_miniupnpd; }}
  chain postrouting {{ type nat hook postrouting priority 100; meta nfproto ipv6 accept
    jump postrouting_miniupnpd; oifname wan jump new_ports; oifname wan masquerade {flags}; }}
}}"""
MINIUPNPD = """ext_ifname=wan
listening_ip=lan
enable_upnp=yes
enable_natpmp=yes
secure_mode=yes
uuid=00000000-0000-4000-8000-000000000001
allow 1024-65535 192.168.0.0/16 1024-65535
deny 0-65535 0.0.0.0/0 0-65535
"""


class Router(Node):
    """A NAT from the bridge `lan` to the device `wan`. The IPv4 addresses on `lan` start with `prefix`."""

    def __init__(self, lab, kind, delay_ms, prefix, ipv6=False):
        assert kind in KINDS and not (ipv6 and kind == "cgnat"), kind
        super().__init__(lab, ipv6, forwards=True)
        self.subnet = Subnet(prefix, f"2a11:{self.number}::" if ipv6 else None)
        self.ip("link add lan up type bridge mcast_snooping 0", *self.subnet.assign(1, "lan"))
        if kind == "cgnat":
            self._outermost = Router(lab, "cone", delay_ms, "100.64.0.")
            self.plug_into(self._outermost, "wan", self._outermost.subnet, 2)
            self.uplink = self._outermost.uplink
        else:
            self._outermost = self
            self.uplink = self.machine.keep_up(Uplink(lab, self, delay_ms))
        self._flags = "fully-random" if kind == "symmetric" else ""
        self._port_ranges = (f"{first}-{first + 999}" for first in range(20000, 32000, 1000))
        block = "meta l4proto udp oifname wan drop" if kind == "no-udp" else ""
        self.nft(RULES.format(block=block, flags=self._flags))
        if kind == "upnp":
            self._start_miniupnpd()

    def adopt(self, device, subnet):
        return [f"link set {device} master lan"]

    def _start_miniupnpd(self):
        settings = self.machine.new_path("miniupnpd.conf")
        settings.write_text(MINIUPNPD)
        self.start_daemon("miniupnpd", "-d", "-f", settings, "-P", settings.with_suffix(".pid"))
        wait_until(lambda: NAT_PMP_PORT in self.udp_ports(), "miniupnpd to listen")

    def replace_mappings(self):
        """Forgets the UDP mappings, of which there must be one. New mappings get ports not used before."""
        self._outermost.nft(
            "flush chain inet filter new_ports\n"
            "add rule inet filter new_ports "
            f"meta l4proto udp masquerade to :{next(self._port_ranges)} {self._flags}"
        )
        self._outermost.administer("conntrack", "--delete", "--proto", "udp", stderr=subprocess.STDOUT)

    def change_public_address(self):
        """Takes a new IPv4 address and forgets every mapping, as a router does when its line reconnects."""
        self.uplink.renumber()
        self._outermost.administer("conntrack", "--flush", stderr=subprocess.STDOUT)
