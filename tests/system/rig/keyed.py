"""A LAN member of a keyed room, written from docs/contributors/protocol.md alone.

The member has no thread: it reads and answers only inside until(). It raises on any message that departs
from the page. Change this file only to follow that page.
"""

import collections
import ipaddress
import itertools
import os
import select
import socket
import struct

from dissononce.exceptions.decrypt import DecryptFailedException
from websocket import ABNF

from .keys import CIPHER, DH, decrypt, encrypt
from .stock import EVERYONE, JOIN, LEAVE, UDP, WELCOME, Frame, open_websocket
from .waiting import wait_until

ACK, RESUME, CHALLENGE, PROOF, EXTENDED_DATA = 0x05, 0x06, 0x09, 0x0A, 0x11
MEMBERS_FIELD, TICKET_FIELD, PREKEYS_FIELD, UDP_FIELD = 3, 4, 5, 6
KEEP, REJOIN = 1, 2
HANDSHAKE, ORDERED, BULK, ORDERED_BROADCAST, BULK_BROADCAST = range(0xD0, 0xD5)
ADDRESSES, LINK_FRAMES, UDP_FRAMES, PROBE, ORDERED_KEY, BULK_KEY = range(0xD5, 0xDB)
BROADCASTS = (ORDERED_BROADCAST, BULK_BROADCAST)
BROADCAST_OF = {ORDERED_KEY: ORDERED_BROADCAST, BULK_KEY: BULK_BROADCAST}
CLASSES = {LINK_FRAMES: 1, BULK: 2, BULK_BROADCAST: 2, BULK_KEY: 2}  # every other type has class 0
DATA_FRAME, ACK_FRAME = 1, 2
BIND, ADDRESS, FORWARD, FORWARDED, DIRECT = range(1, 6)
NO_ID = bytes(8)
HELLO = 9
FRAGMENT_SIZE, MAX_PACKET = 1100, 1200
# The ways that a message can take, named as in `relan status`.
LINK, RELAYED, STRAIGHT = "relay_tcp", "relay_udp", "direct"

Heard = collections.namedtuple("Heard", "way type key frame")


def pack_address(address):
    return ipaddress.IPv6Address("::ffff:" + address[0]).packed + struct.pack("!H", address[1])


def unpack_address(data):
    address = ipaddress.IPv6Address(data[:16])
    return str(address.ipv4_mapped or address), int.from_bytes(data[16:18], "big")


def pieces(data, size):
    return [data[start : start + size] for start in range(0, len(data), size)]


def lan_frame(destination, port, source_port, kind, data):
    return socket.inet_aton(destination) + struct.pack("!HHB", port, source_port, kind) + data


def open_broadcast(keys, nonce, ciphertext):
    """Takes the current key, and perhaps the previous one. Returns the key that worked, and the plaintext."""
    try:
        plaintext = CIPHER.decrypt(keys[0], nonce, b"", ciphertext)
    except DecryptFailedException:
        return keys[1], CIPHER.decrypt(keys[1], nonce, b"", ciphertext)
    del keys[1:]
    return keys[0], plaintext


def welcome_fields(welcome):
    assert welcome[0] == WELCOME
    fields, rest = {}, welcome[3:]
    while rest:
        kind, size = struct.unpack_from("!BH", rest)
        fields[kind], rest = rest[3 : 3 + size], rest[3 + size :]
    return fields


class Link:
    """A WebSocket connection on which the client has answered CHALLENGE."""

    def __init__(self, invite, query="", static=None):
        self.static, self.prekey_pair = static or DH.generate_keypair(), DH.generate_keypair()
        self.socket = open_websocket(f"{invite.url}?relan=1&tag=10{query}")
        challenge = self.socket.recv()
        assert (challenge[0], len(challenge)) == (CHALLENGE, 33)
        proof, (self.from_relay, self.to_relay) = invite.prove(challenge[1:], self.static, self.prekey_pair)
        self.socket.send_binary(bytes([PROOF]) + proof)

    def resume(self, attempt, count, index, flags):
        """Sends RESUME, and returns the relay's answer."""
        self.socket.send_binary(struct.pack("!BIIBB", RESUME, attempt, count, index, flags))
        return self.socket.recv()

    def close(self):
        self.socket.shutdown()


class Peer:
    """What the member knows about another member. `heard` lists that member's LAN frames."""

    def __init__(self, index, prekey):
        self.index, self.prekey, self.address = index, prekey, f"10.0.0.{index + 1}"
        self.key_to = self.key_from = self.broadcast_keys = self.name = None
        self.counters = collections.defaultdict(itertools.count)
        self.datagram_numbers = itertools.count()
        self.received = collections.defaultdict(set)  # the counters of each type
        self.fragments = collections.defaultdict(dict)
        self.acknowledged = set()
        self.bound, self.addresses = False, []
        self.pings, self.pongs = {}, {}  # the way of each id; the address that each way's PONG reported
        self.heard = []


class NoiseMember:
    """Joins the room of an Invite. `events` lists (JOIN or LEAVE, index)."""

    def __init__(self, invite):
        self._invite = invite
        self._link = Link(invite)
        welcome = self._link.socket.recv()
        self._fields = welcome_fields(welcome)
        self.index, self.address = welcome[1], f"10.0.0.{welcome[1] + 1}"
        self.broadcast_keys = {kind: os.urandom(32) for kind in BROADCASTS}
        self._broadcast_counters = collections.defaultdict(itertools.count)
        self.udp = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.udp.bind(("127.0.0.1", 0))
        self._udp_counter = itertools.count()
        self.bound, self.public_address = False, None
        self.peers, self.events = {}, []
        prekeys = pieces(self._fields.get(PREKEYS_FIELD, b""), 48)
        for index, prekey in zip(self._fields[MEMBERS_FIELD][::3], prekeys, strict=True):
            self._meet(index, prekey)

    def close(self):
        self._link.close()
        self.udp.close()

    def until(self, condition, what):
        """Handles input until `condition` is true, and returns its value."""

        def step():
            ready = select.select([self._link.socket, self.udp], [], [], 0.01)[0]
            if self._link.socket in ready:
                opcode, message = self._link.socket.recv_data(control_frame=True)
                assert opcode != ABNF.OPCODE_CLOSE, f"the relay closed the link: {message}"
                if opcode == ABNF.OPCODE_BINARY:
                    self._on_message(message)
            if self.udp in ready:
                self._on_packet(*self.udp.recvfrom(65536))
            return condition()

        return wait_until(step, what, pause=0)

    def peer(self, index):
        """Returns the Peer with this index, once its HANDSHAKE has arrived."""
        self.until(lambda: index in self.peers and self.peers[index].key_from, "a HANDSHAKE")
        return self.peers[index]

    # Sending

    def seal(self, peer, kind, plaintext):
        """Returns the next sealed message of a type. A broadcast does not depend on `peer`."""
        if kind in BROADCASTS:
            nonce = kind << 56 | next(self._broadcast_counters[kind])
            return struct.pack("!Q", nonce) + CIPHER.encrypt(self.broadcast_keys[kind], nonce, b"", plaintext)
        nonce = kind << 56 | next(peer.counters[kind])
        return struct.pack("!Q", nonce) + encrypt(peer.key_to, nonce, plaintext)

    def seal_payload(self, peer, kind, payload):
        """Returns the sealed messages for one payload. Only UDP FRAMES can need more than one."""
        if kind not in (LINK_FRAMES, UDP_FRAMES):
            return [self.seal(peer, kind, payload)]
        parts = pieces(payload, FRAGMENT_SIZE) if kind == UDP_FRAMES else [payload]
        number = next(peer.datagram_numbers)
        return [
            self.seal(peer, kind, struct.pack("!BIBBH", DATA_FRAME, number, at, len(parts), len(part)) + part)
            for at, part in enumerate(parts)
        ]

    def transmit(self, peer, way, message):
        if way == LINK:
            destination = 0xFF if message[0] in BROADCASTS else peer.index
            head = bytes([EXTENDED_DATA, CLASSES.get(message[0], 0), destination])
            self._link.socket.send_binary(head + message)
        elif way == RELAYED:
            self._send_to_relay(FORWARD, bytes([peer.index]) + message)
        else:
            self.udp.sendto(bytes([DIRECT, self.index]) + message, peer.addresses[0])

    def send_datagram(self, peer, way, port, source_port, data):
        frame = lan_frame(peer.address, port, source_port, UDP, data)
        for message in self.seal_payload(peer, LINK_FRAMES if way == LINK else UDP_FRAMES, frame):
            self.transmit(peer, way, message)

    def say_hello(self, name, peer=None):
        """Sends HELLO to one peer, or to everyone."""
        data = bytes([1, len(name)]) + name.encode()
        frame = lan_frame(peer.address if peer else EVERYONE, 0, 0, HELLO, data)
        self.transmit(peer, LINK, self.seal(peer, ORDERED if peer else ORDERED_BROADCAST, frame))

    def replace_broadcast_keys(self):
        """Sends no SYNC, so nobody may be joining."""
        for kind, broadcast in BROADCAST_OF.items():
            key = self.broadcast_keys[broadcast] = os.urandom(32)
            for peer in self.peers.values():
                self.transmit(peer, LINK, self.seal(peer, kind, key))

    def bind(self):
        self._send_to_relay(BIND, bytes(8 + 11))
        self.until(lambda: self.bound, "the relay to bind the member")

    def open_way(self, peer, way):
        """Offers the peer only this way, and waits until a PING on it is answered."""
        if way == LINK:
            return
        if way == RELAYED:
            self.bind()
        offer = b"\1\0" if way == RELAYED else b"\0\1" + pack_address(self.udp.getsockname())
        self.transmit(peer, LINK, self.seal(peer, ADDRESSES, offer))
        self.until(lambda: peer.bound and (way == RELAYED or peer.addresses), "the peer's ADDRESSES")
        peer.pings[ping := os.urandom(8)] = way
        self.transmit(peer, way, self.seal(peer, PROBE, ping + NO_ID + bytes(18)))
        self.until(lambda: way in peer.pongs, "a PONG")

    def _send_to_relay(self, kind, fields):
        member_id, address = self._fields[UDP_FIELD][:8], unpack_address(self._fields[UDP_FIELD][8:])
        counter = next(self._udp_counter)
        packet = bytes([kind]) + member_id + struct.pack("!Q", counter) + fields
        if ipaddress.ip_address(address[0]).is_unspecified:
            address = self._link.socket.sock.getpeername()[0], address[1]
        self.udp.sendto(packet + encrypt(self._link.to_relay, counter, b"", packet), address)

    def _meet(self, index, prekey):
        peer = self.peers[index] = Peer(index, prekey)
        noise = self._invite.peer_noise(True, self.index, index, self._link.prekey_pair, prekey)
        message = bytearray()
        peer.key_to, _ = noise.write_message(
            b"".join(key * 2 for key in self.broadcast_keys.values()), message
        )
        self.transmit(peer, LINK, bytes([HANDSHAKE]) + prekey[:8] + message)

    # Receiving

    def _on_message(self, message):
        if message[0] in (JOIN, LEAVE):
            self.events.append((message[0], message[1]))
        if message[0] == JOIN:
            self._meet(message[1], message[4:52])
        elif message[0] == LEAVE:
            del self.peers[message[1]]
        elif message[0] == EXTENDED_DATA:
            peer, payload = self.peers[message[2]], message[3:]
            assert message[1] == CLASSES.get(payload[0], 0) and payload[0] not in (UDP_FRAMES, PROBE)
            if payload[0] == HANDSHAKE:
                assert payload[1:9] == self._link.prekey_pair.public.data[:8]
                self._on_handshake(peer, payload[9:])
            else:
                self._on_sealed(peer, LINK, payload)

    def _on_handshake(self, peer, message):
        noise = self._invite.peer_noise(False, peer.index, self.index, self._link.prekey_pair, peer.prekey)
        payload = bytearray()
        peer.key_from, _ = noise.read_message(message, payload)
        keys = pieces(pieces(bytes(payload), 32), 2)
        peer.broadcast_keys = dict(zip(BROADCASTS, keys, strict=True))

    def _on_packet(self, packet, source):
        assert len(packet) <= MAX_PACKET
        if packet[0] == ADDRESS:
            plaintext = decrypt(self._link.from_relay, int.from_bytes(packet[1:9], "big"), packet[9:])
            address, cookie, self.bound = struct.unpack("!18s8s?", plaintext)
            self.public_address = unpack_address(address)
            if not self.bound:
                self._send_to_relay(BIND, cookie + bytes(11))
            return
        assert packet[0] in (FORWARDED, DIRECT) and packet[2] in (UDP_FRAMES, PROBE)
        peer = self.peers[packet[1]]
        if packet[0] == DIRECT:
            peer.addresses = [source]
        self._on_sealed(peer, RELAYED if packet[0] == FORWARDED else STRAIGHT, packet[2:])

    def _on_sealed(self, peer, way, message):
        kind, nonce, key = message[0], int.from_bytes(message[:8], "big"), None
        seen, counter = peer.received[kind], nonce % (1 << 56)
        if kind in BROADCASTS:
            key, plaintext = open_broadcast(peer.broadcast_keys[kind], nonce, message[8:])
            assert not seen or counter == max(seen) + 1
        else:
            plaintext = decrypt(peer.key_from, nonce, message[8:])
            assert counter not in seen if LINK_FRAMES <= kind <= PROBE else counter == len(seen)
        seen.add(counter)
        if kind == ADDRESSES:
            assert len(plaintext) == 2 + 18 * plaintext[1]
            peer.bound = bool(plaintext[0] & 1)
            peer.addresses = [unpack_address(piece) for piece in pieces(plaintext[2:], 18)]
        elif kind in BROADCAST_OF:
            peer.broadcast_keys[BROADCAST_OF[kind]] = [plaintext]
        elif kind == PROBE:
            self._on_probe(peer, way, *struct.unpack("!8s8s18s", plaintext))
        elif kind in (LINK_FRAMES, UDP_FRAMES):
            self._on_frames(peer, way, kind, plaintext)
        else:
            self._on_payload(peer, way, kind, key, plaintext)

    def _on_probe(self, peer, way, ping, pong, address):
        if ping != NO_ID:
            source = pack_address(peer.addresses[0]) if way == STRAIGHT else bytes(18)
            self.transmit(peer, way, self.seal(peer, PROBE, NO_ID + ping + source))
        if pong != NO_ID:
            assert peer.pings.pop(pong) == way
            peer.pongs[way] = unpack_address(address)

    def _on_frames(self, peer, way, kind, rest):
        while rest:
            if rest[0] == ACK_FRAME:
                highest, mask, _ = struct.unpack_from("!QQH", rest, 1)
                peer.acknowledged |= {highest - bit for bit in range(64) if mask >> bit & 1}
                rest = rest[19:]
                continue
            frame, number, at, count, size = struct.unpack_from("!BIBBH", rest)
            assert frame == DATA_FRAME and at < count <= 8
            assert size == FRAGMENT_SIZE or at == count - 1
            parts, data, rest = peer.fragments[number], rest[9 : 9 + size], rest[9 + size :]
            if at not in parts:
                parts[at] = data
                if len(parts) == count:
                    self._on_payload(peer, way, kind, None, b"".join(parts[n] for n in range(count)))
            if way != LINK:
                self._acknowledge(peer, way)

    def _acknowledge(self, peer, way):
        highest = max(peer.received[UDP_FRAMES])
        mask = sum(1 << bit for bit in range(64) if highest - bit in peer.received[UDP_FRAMES])
        kind, way = (UDP_FRAMES, way) if way in peer.pongs else (LINK_FRAMES, LINK)
        self.transmit(peer, way, self.seal(peer, kind, struct.pack("!BQQH", ACK_FRAME, highest, mask, 0)))

    def _on_payload(self, peer, way, kind, key, payload):
        frame = Frame(socket.inet_ntoa(payload[:4]), *struct.unpack("!HHB", payload[4:9]), payload[9:])
        peer.heard.append(Heard(way, kind, key, frame))
        if frame.kind == HELLO:
            peer.name = frame.data[2 : 2 + frame.data[1]].decode()
