"""Mocks of the stock programs, which lack relan's extensions: the OpenNFSPU client and gasm-relay.

They use Python's WebSocket libraries, so they share no code with relan.
"""

import asyncio
import contextlib
import socket
import struct
import threading
from collections import namedtuple

import websocket
import websockets

from .waiting import PATIENCE

WELCOME, JOIN, LEAVE, DATA = 0x01, 0x02, 0x03, 0x10
UDP, SYN, SYNACK, STREAM, FIN, RST, IPX, ECHO, ECHO_REPLY = range(9)
EVERYONE = "255.255.255.255"
# OpenNFSPU stops receiving permanently after a longer message.
MAX_MESSAGE = 65536

Frame = namedtuple("Frame", "destination port source_port kind data", defaults=[b""])


def open_websocket(url):
    # Passing a connected socket stops the library from using a proxy named in the environment.
    host, port = url.split("/")[2].split(":")
    link = socket.create_connection((host, int(port)))
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return websocket.create_connection(url, socket=link, timeout=PATIENCE)


class StockPeer:
    """A member that understands the nine stock frame kinds, and skips any other kind as OpenNFSPU does."""

    def __init__(self, url):
        self._socket = open_websocket(url)
        kind, index, _ = self._socket.recv()
        assert kind == WELCOME
        self.address = f"10.0.0.{index + 1}"

    def send_payload(self, payload):
        self._socket.send_binary(bytes([DATA]) + payload)

    def send(self, destination, port, source_port, kind, data=b""):
        self.send_payload(socket.inet_aton(destination) + struct.pack("!HHB", port, source_port, kind) + data)

    def receive_payload(self):
        for _ in range(1000):
            message = self._socket.recv()
            assert 0 < len(message) <= MAX_MESSAGE
            payload = message[2:]
            known = message[0] == DATA and len(payload) >= 9 and payload[8] <= ECHO_REPLY
            if known and socket.inet_ntoa(payload[:4]) in (self.address, EVERYONE):
                return payload
        raise AssertionError("no frame for the stock peer")

    def receive(self):
        payload = self.receive_payload()
        return Frame(socket.inet_ntoa(payload[:4]), *struct.unpack("!HHB", payload[4:9]), payload[9:])

    def close(self):
        self._socket.shutdown()


class WebSocketServer:
    """A WebSocket server on loopback that runs the coroutine `handle` for each client."""

    def __init__(self, handle):
        listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"ws://127.0.0.1:{listener.getsockname()[1]}/room"
        self._loop = asyncio.new_event_loop()
        self._stop = self._loop.create_future()
        serving = self._serve(handle, listener)
        self._thread = threading.Thread(target=self._loop.run_until_complete, args=[serving], daemon=True)
        self._thread.start()

    async def _serve(self, handle, listener):
        settings = {"compression": None, "ping_interval": None, "close_timeout": 0.1}
        async with websockets.serve(handle, sock=listener, **settings):
            await self._stop

    def close(self):
        self._loop.call_soon_threadsafe(self._stop.set_result, None)
        self._thread.join(PATIENCE)
        self._loop.close()


class StockRelay(WebSocketServer):
    """Imitates gasm-relay: no member list and no unicast. Every URL leads to the same room."""

    def __init__(self):
        self._peers = {}
        super().__init__(self._seat)

    def _tell_others(self, index, message):
        websockets.broadcast([peer for other, peer in self._peers.items() if other != index], message)

    async def _seat(self, peer):
        index = min(set(range(255)) - set(self._peers))
        self._peers[index] = peer
        self._tell_others(index, bytes([JOIN, index]))
        with contextlib.suppress(websockets.ConnectionClosed):
            await peer.send(bytes([WELCOME, index, len(self._peers)]))
            async for message in peer:
                if message[:1] == bytes([DATA]):
                    self._tell_others(index, bytes([DATA, index]) + message[1:])
        del self._peers[index]
        self._tell_others(index, bytes([LEAVE, index]))
