"""Home routers, made of the kernel's NAT and firewall.

cone       keeps a socket's port for every destination, and lets in only replies from that address and port
symmetric  takes a random port for each destination
no-udp     forwards no UDP
cgnat      is a cone behind a carrier's cone
upnp       is a cone with miniupnpd, which speaks UPnP IGD, NAT-PMP and PCP

No router hairpins. IPv6 is not translated, and passes the same firewall as IPv4.
"""

import itertools
import re
import signal
import subprocess

from ..waiting import wait_until
from .nodes import Node, Subnet
from .uplink import Uplink

KINDS = ("cone", "cgnat", "upnp", "symmetric", "no-udp")
PAIRS = list(itertools.product(KINDS, repeat=2))
NAT_PMP_PORT, SSDP_PORT = 5351, 1900
# These are prefixes of a carrier's network. miniupnpd refuses to map ports on the shared range of RFC 6598.
# Some carriers use a public range instead, on which miniupnpd grants mappings that nobody can reach.
SHARED_RANGE, PUBLIC_RANGE = "100.64.0.", "25.0.0."
# A packet dropped in `input` leaves no conntrack entry, which would cost the host its port later.
RULES = """table inet filter {{
  chain miniupnpd {{ }}; chain prerouting_miniupnpd {{ }}; chain postrouting_miniupnpd {{ }}
  chain new_ports {{ }}
  chain input {{ type filter hook input priority 0; iifname wan ct state new drop; }}
  chain forward {{ type filter hook forward priority 0; policy drop; {exceptions}
    ct state invalid drop; iifname lan accept; ct state established,related accept; jump miniupnpd; }}
  chain prerouting {{ type nat hook prerouting priority -100; jump prerouting_miniupnpd; }}
  chain postrouting {{ type nat hook postrouting priority 100; meta nfproto ipv6 accept
    jump postrouting_miniupnpd; oifname wan jump new_ports; oifname wan masquerade {flags}; }}
}}"""
MINIUPNPD = """ext_ifname=wan
listening_ip=lan
enable_upnp=yes
enable_natpmp={nat_pmp}
secure_mode=yes
uuid=00000000-0000-4000-8000-000000000001
allow 1024-65535 192.168.0.0/16 1024-65535
deny 0-65535 0.0.0.0/0 0-65535
"""


class Router(Node):
    """A NAT from the bridge `lan` to the device `wan`. The IPv4 addresses on `lan` start with `prefix`.

    open_ipv6    lets in every IPv6 packet
    udp_timeout  is the seconds after which the NAT and the firewall forget a silent UDP flow
    upnp_only    turns off miniupnpd's NAT-PMP and PCP
    carrier      puts the router behind a carrier's cone, on SHARED_RANGE or PUBLIC_RANGE
    """

    def __init__(
        self,
        lab,
        kind,
        delay_ms,
        prefix,
        ipv6=False,
        *,
        open_ipv6=False,
        udp_timeout=None,
        upnp_only=False,
        carrier=None,
    ):
        carrier = carrier or (SHARED_RANGE if kind == "cgnat" else None)
        assert kind in KINDS and not (ipv6 and carrier), kind
        super().__init__(lab, ipv6, forwards=True)
        self.subnet = Subnet(prefix, f"2a11:{self.number}::" if ipv6 else None)
        self.ip("link add lan up type bridge mcast_snooping 0", *self.subnet.assign(1, "lan"))
        if carrier:
            self._outermost = Router(lab, "cone", delay_ms, carrier, udp_timeout=udp_timeout)
            self.plug_into(self._outermost, "wan", self._outermost.subnet, 2)
            self.uplink = self._outermost.uplink
        else:
            self._outermost = self
            self.uplink = self.machine.keep_up(Uplink(lab, self, delay_ms))
        self._flags = "fully-random" if kind == "symmetric" else ""
        self._port_ranges = (f"{first}-{first + 999}" for first in range(20000, 32000, 1000))
        exceptions = ["meta l4proto udp oifname wan drop"] * (kind == "no-udp")
        exceptions += ["meta nfproto ipv6 accept"] * open_ipv6
        self.nft(RULES.format(exceptions="; ".join(exceptions), flags=self._flags))
        if udp_timeout:
            timeouts = ("netfilter/nf_conntrack_udp_timeout", "netfilter/nf_conntrack_udp_timeout_stream")
            self.configure(dict.fromkeys(timeouts, udp_timeout))
        self._miniupnpd = self._start_miniupnpd(upnp_only) if kind == "upnp" else None

    def adopt(self, device, subnet):
        return [f"link set {device} master lan"]

    def _start_miniupnpd(self, upnp_only):
        settings = self.machine.new_path("miniupnpd.conf")
        settings.write_text(MINIUPNPD.format(nat_pmp="no" if upnp_only else "yes"))
        daemon = self.start_daemon("miniupnpd", "-d", "-f", settings, "-P", settings.with_suffix(".pid"))
        port = SSDP_PORT if upnp_only else NAT_PMP_PORT
        wait_until(lambda: port in self.udp_ports(), "miniupnpd to listen")
        return daemon

    def mapped_ports(self):
        """Returns the ports that miniupnpd forwards, as a sorted list of ("tcp" or "udp", public port)."""
        rules = self.administer("nft", "--numeric", "list", "chain", "inet", "filter", "prerouting_miniupnpd")
        found = re.findall(r"(0x6|0x11) th dport (\d+) dnat", rules)
        assert len(found) == rules.count("dnat"), rules
        return sorted(("tcp" if protocol == "0x6" else "udp", int(port)) for protocol, port in found)

    def replace_mappings(self):
        """Forgets the UDP mappings, of which there must be one. New mappings get ports not used before."""
        self._outermost.nft(
            "flush chain inet filter new_ports\n"
            "add rule inet filter new_ports "
            f"meta l4proto udp masquerade to :{next(self._port_ranges)} {self._flags}"
        )
        self._outermost.administer("conntrack", "--delete", "--proto", "udp", stderr=subprocess.STDOUT)

    def change_public_address(self):
        """Takes a new IPv4 address and forgets every flow, as a router does when its line reconnects.

        miniupnpd keeps its mapped ports, and announces the new address to the LAN.
        """
        self.uplink.renumber()
        self._outermost.administer("conntrack", "--flush", stderr=subprocess.STDOUT)
        if self._miniupnpd:
            self._miniupnpd.signal(signal.SIGUSR1)
