"""Records the packets that enter the lab's internet."""

import socket
import struct
from typing import NamedTuple

from ..servers import Server

ETH_P_ALL, ETH_P_IP, ETH_P_IPV6 = 0x0003, 0x0800, 0x86DD
MAX_PACKETS = 100_000


class Packet(NamedTuple):
    """`port`, which is the destination's, and `payload` are None unless the packet is UDP."""

    source: str
    destination: str
    port: int | None
    payload: bytes | None


def parse(ethertype, data):
    if ethertype == ETH_P_IP:
        family, protocol, addresses = socket.AF_INET, data[9], (data[12:16], data[16:20])
        body = data[4 * (data[0] & 15) :]
    else:
        family, protocol, addresses, body = socket.AF_INET6, data[6], (data[8:24], data[24:40]), data[40:]
    udp = (struct.unpack_from("!H", body, 2)[0], body[8:]) if protocol == socket.IPPROTO_UDP else (None, None)
    return Packet(*(socket.inet_ntop(family, address) for address in addresses), *udp)


class Capture(Server):
    """`packets` has the IP packets since construction, also those to addresses that nobody has."""

    def __init__(self, lab):
        self.packets = []
        with lab.internet.entered():
            tap = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM, socket.htons(ETH_P_ALL))
        tap.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 22)
        super().__init__(tap)
        lab.machine.keep(self)

    def serve(self, tap):
        data, (_, ethertype, direction, *_) = tap.recvfrom(65536)
        if direction != socket.PACKET_OUTGOING and ethertype in (ETH_P_IP, ETH_P_IPV6):
            assert len(self.packets) < MAX_PACKETS
            self.packets.append(parse(ethertype, data))
