"""Small mock servers for relan to connect to. Each runs on its own thread until it is closed."""

import contextlib
import select
import socket
import struct
import threading
import time

from .invites import readdress, split_invite
from .waiting import PATIENCE


class Server:
    """Base class: calls the subclass's serve() with each of `sockets` that becomes readable."""

    def __init__(self, first):
        self.port = first.getsockname()[1]
        self.sockets = [first]
        self._bell, self._rope = socket.socketpair()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def _run(self):
        while self._bell not in (ready := select.select([self._bell, *self.sockets], [], [])[0]):
            for source in ready:
                if source in self.sockets:
                    self.serve(source)

    def close(self):
        self._rope.close()
        self._thread.join(PATIENCE)
        for each in (self._bell, *self.sockets):
            each.close()


class Canned(Server):
    """Sends the same fixed response to every TCP client, then closes the connection."""

    def __init__(self, answer):
        self._answer = answer
        super().__init__(socket.create_server(("127.0.0.1", 0)))

    def serve(self, listener):
        with listener.accept()[0] as caller:
            caller.recv(65536)
            caller.sendall(self._answer)


class NameServer(Server):
    """A DNS server. `records` maps a name to an IPv4 address, or to the bytes of a TXT record.

    `asked` lists the names queried.
    """

    def __init__(self, address, records):
        self._records = records
        self.asked = []
        door = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET, socket.SOCK_DGRAM)
        door.bind((address, 53))
        super().__init__(door)

    def serve(self, door):
        query, asker = door.recvfrom(512)
        labels, offset = [], 12
        while size := query[offset]:
            labels.append(query[offset + 1 : offset + 1 + size].decode())
            offset += 1 + size
        name, question = ".".join(labels), query[12 : offset + 5]
        self.asked.append(name)
        answer = b""
        record = self._records.get(name)
        if isinstance(record, str) and question.endswith(b"\0\1\0\1"):
            answer = struct.pack("!HHHIH", 0xC00C, 1, 1, 60, 4) + socket.inet_aton(record)
        elif isinstance(record, bytes) and question.endswith(b"\0\x10\0\1"):
            answer = struct.pack("!HHHIHB", 0xC00C, 16, 1, 60, len(record) + 1, len(record)) + record
        flags = 0x8180 if name in self._records else 0x8183
        door.sendto(query[:2] + struct.pack("!5H", flags, 1, bool(answer), 0, 0) + question + answer, asker)


class SlowLink(Server):
    """A TCP proxy between one member and a relay. `rate` limits the member's upload, in bytes a second."""

    def __init__(self, url):
        relay = split_invite(url)
        self._relay = (relay.hostname, relay.port)
        self.rate = None
        listener = socket.create_server(("127.0.0.1", 0))
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 16384)
        super().__init__(listener)
        self.url = readdress(url, netloc=f"127.0.0.1:{self.port}")

    def serve(self, source):
        if len(self.sockets) == 1:
            self.sockets += [source.accept()[0], socket.create_connection(self._relay)]
            return
        _, member, relay = self.sockets
        rate = self.rate if source is member else None
        with contextlib.suppress(ConnectionError):
            if data := source.recv(rate // 100 if rate else 65536):
                (relay if source is member else member).sendall(data)
                time.sleep(len(data) / rate if rate else 0)
                return
        del self.sockets[1:]
        member.close()
        relay.close()
