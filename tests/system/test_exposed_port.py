"""Tests the port of `relan host` against strangers, who must learn nothing and lock no guest out."""

import contextlib
import itertools
import os
import socket
import threading
from urllib.parse import urlsplit

import pytest
from rig import sandbox
from rig.invites import hosted_invite
from rig.keyed import (
    ACK,
    BIND,
    CHALLENGE,
    FORWARD,
    KEEP,
    TICKET_FIELD,
    UDP_FIELD,
    Link,
    welcome_fields,
)
from rig.keys import Invite, encrypt
from rig.members import Room, invite_of
from rig.proxies import Proxy
from rig.traffic import assert_lan_works, connected, has_input, read_to_end
from rig.waiting import PATIENCE

HOST = "192.168.1.5"  # also the source address of the guests
STRANGERS = [f"10.99.{number // 250}.{number % 250 + 1}" for number in range(500)]
MAX_CLIENTS = 256
BARE_404 = b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"


def upgrade(target, version=13):
    return (
        f"GET {target} HTTP/1.1\r\nHost: x\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
        f"Sec-WebSocket-Version: {version}\r\nSec-WebSocket-Key: {'A' * 22}==\r\n\r\n"
    ).encode()


class Exposed:
    """Runs `relan host` on an adapter, and opens connections to its port from chosen addresses."""

    def __init__(self, machine):
        self._machine = machine
        machine.add_adapter("wlan0", f"{HOST}/24")
        sandbox.ip("route add local 10.99.0.0/16 dev lo")
        self.alice = machine.play("host", "--name", "alice", "--listen", f"{HOST}:0")
        self.room = Room(machine, invite_of(self.alice.relan))
        self.invite = Invite(self.room.url)
        self.place = HOST, urlsplit(self.invite.url).port
        self.path = urlsplit(self.invite.url).path
        self.request = upgrade(self.path + "?relan=1")

    def connect(self, source, request=b""):
        stream = self._machine.keep(socket.create_connection(self.place, source_address=(source, 0)))
        with contextlib.suppress(ConnectionError):
            stream.sendall(request)
        return stream

    def answer_to(self, request):
        with self.connect(STRANGERS[-1], request) as stream:
            return read_to_end(stream)

    def fill(self, sources, request=b"", count=MAX_CLIENTS + 50):
        """Opens connections that stay open, and returns once the relay has accepted them all."""
        for source in itertools.islice(itertools.cycle(sources), count):
            self.connect(source, request)
        with contextlib.suppress(ConnectionError):
            self.answer_to(b"\0")

    @contextlib.contextmanager
    def kept_full(self, sources, request):
        """Fills the relay, and goes on opening connections until the `with` block ends."""
        self.fill(sources, request)
        done = threading.Event()

        def go_on():
            for source in itertools.cycle(sources):
                self.connect(source, request)
                if done.wait(0.02):
                    return

        thread = threading.Thread(target=go_on, daemon=True)
        thread.start()
        try:
            yield
            assert thread.is_alive()
        finally:
            done.set()
            thread.join(PATIENCE)

    def link(self, *arguments):
        return self._machine.keep(Link(self.invite, *arguments))


@pytest.fixture
def exposed(machine):
    return Exposed(machine)


def test_a_stranger_reads_only_a_bare_404(exposed):
    pages = ["/", "/play", "/healthz", "/version", "/metrics", "/admin", exposed.path]
    for request in [
        *(f"GET {page} HTTP/1.1\r\nHost: x\r\n\r\n".encode() for page in pages),
        *map(upgrade, ["/", "/other", "/admin", "/other?create=0", "/" + "x" * 300, "/" * 9000]),
        upgrade("/other", version=8),
        b"POST / HTTP/1.1\r\nContent-Length: 5\r\nExpect: 100-continue\r\n\r\n",
        b"nonsense\r\n\r\n",
        b"\x16\x03\x01",
    ]:
        assert exposed.answer_to(request) == BARE_404, request[:40]


def test_the_udp_port_answers_only_a_member(machine, exposed):
    link = exposed.link()
    member_id = welcome_fields(link.socket.recv())[UDP_FIELD][:8]
    stranger, member = (machine.keep(socket.socket(type=socket.SOCK_DGRAM)) for _ in range(2))
    for kind, sender, size in itertools.product(
        [0, BIND, FORWARD, 255], [bytes(8), member_id], [0, 43, 1191]
    ):
        stranger.sendto(bytes([kind]) + sender + bytes(min(size, 8)) + os.urandom(size)[8:], exposed.place)
    # The port handles packets in order, so any answer to the stranger would precede the member's.
    bind = bytes([BIND]) + member_id + bytes(8 + 19)
    member.sendto(bind + encrypt(link.to_relay, 0, b"", bind), exposed.place)
    assert member.recv(2000)
    assert not has_input(stranger)


@pytest.mark.parametrize(
    ("way", "sources"),
    [
        pytest.param("idle", STRANGERS[:3], id="idle"),
        pytest.param("refused", STRANGERS[:3], id="refused"),
        pytest.param("upgraded", STRANGERS[:3], id="upgraded"),
        pytest.param("idle", [HOST], id="idle at the guests' address"),
        pytest.param("upgraded", STRANGERS, id="upgraded at many addresses"),
    ],
)
def test_a_guest_joins_and_a_member_resumes_while_strangers_fill_the_relay(machine, exposed, way, sources):
    alice = exposed.alice
    proxy = machine.keep_up(Proxy(exposed.room.url))
    bob = machine.play("join", proxy.url, "--name", "bob", "--no-direct")
    near, far = connected(alice, bob)
    files = alice.relan.open_files
    with exposed.kept_full(
        sources, {"idle": b"", "refused": upgrade("/x"), "upgraded": exposed.request}[way]
    ):
        assert_lan_works(alice, exposed.room.join("carol"))
        proxy.reset()
        near.sendall(b"still here")
        assert far.recv(99) == b"still here"
        assert alice.relan.open_files < files + MAX_CLIENTS + 20
    assert "left" not in alice.relan.stderr


def test_a_stranger_cannot_use_up_the_allowance_of_a_guests_address(exposed):
    for _ in range(650):
        with exposed.connect(HOST, upgrade("/other")) as stream:
            read_to_end(stream)
    assert_lan_works(exposed.alice, exposed.room.join("bob"))


def is_challenged(stream, request):
    stream.sendall(request)
    with stream.makefile("rb") as answer:
        head = list(itertools.takewhile(bytes.strip, answer))
        return head[0].startswith(b"HTTP/1.1 101") and answer.read(3)[2] == CHALLENGE


def test_the_address_with_the_most_connections_loses_its_own(exposed):
    slow_guest = exposed.connect(HOST)
    exposed.fill(STRANGERS[:1], count=2 * MAX_CLIENTS)
    assert is_challenged(slow_guest, exposed.request)


@pytest.mark.parametrize(("source", "count"), [(HOST, 20), ("127.0.0.1", 60)])
def test_racing_connections_outlast_older_ones_from_many_addresses(exposed, source, count):
    exposed.fill(STRANGERS[:300])
    racing = [exposed.connect(source) for _ in range(count)]
    exposed.fill(STRANGERS[300:], count=100)
    assert all(is_challenged(stream, exposed.request) for stream in racing)


def test_a_link_that_has_proved_the_secret_is_not_evicted_before_its_resume(exposed):
    first = exposed.link("&hold=30")
    welcome = first.socket.recv()
    second = exposed.link(f"&hold=30&resume={welcome_fields(welcome)[TICKET_FIELD][:16].hex()}", first.static)
    second.socket.ping()
    second.socket.recv_data(control_frame=True)  # the pong shows that the relay has read PROOF
    exposed.fill([HOST], exposed.request)
    assert second.resume(1, 0, welcome[1], KEEP)[0] == ACK
    second.socket.send_close()  # the host would otherwise wait for the hold to end


def test_a_stranger_cannot_make_the_relay_buffer_large_messages(exposed):
    wrong_proof, large_message = b"\x82\x81\0\0\0\0\x0a", b"\x82\xff" + (1 << 20).to_bytes(8, "big")
    for source in STRANGERS[:100]:
        stream = exposed.connect(source, exposed.request + wrong_proof + large_message)
        with contextlib.suppress(ConnectionError):
            stream.sendall(bytes(1 << 20))
    exposed.fill([], count=0)
    exposed.alice.relan.assert_small()


def test_create_0_joins_a_room_and_creates_none(machine):
    room = machine.serve(plain=True)
    place = "127.0.0.1", urlsplit(room.url).port

    def status_for(target):
        with socket.create_connection(place) as stream:
            stream.sendall(upgrade(target))
            return int(stream.recv(12)[9:])

    for query in [
        "create=0",
        "create=0&relan=1&tag=10&hold=30",
        f"create=0&relan=1&hold=30&resume={'0' * 32}",
    ]:
        assert status_for(f"/room?{query}") == 404
    assert status_for("/other?create=1") == status_for("/another?recreate=0") == 101
    refused = machine.relan("join", room.url + "?create=0", "--", "true")
    assert refused.wait() == 1 and "no such room" in refused.stderr
    assert_lan_works(room.join("alice"), Room(machine, room.url + "?create=0").join("bob"))


def test_a_hosted_invite_makes_no_room_on_another_relay_at_its_address(machine):
    invite = hosted_invite(("127.0.0.1", urlsplit(machine.serve().base).port))
    guest = machine.relan("join", invite, "--no-direct", "--", "true")
    assert guest.wait() == 1 and "no such room" in guest.stderr
