"""Things that the tests do with the sockets of two games."""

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
    return random.Random(seed).randbytes(size)


def port_of(bound):
    return bound.getsockname()[1]


def heard_before_marker(receiver, sender, address):
    """Everything that `sender` has got through to `receiver`, which is at `address`.

    One member's datagrams keep their order, so the marker proves that no more are on their way.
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
    """For IP_ADD_MEMBERSHIP, with the choice of adapter left to the system."""
    return socket.inet_aton(group) + socket.inet_aton("0.0.0.0")


def connected(client, server, port=7000, *options):
    """The client's and the server's end of a new stream."""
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
    """Spares pytest a diff of megabytes."""
    assert len(received) == len(sent)
    same = received == sent
    assert same, "the bytes differ"


def transfer(source, sink, data):
    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(source.sendall, data)
        assert_same(read_exactly(sink, len(data)), data)
        sending.result()


def write_until_stalled(stream, data):
    """Gives how much the stream took. A slow machine only makes that less."""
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
    """Unicast, broadcast and a stream, in each direction."""
    for sender, receiver in ((one, other), (other, one)):
        with sender.udp() as out, receiver.udp() as into:
            for address in (receiver.address, "10.0.0.255", "255.255.255.255"):
                out.sendto(address.encode(), (address, port_of(into)))
                assert into.recvfrom(99) == (address.encode(), (sender.address, port_of(out)))
        client, server = connected(sender, receiver, 7999)
        with client, server:
            transfer(client, server, noise(100_000))
            transfer(server, client, noise(100_000))
