"""Records all TCP and UDP bytes to and from one port on loopback, and reads the WebSocket frames in them."""

import collections
import socket
import struct
from typing import NamedTuple

from websocket import ABNF

from .servers import Server
from .waiting import wait_until

ETH_P_IP, SOL_PACKET, PACKET_STATISTICS, TCP_SYN = 0x0800, 263, 6, 0x02
MAX_PACKETS = 100_000
END_MARKER = b"the end of the capture"


class Datagram(NamedTuple):
    source: tuple
    destination: tuple
    data: bytes


class Connection(NamedTuple):
    """The bytes that the client sent, and those that it received."""

    sent: bytes
    received: bytes


def frames_of(stream):
    """Returns (opcode, unmasked payload) for each WebSocket frame after the HTTP head."""
    rest, frames = stream.partition(b"\r\n\r\n")[2], []
    while len(rest) >= 2:
        size, masked = rest[1] & 0x7F, rest[1] & 0x80
        mask_at = {126: 4, 127: 10}.get(size, 2)
        size = int.from_bytes(rest[2:mask_at], "big") if mask_at > 2 else size
        start = mask_at + (4 if masked else 0)
        payload = rest[start : start + size]
        frames.append((rest[0] & 0x0F, ABNF.mask(rest[mask_at:start], payload) if masked else payload))
        rest = rest[start + size :]
    return frames


def messages_of(stream):
    return [payload for opcode, payload in frames_of(stream) if opcode == ABNF.OPCODE_BINARY]


class Wiretap(Server):
    """Start it before the first connection. After finish(), read `connections` and `datagrams`."""

    def __init__(self, port):
        self._port = port
        self._packets = 0
        self._starts, self._segments = {}, collections.defaultdict(list)
        self._finished = False
        self.connections, self.datagrams = [], []
        tap = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM, 0)
        tap.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 22)
        tap.bind(("lo", ETH_P_IP))
        super().__init__(tap)

    def serve(self, tap):
        packet = tap.recv(1 << 17)
        protocol, body = packet[9], packet[4 * (packet[0] & 15) :]
        if self._finished or protocol not in (socket.IPPROTO_TCP, socket.IPPROTO_UDP):
            return
        ports = struct.unpack_from("!HH", body)
        if self._port not in ports:
            return
        self._packets += 1
        assert self._packets <= MAX_PACKETS
        ends = (socket.inet_ntoa(packet[12:16]), ports[0]), (socket.inet_ntoa(packet[16:20]), ports[1])
        if protocol == socket.IPPROTO_UDP:
            self.datagrams.append(Datagram(*ends, body[8:]))
            self._finished = body[8:] == END_MARKER
            return
        sequence, data = int.from_bytes(body[4:8], "big"), body[4 * (body[12] >> 4) :]
        if body[13] & TCP_SYN:
            self._starts[ends] = sequence + 1
        elif data:
            self._segments[ends].append(((sequence - self._starts[ends]) % (1 << 32), data))

    def finish(self):
        """Ends the capture with a datagram that holds END_MARKER, and checks that nothing was missed."""
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
            sender.sendto(END_MARKER, ("127.0.0.1", self._port))
        wait_until(lambda: self._finished, "the capture to end")
        _, missed = struct.unpack("II", self.sockets[0].getsockopt(SOL_PACKET, PACKET_STATISTICS, 8))
        assert missed == 0
        self.connections = [
            Connection(self._stream((client, server)), self._stream((server, client)))
            for client, server in self._starts
            if server[1] == self._port and self._segments[client, server]
        ]

    def _stream(self, ends):
        stream = b""
        for offset, data in sorted(self._segments[ends]):
            assert offset <= len(stream), "the capture has a gap"
            stream += data[len(stream) - offset :]
        return stream
