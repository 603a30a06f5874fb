"""Helpers that send and check traffic between the sockets of two games."""

import fcntl
import random
import select
import socket
import struct
import termios
from concurrent.futures import ThreadPoolExecutor

from .processes import MIB
from .waiting import wait_until

MARKER = b"that was all"
SMALL_RECEIVE_BUFFER = (socket.SOL_SOCKET, socket.SO_RCVBUF, 2048)


def noise(size, seed=0):
    """Returns random bytes that depend only on the arguments."""
    return random.Random(seed).randbytes(size)


def port_of(bound):
    return bound.getsockname()[1]


def heard_before_marker(receiver, sender, address):
    """Returns the datagrams that `receiver`, at `address`, got before a marker that `sender` sends now.

    One member's datagrams arrive in order, so the marker proves that none of its earlier ones is in flight.
    """
    sender.sendto(MARKER, (address, port_of(receiver)))
    heard = []
    for _ in range(10000):
        data = receiver.recv(65536)
        if data == MARKER:
            return heard
        heard.append(data)
    raise AssertionError("the marker never came")


def has_input(receiver):
    poller = select.poll()
    poller.register(receiver, select.POLLIN)
    return bool(poller.poll(0))


def membership(group):
    """Returns the ip_mreq for IP_ADD_MEMBERSHIP of a multicast group. The kernel chooses the adapter."""
    return socket.inet_aton(group) + socket.inet_aton("0.0.0.0")


def connected(client, server, port=7000, *options):
    """Opens a TCP connection between two members, and returns the client's and the server's socket."""
    with server.listen(port, *options) as listener:
        return client.connect(server.address, port, *options), server.accept(listener)


def read_exactly(stream, size):
    data = bytearray()
    while len(data) < size:
        piece = stream.recv(min(size - len(data), MIB))
        assert piece, f"the stream ended after {len(data)} of {size} bytes"
        data += piece
    return bytes(data)


def read_to_end(stream, limit=256 * MIB):
    data = bytearray()
    while piece := stream.recv(MIB):
        data += piece
        assert len(data) <= limit
    return bytes(data)


def assert_same(received, sent):
    """Compares bytes without letting pytest compute a diff of megabytes."""
    assert len(received) == len(sent)
    same = received == sent
    assert same, "the bytes differ"


def transfer(source, sink, data):
    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(source.sendall, data)
        assert_same(read_exactly(sink, len(data)), data)
        sending.result()


def write_until_stalled(stream, data):
    """Writes until blocked for 300 ms. Returns the byte count, which a slow machine only lowers."""
    poller = select.poll()
    poller.register(stream, select.POLLOUT)
    taken = 0
    while taken < len(data) and poller.poll(300):
        taken += stream.send(memoryview(data)[taken : taken + MIB])
    return taken


def wait_until_acknowledged(stream):
    def unacknowledged():
        return struct.unpack("i", fcntl.ioctl(stream, termios.TIOCOUTQ, bytes(4)))[0]

    wait_until(lambda: unacknowledged() == 0, "the stream's bytes to leave the game")


def reset(stream):
    stream.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    stream.close()


def assert_lan_works(one, other):
    """Checks UDP unicast, UDP broadcast and TCP between two members, in both directions."""
    for sender, receiver in ((one, other), (other, one)):
        with sender.udp() as out, receiver.udp() as into:
            for address in (receiver.address, "10.0.0.255", "255.255.255.255"):
                out.sendto(address.encode(), (address, port_of(into)))
                assert into.recvfrom(99) == (address.encode(), (sender.address, port_of(out)))
        client, server = connected(sender, receiver, 7999)
        with client, server:
            transfer(client, server, noise(100_000))
            transfer(server, client, noise(100_000))
