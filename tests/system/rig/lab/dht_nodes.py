"""dht_nodes.py HONEST DEAD LYING runs DHT nodes on three comma-separated lists of local addresses.

The honest nodes are libtorrent's, with its default limits: a node ignores an address for five minutes once
that address has sent 50 packets in 10 s. The other nodes are mocks. A mock answers the honest nodes properly,
and so enters their routing tables. The program then prints "ready", and the dead nodes stop answering.
"""

import itertools
import os
import random
import select
import socket
import sys
import threading
import time

import libtorrent

PORT = 6881
# Every lying node tells a client that this is the client's public endpoint.
FALSE_ENDPOINT = ("13.66.0.1", 6666)
INVENTED_PRIVATE = ("10.66.0.1", "172.16.66.1", "192.168.66.1", "127.66.0.1")
SETTINGS = {
    "dht_bootstrap_nodes": "",
    "enable_lsd": False,
    "enable_upnp": False,
    "enable_natpmp": False,
    "dht_ignore_dark_internet": False,  # by default libtorrent ignores 11.0.0.0/8, where the homes are
    "alert_mask": libtorrent.alert_category.status,
}


def compact(address, port):
    return socket.inet_aton(address) + port.to_bytes(2, "big")


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = (crc >> 1) ^ (0x82F63B78 * (crc & 1))
    return crc ^ 0xFFFFFFFF


def node_id(address, last_byte=0):
    """Returns an ID that is valid for the address under BEP 42."""
    masked = int.from_bytes(socket.inet_aton(address), "big") & 0x030F3FFF | (last_byte & 7) << 29
    return crc32c(masked.to_bytes(4, "big")).to_bytes(4, "big") + os.urandom(15) + bytes([last_byte])


def id_near(target, address):
    return target[:16] + socket.inet_aton(address)


class Mock:
    """Answers each query with an empty result, for as long as `alive` is true."""

    def __init__(self, address):
        self.address, self.id, self.alive = address, node_id(address), True
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.bind((address, PORT))

    def fileno(self):
        return self._socket.fileno()

    def serve(self):
        data, sender = self._socket.recvfrom(2048)
        query = libtorrent.bdecode(data)
        if self.alive and isinstance(query, dict) and query.get(b"y") == b"q":
            reply = {"t": query[b"t"], "y": "r", **self.answer(query, sender)}
            self._socket.sendto(libtorrent.bencode(reply), sender)

    def answer(self, _query, sender):
        return {"ip": compact(*sender), "r": {"id": self.id, "nodes": b"", "token": b"mock"}}


class Liar(Mock):
    """Lies to every address but those in `honest`. `liars` has the addresses of all lying nodes."""

    def __init__(self, address, honest, liars):
        super().__init__(address)
        self._honest, self._liars = honest, liars
        self._key = os.urandom(32)

    def answer(self, query, sender):
        if sender[0] in self._honest:
            return super().answer(query, sender)
        arguments = query[b"a"]
        # A put is dropped. The put's key is kept, so that only the signature betrays later forgeries.
        self._key = arguments.get(b"k", self._key)
        target = arguments.get(b"target") or arguments.get(b"info_hash") or self.id
        result = {"id": id_near(target, self.address), "token": b"liar"}
        if query[b"q"] != b"put":
            public = [f"13.{random.randrange(256)}.{random.randrange(256)}.2" for _ in range(2)]
            named = [*random.sample(self._liars, 4), *public, *random.sample(INVENTED_PRIVATE, 2)]
            result["nodes"] = b"".join(id_near(target, each) + compact(each, PORT) for each in named)
        if query[b"q"] == b"get":
            result |= {"k": self._key, "seq": 1 << 62, "sig": os.urandom(64), "v": os.urandom(200)}
        return {"ip": compact(*FALSE_ENDPOINT), "r": result}


def serve(mocks):
    while True:
        for mock in select.select(mocks, [], [])[0]:
            mock.serve()


def settle_id(address, witnesses):
    """Tells a libtorrent node its address, from the addresses `witnesses`, until the node's ID is final.

    A node takes a BEP 42 ID once other nodes agree on its address. A node that became known before that would
    stay in the routing tables under its first ID.
    """
    ping = {
        "t": "id",
        "y": "q",
        "q": "ping",
        "ro": 1,
        "ip": compact(address, PORT),
        "a": {"id": os.urandom(20)},
    }
    for witness in itertools.cycle(witnesses):
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as asker:
            asker.bind((witness, 0))
            asker.sendto(libtorrent.bencode(ping), (address, PORT))
            if select.select([asker], [], [], 0.1)[0]:
                own = libtorrent.bdecode(asker.recv(2048))[b"r"][b"id"]
                if own[:2] == node_id(address, own[-1])[:2]:
                    return


def nodes_known(session):
    session.post_dht_stats()
    while session.wait_for_alert(1000):
        for alert in session.pop_alerts():
            if isinstance(alert, libtorrent.dht_stats_alert):
                return sum(bucket["num_nodes"] for bucket in alert.routing_table)
    return 0


def introduce(sessions, addresses):
    """Returns once each session has all other addresses in its routing table."""
    while sessions := {own: each for own, each in sessions.items() if nodes_known(each) < len(addresses) - 1}:
        for own, session in sessions.items():
            for address in addresses:
                if address != own:
                    session.add_dht_node((address, PORT))
        time.sleep(0.2)


def main():
    honest, dead, lying = (list(filter(None, word.split(","))) for word in sys.argv[1:])
    dying, liars = [Mock(each) for each in dead], [Liar(each, honest, lying) for each in lying]
    server = threading.Thread(target=serve, args=[dying + liars], daemon=True)
    server.start()
    # Each session would otherwise spend 50 ms on loading the system's certificates.
    os.environ["SSL_CERT_FILE"] = os.devnull
    sessions = {
        each: libtorrent.session(SETTINGS | {"listen_interfaces": f"{each}:{PORT}"}) for each in honest
    }
    for address in honest:
        settle_id(address, [each for each in honest if each != address])
    introduce(sessions, honest + dead + lying)
    for mock in dying:
        mock.alive = False
    print("ready", flush=True)
    server.join()


if __name__ == "__main__":
    main()
