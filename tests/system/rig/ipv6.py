"""IPv6 sockets of a member's game."""

import socket

from .members import REUSE_ADDRESS
from .traffic import noise, port_of, transfer

ALL_NODES = "ff02::1"


def link_local(member):
    return f"fe80::aff:fe00:{socket.inet_aton(member.address)[3]:x}"


def adapter_index(member):
    return member.call("socket.if_nametoindex", "eth0")


def on_lan(member, address, port):
    """Returns the socket address by which `member` reaches `address`."""
    return (address, port, 0, adapter_index(member))


def udp6(member, port=0, *options):
    return member.call("open_socket", socket.SOCK_DGRAM, 0, options, ("::", port), socket.AF_INET6)


def tcp6(member, port=0, *options):
    options = [REUSE_ADDRESS, *options]
    return member.call("open_socket", socket.SOCK_STREAM, 0, options, ("::", port), socket.AF_INET6)


def icmp6(member):
    return member.call("open_socket", socket.SOCK_DGRAM, socket.IPPROTO_ICMPV6, [], None, socket.AF_INET6)


def assert_ipv6_works(one, other):
    """Checks UDP unicast, UDP multicast and TCP between two members, in both directions."""
    for sender, receiver in ((one, other), (other, one)):
        with udp6(sender) as out, udp6(receiver) as into:
            for address in (link_local(receiver), ALL_NODES):
                out.sendto(address.encode(), on_lan(sender, address, port_of(into)))
                source = on_lan(receiver, link_local(sender), port_of(out))
                assert into.recvfrom(99) == (address.encode(), source)
        with tcp6(receiver) as listener, tcp6(sender) as client:
            listener.listen()
            client.connect(on_lan(sender, link_local(receiver), port_of(listener)))
            with receiver.accept(listener) as server:
                assert server.getpeername()[:2] == (link_local(sender), port_of(client))
                transfer(client, server, noise(300_000))
                transfer(server, client, noise(300_000))
