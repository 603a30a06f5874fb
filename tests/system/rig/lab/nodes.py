"""The lab's network namespaces, and the hosts on which players and servers run."""

import socket
from pathlib import Path
from typing import NamedTuple

from .. import sandbox
from ..waiting import wait_until


class Subnet(NamedTuple):
    """The prefixes of an IPv4 /24 and, optionally, an IPv6 /64. Number 1 is the gateway."""

    ipv4: str
    ipv6: str | None = None

    def addresses(self, number):
        return [f"{prefix}{number}" for prefix in self if prefix]

    def assign(self, number, device):
        """Returns the `ip` commands that give `device` the addresses with this number."""
        lengths = zip(self.addresses(number), (24, 64), strict=False)
        return [f"address add {address}/{length} dev {device}" for address, length in lengths]


class Node:
    """One network namespace. `number` is unique in the lab."""

    def __init__(self, lab, ipv6=False, forwards=False):
        self.machine = lab.machine
        self.number = lab.next_number()
        self.name = f"node{self.number}"
        self._namespace = self.machine.keep_up(sandbox.new_network())
        settings = {
            "ipv4/ip_forward": forwards,
            "ipv6/conf/all/forwarding": forwards,
            "ipv6/conf/default/disable_ipv6": not ipv6,
            "ipv6/conf/default/accept_dad": False,  # a new address is usable at once
        }
        self.configure(settings)
        self.ip("link set lo up")

    def configure(self, settings):
        """Sets sysctls, which are named by their paths under /proc/sys/net."""
        with self.entered():
            for key, value in settings.items():
                Path("/proc/sys/net", key).write_text(str(int(value)))

    def entered(self):
        """Puts this thread on the node for a `with` block. Sockets and programs made there stay there."""
        return sandbox.network(self._namespace)

    def administer(self, *command, **settings):
        with self.entered():
            return sandbox.administer(*command, **settings)

    def ip(self, *commands, **settings):
        self.administer("ip", "-batch", "-", input="\n".join(commands), **settings)

    def nft(self, rules):
        self.administer("nft", "-f", "-", input=rules)

    def start_daemon(self, *command, **settings):
        """Starts a program that may change the node's network, and returns its Process."""
        with self.entered(), sandbox.net_admin():
            return self.machine.start(*command, **dict.fromkeys(sandbox.AS_PLAYER), **settings)

    def udp_ports(self):
        """Returns the ports of the node's UDP sockets."""
        lines = self.administer("ss", "-Hanu").splitlines()
        return {int(line.split()[3].rpartition(":")[2]) for line in lines}

    def plug_into(self, parent, device, subnet, number):
        """Adds `device`, a veth whose other end is on `parent` and has this node's name."""
        handle = self._namespace.fileno()
        parent.ip(
            f"link add {self.name} up type veth peer name {device} netns /proc/self/fd/{handle}",
            *parent.adopt(self.name, subnet),
            pass_fds=[handle],
        )
        routes = [f"route add default via {gateway}" for gateway in subnet.addresses(1)]
        self.ip(*subnet.assign(number, device), f"link set {device} up", *routes)
        parent.wait_for_carrier(self.name)
        self.wait_for_carrier(device)

    def wait_for_carrier(self, device):
        """The kernel reports a carrier up to a second late, and relan ignores an adapter without one."""
        wait_until(
            lambda: "state UP" in self.administer("ip", "link", "show", device), f"carrier on {device}"
        )

    def adopt(self, device, subnet):
        """Returns the `ip` commands that make this node the gateway of `subnet`, which is behind `device`."""
        return subnet.assign(1, device)


class Host(Node):
    """A computer with the adapter eth0. `router` is None for a public host. `folder` is its $HOME."""

    def __init__(self, lab, router=None):
        super().__init__(lab, ipv6=bool(router and router.subnet.ipv6))
        self.router = router
        subnet = router.subnet if router else Subnet(f"11.{self.number}.0.")
        self.plug_into(router or lab.internet, "eth0", subnet, self.number)
        if router:
            router.wait_for_carrier("lan")
        self.addresses = subnet.addresses(self.number)
        self.address = self.addresses[0]
        self.folder = self.machine.new_folder("home")

    @property
    def public_address(self):
        return self.router.uplink.address if self.router else self.address

    def _environment(self, additions):
        return {"HOME": str(self.folder)} | (additions or {})

    def start(self, *command, environment=None):
        with self.entered():
            return self.machine.start(*command, environment=self._environment(environment))

    def relan(self, *arguments, environment=None):
        return self.start(self.machine.binary, *arguments, environment=environment)

    def play(self, *arguments, environment=None):
        with self.entered():
            return self.machine.play(*arguments, environment=self._environment(environment))

    def bound(self, kind, port=0, family=socket.AF_INET):
        with self.entered():
            made = self.machine.keep(socket.socket(family, kind))
        made.bind(("", port))
        return made

    def udp(self, port=0, family=socket.AF_INET):
        return self.bound(socket.SOCK_DGRAM, port, family)

    def _statistics(self, name):
        with self.entered():
            return Path("/proc/thread-self/net", name).read_text()

    def traffic(self):
        """Returns the bytes sent and the bytes received so far, with their Ethernet headers."""
        fields = self._statistics("dev").split("eth0:")[1].split()
        return int(fields[8]), int(fields[0])

    def datagrams_read(self):
        """Returns how many UDP datagrams the host's programs have read over IPv4."""
        return int(self._statistics("snmp").split("\nUdp:")[2].split()[0])
