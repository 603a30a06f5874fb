"""Proxies that sit between a member and its relay, to inject faults and delay or to act as HTTP proxies."""

import asyncio
import contextlib
import random
import socket
import struct
import threading

from .invites import readdress, split_invite
from .waiting import PATIENCE


class Proxy:
    """Forwards TCP to the relay at `url`, and injects faults on request. Members connect to `self.url`."""

    def __init__(self, url):
        self._relay = split_invite(url)
        listener = socket.create_server(("127.0.0.1", 0))
        self.port = listener.getsockname()[1]
        self.url = readdress(url, netloc=f"127.0.0.1:{self.port}")
        self.connections = self.resets = 0
        self._writers = set()
        self._dark = False
        self._outages = 0
        self._started = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=[self._run(listener)], daemon=True)
        self._thread.start()
        assert self._started.wait(PATIENCE)

    async def _run(self, listener):
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        server = await asyncio.start_server(self._serve, sock=listener)
        self._started.set()
        await self._stop.wait()
        server.close()
        self._reset()

    async def _serve(self, reader, writer):
        self.connections += 1
        self._writers.add(writer)
        outages = None if self._dark else self._outages
        with contextlib.suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            if self._dark or not (place := await self.destination(reader, writer)):
                return
            far_reader, far_writer = await asyncio.open_connection(*place)
            self._writers.add(far_writer)
            await asyncio.gather(
                self._pump(self.pieces(reader), far_writer, outages),
                self._pump(self.pieces(far_reader), writer, outages),
            )

    async def _pump(self, pieces, writer, outages):
        try:
            async for piece in pieces:
                if self._outages == outages:
                    writer.write(piece)
                    await writer.drain()
        finally:
            if self._outages == outages:
                writer.close()

    async def destination(self, reader, writer):
        """Returns the (host, port) to forward a new connection to, or None to forward nothing."""
        return self._relay.hostname, self._relay.port

    async def pieces(self, reader):
        """Yields the bytes to forward in one direction. Subclasses override it to delay or filter."""
        while piece := await reader.read(65536):
            yield piece

    def _reset(self):
        live = [writer for writer in self._writers if not writer.is_closing()]
        self.resets += bool(live)
        for writer in live:
            linger = struct.pack("ii", 1, 0)
            writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
            writer.transport.abort()
        self._writers.clear()

    def _call(self, function):
        async def call():
            function()

        asyncio.run_coroutine_threadsafe(call(), self._loop).result(PATIENCE)

    def reset(self):
        """Aborts every open connection with a TCP RST."""
        self._call(self._reset)

    @contextlib.contextmanager
    def blackhole(self):
        """Silences, permanently, each connection opened before or during the block. No FIN passes either."""

        def go_dark():
            self._dark = True
            self._outages += 1

        self._call(go_dark)
        yield
        self._dark = False

    def close(self):
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join(PATIENCE)


class SlowProxy(Proxy):
    """Delays each read by a random time between `least` and `most` seconds, without reordering."""

    def __init__(self, url, least, most):
        self._random = random.Random(1)
        self._bounds = least, most
        super().__init__(url)

    async def pieces(self, reader):
        held = asyncio.Queue()

        async def hold():
            with contextlib.suppress(OSError):
                while piece := await reader.read(65536):
                    held.put_nowait((self._loop.time() + self._random.uniform(*self._bounds), piece))
            held.put_nowait(None)

        holder = asyncio.create_task(hold())
        while item := await held.get():
            await asyncio.sleep(item[0] - self._loop.time())
            yield item[1]
        await holder


class IdleProxy(Proxy):
    """Drops WebSocket control frames, and closes a connection when either direction is silent for 3 s."""

    async def pieces(self, reader):
        yield await reader.readuntil(b"\r\n\r\n")
        while True:
            head = await asyncio.wait_for(reader.readexactly(2), 3)
            size = head[1] & 0x7F
            longer = await reader.readexactly({126: 2, 127: 8}.get(size, 0))
            size = int.from_bytes(longer, "big") if longer else size
            rest = await reader.readexactly(size + (4 if head[1] & 0x80 else 0))
            if head[0] & 0x0F < 9:
                yield head + longer + rest


class ConnectProxy(Proxy):
    """An HTTP CONNECT proxy. Records each request, and connects to the relay whatever the target is."""

    def __init__(self, url, status=200):
        self.requests = []
        self._status = status
        super().__init__(url)

    async def destination(self, reader, writer):
        self.requests.append((await reader.readuntil(b"\r\n\r\n")).decode())
        writer.write(b"HTTP/1.0 %d Whatever\r\nVia: mock\r\n\r\n" % self._status)
        return await super().destination(reader, writer) if self._status == 200 else None


@contextlib.contextmanager
def resetting(proxy, every):
    """Resets the proxy's connections every `every` seconds until the `with` block ends."""
    done = threading.Event()

    def keep_resetting():
        for _ in range(10_000):
            if done.wait(every):
                return
            proxy.reset()

    thread = threading.Thread(target=keep_resetting, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join(PATIENCE)
