"""Tests keyed rooms from outside, with an independent Noise implementation and a capture at the relay."""

import contextlib
import re
import socket
import struct
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from rig import keyed
from rig.keyed import LINK, RELAYED, STRAIGHT, Link, NoiseMember, lan_frame, welcome_fields
from rig.keys import Invite
from rig.lab.rooms import peer_status, status
from rig.members import invite_of
from rig.proxies import Proxy
from rig.stock import EVERYONE, JOIN, LEAVE, UDP, WELCOME, Frame
from rig.traffic import connected, has_input, heard_before_marker, noise, read_to_end, transfer
from rig.waiting import wait_until
from rig.wiretap import END_MARKER, Wiretap, frames_of, messages_of
from websocket import ABNF

PROTOCOL = Path(__file__).resolve().parents[2] / "docs" / "contributors" / "protocol.md"
PORT = 5000
# These are long enough that ciphertext never holds one by chance.
ALICE, BOB = "alice-the-host", "bob-the-guest"
UNICAST, BROADCAST, STREAM, RESUMED = (
    b"a datagram for one member",
    b"a datagram for everyone",
    b"the bytes of a stream",
    b"the stream after a resume",
)
PRIVATE = {ALICE.encode(), BOB.encode(), UNICAST, BROADCAST, STREAM, RESUMED}


def host(machine, *options):
    alice = machine.play("host", "--name", ALICE, *options)
    return alice, invite_of(alice.relan)


def greet(machine, alice, invite):
    """Joins alice's room as "python", and returns the NoiseMember and its Peer for alice."""
    member = machine.keep(NoiseMember(Invite(invite)))
    member.say_hello("python")
    peer = member.peer(0)
    member.until(lambda: peer.name, "a HELLO")
    alice.relan.says(rf"python \({member.address}\) joined")
    return member, peer


def test_the_example_invite_gives_the_example_room():
    invite, url = re.search(r"(?m)^(relan://\S+)\n(ws://\S+)$", PROTOCOL.read_text()).groups()
    assert (Invite(invite).url, Invite(invite).secret) == (url, bytes(range(16)))


def test_a_signed_invite_admits_the_independent_member(machine):
    relay = machine.serve("--token", "the relay's own token")
    alice, invite = host(machine, "--relay", relay.base, "--token", "the relay's own token")
    assert re.search(r"/\w{38}-[0-9a-f]{20}$", invite)
    assert greet(machine, alice, invite)[1].name == ALICE


@pytest.mark.parametrize("way", [LINK, RELAYED, STRAIGHT])
def test_the_independent_member_exchanges_datagrams_with_a_game(machine, way):
    alice, invite = host(machine)
    member, peer = greet(machine, alice, invite)
    assert (peer.name, alice.resolve("python")) == (ALICE, member.address)
    member.open_way(peer, way)
    member.until(lambda: peer_status(machine, alice.relan, "python")["path"] == way, f"the path {way}")
    game = alice.udp(PORT)
    for data in (b"a short datagram", noise(3000)):
        member.send_datagram(peer, way, PORT, 1234, data)
        assert game.recvfrom(9999) == (data, (member.address, 1234))
        game.sendto(data[::-1], (member.address, 1234))
        answer = Frame(member.address, 1234, PORT, UDP, data[::-1])
        ways = member.until(
            lambda it=answer: [one.way for one in peer.heard if one.frame == it], "the answer"
        )
        assert ways == [way]
    if way != LINK:
        member.until(lambda: peer.acknowledged, "an ACK frame")
        seen_as = member.public_address if way == RELAYED else peer.pongs[way]
        assert seen_as == member.udp.getsockname()


def test_ordered_broadcasts_are_read_across_a_change_of_keys(machine):
    alice, invite = host(machine)
    member, _ = greet(machine, alice, invite)
    alice.end_game()
    alice.relan.says("The relay stays up")
    bob = machine.play("join", invite, "--name", BOB)
    peer = member.peer(int(bob.address.split(".")[3]) - 1)
    member.until(lambda: peer.name == BOB, "bob's HELLO")
    with contextlib.closing(NoiseMember(Invite(invite))) as visitor:
        visitor.peer(peer.index)
    member.until(lambda: (LEAVE, visitor.index) in member.events, "the visitor to leave")
    # A LAN member broadcasts in class 0 only to announce its name, so the earlier member takes that name.
    member.replace_broadcast_keys()
    member.say_hello(BOB)
    member.until(lambda: peer.name != BOB, "bob's new name")
    assert peer.name == f"{BOB}-{peer.index + 1}"
    first, second = (one.key for one in peer.heard if one.type == keyed.ORDERED_BROADCAST)
    assert first != second
    assert second not in visitor.peers[peer.index].broadcast_keys[keyed.ORDERED_BROADCAST]
    bob.leave()


@pytest.mark.parametrize(
    ("way", "kind"),
    [
        (LINK, "ORDERED"),
        (LINK, "BULK"),
        (LINK, "ORDERED_BROADCAST"),
        (LINK, "BULK_BROADCAST"),
        (LINK, "LINK_FRAMES"),
        (RELAYED, "UDP_FRAMES"),
        (STRAIGHT, "UDP_FRAMES"),
    ],
)
def test_altered_and_replayed_messages_are_counted_and_never_reach_the_game(machine, way, kind):
    alice, invite = host(machine)
    member, peer = greet(machine, alice, invite)
    member.open_way(peer, way)
    game = alice.udp(PORT)

    def sealed(data):
        return member.seal_payload(peer, getattr(keyed, kind), lan_frame(EVERYONE, PORT, 1, UDP, data))[0]

    def counts():
        drops = status(machine, alice.relan)["drops"]
        return drops.get("forged", 0), drops.get("replayed", 0)

    def deliver(*messages):
        for message in messages:
            member.transmit(peer, way, message)
        member.until(lambda: has_input(game), "a datagram")
        return game.recv(99)

    first = sealed(b"first")
    altered = [first[:at] + bytes([first[at] ^ 0x80]) + first[at + 1 :] for at in range(1, len(first))]
    altered += [first[:-1], first + b"\0"]
    assert deliver(*altered, first) == b"first"
    assert counts() == (len(altered), 0)
    second = sealed(b"second")
    assert deliver(first, second) == b"second"
    assert deliver(second, first, sealed(b"third")) == b"third"
    assert counts() == (len(altered), 3)
    assert not has_input(game)


def record_a_game(machine, *options):
    """Captures, at the relay, a room whose two members use UDP, broadcast and TCP, and where bob resumes."""
    relay = machine.serve()
    port = urlsplit(relay.base).port
    tap = machine.keep(Wiretap(port))
    alice, invite = host(machine, "--relay", relay.base, "--no-direct", *options)
    proxy = machine.keep_up(Proxy(invite))
    bob = machine.play("join", proxy.url, "--name", BOB, "--no-direct")
    game = SimpleNamespace(tap=tap, port=port, invite=invite, proxy=proxy, alice=alice, bob=bob)
    game.path = LINK if "--plain" in options else RELAYED
    game.sockets = alice.udp(PORT), bob.udp(PORT)
    wait_for_the_path(machine, game)
    for out, into, address in ((*game.sockets, bob.address), (*game.sockets[::-1], alice.address)):
        out.sendto(UNICAST, (address, PORT))
        assert into.recv(99) == UNICAST
        out.sendto(BROADCAST, (EVERYONE, PORT))
        assert (into.recv(99), out.recv(99)) == (BROADCAST, BROADCAST)
    game.streams = connected(alice, bob)
    use_the_stream(game, STREAM)
    proxy.reset()
    use_the_stream(game, RESUMED)
    tap.finish()
    assert any(message[0] == keyed.RESUME for one in tap.connections for message in messages_of(one.sent))
    return game


def wait_for_the_path(machine, game):
    def paths():
        sides = ((game.alice, BOB), (game.bob, ALICE))
        return {peer_status(machine, member.relan, name).get("path") for member, name in sides}

    wait_until(lambda: paths() == {game.path}, f"the path {game.path}", pause=0.02)


def use_the_stream(game, data):
    transfer(*game.streams, data)
    transfer(*game.streams[::-1], data)


def assert_undisturbed(machine, game):
    """Checks that both memberships go on, and that the games got no datagram that was not just sent."""
    use_the_stream(game, b"still here")
    wait_for_the_path(machine, game)
    at_alice, at_bob = game.sockets
    assert heard_before_marker(at_bob, at_alice, game.bob.address) == []
    assert heard_before_marker(at_alice, at_bob, game.alice.address) == []


def search(tap, needles):
    """Returns the needles that are in what the clients sent, in what the relay sent, and in UDP packets."""

    def found(haystacks):
        return {needle for needle in needles for haystack in haystacks if needle.lower() in haystack.lower()}

    def unframed(streams):
        return [*streams, *(b"".join(payload for _, payload in frames_of(stream)) for stream in streams)]

    return (
        found(unframed([one.sent for one in tap.connections])),
        found(unframed([one.received for one in tap.connections])),
        found([one.data for one in tap.datagrams]),
    )


def replay(port, sent):
    """Sends a captured client's bytes on a new connection, and returns all that the relay answers."""
    head, end, frames = sent.partition(b"\r\n\r\n")
    with socket.create_connection(("127.0.0.1", port)) as link:
        link.sendall(head + end)
        answer = b""
        while end not in answer or (b"resume=" not in head and not messages_of(answer)):
            answer += (piece := link.recv(65536))
            assert piece, answer
        link.sendall(frames)
        with contextlib.suppress(OSError):  # the relay may have closed first
            link.shutdown(socket.SHUT_WR)
        return answer + read_to_end(link)


def test_a_capture_of_a_plain_room_shows_everything_and_its_replay_joins(machine):
    """This is the control, which shows that the search and the replay in the next tests can succeed."""
    game = record_a_game(machine, "--plain")
    name = game.invite.rsplit("/", 1)[1].encode()
    assert search(game.tap, {*PRIVATE, name, END_MARKER}) == ({*PRIVATE, name}, PRIVATE, {END_MARKER})
    assert messages_of(replay(game.port, game.tap.connections[0].sent))[0][:2] == bytes([WELCOME, 2])


def test_a_capture_of_a_keyed_room_holds_no_payload_name_or_secret(machine):
    game = record_a_game(machine)
    invite = Invite(game.invite)
    keys = (invite.secret, invite.seed, invite.psk)
    secrets = {invite.code.encode(), *keys, *(key.hex().encode() for key in keys)}
    assert search(game.tap, PRIVATE | secrets) == (set(), set(), set())
    forwarded = [one.data for one in game.tap.datagrams if one.data[0] == keyed.FORWARDED]
    assert sum(packet[2] == keyed.UDP_FRAMES for packet in forwarded) >= 4, "the datagrams were not captured"


def test_replaying_a_capture_gives_nothing_and_disturbs_nobody(machine):
    game = record_a_game(machine)
    witness = machine.keep(NoiseMember(Invite(game.invite)))
    for connection in game.tap.connections:
        answer = replay(game.port, connection.sent)
        assert {message[0] for message in messages_of(answer)} <= {keyed.CHALLENGE}
        if messages_of(connection.sent):  # a spare attempt to reconnect ends before its PROOF
            opcode, reason = frames_of(answer)[-1]
            assert (opcode, reason[:2]) == (ABNF.OPCODE_CLOSE, struct.pack("!H", 1008))
            assert len(answer) <= len(connection.sent)

    kinds = {one.data[0] for one in game.tap.datagrams}
    assert kinds >= {keyed.BIND, keyed.ADDRESS, keyed.FORWARD, keyed.FORWARDED}
    stranger = machine.keep(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
    for one in game.tap.datagrams:
        stranger.sendto(one.data, one.destination)
    # The markers follow the replayed packets through the same three sockets, so any answer has been sent.
    assert_undisturbed(machine, game)
    assert not has_input(stranger)

    with contextlib.closing(NoiseMember(Invite(game.invite))) as last:
        witness.peer(last.index)
        assert (last.index, witness.events) == (3, [(JOIN, 3)])


def test_a_token_resumes_only_for_the_member_that_joined(machine):
    game = record_a_game(machine)
    invite = Invite(game.invite)

    def resume(welcome, count, flags, static=None):
        token = welcome_fields(welcome)[keyed.TICKET_FIELD][:16]
        with contextlib.closing(Link(invite, f"&hold=30&resume={token.hex()}", static)) as link:
            return link.resume(1000, count, welcome[1], flags)

    # The control: the same steps do resume a membership for its own static key.
    with contextlib.closing(Link(invite, "&hold=30")) as own:
        assert resume(own.socket.recv(), 0, keyed.KEEP, own.static)[0] == keyed.ACK

    links = [messages_of(one.received) for one in game.tap.connections]
    (welcome,) = (message for link in links for message in link if message[:2] == bytes([WELCOME, 1]))
    bobs_last = [one for one in game.tap.connections if b"resume=" in one.sent and messages_of(one.sent)][-1]
    counts = [message[1:5] for message in messages_of(bobs_last.sent) if message[0] == keyed.ACK]
    count = max((int.from_bytes(one, "big") for one in counts), default=0)

    def try_bobs_token():
        assert resume(welcome, count, keyed.KEEP)[:2] == bytes([LEAVE, 1])
        for flags in (keyed.KEEP | keyed.REJOIN, keyed.REJOIN):
            kind, index = resume(welcome, count, flags)[:2]
            assert kind == WELCOME and index != 1

    try_bobs_token()
    with game.proxy.blackhole():
        game.proxy.reset()
        wait_until(lambda: peer_status(machine, game.alice.relan, BOB)["away"], "bob to be away")
        try_bobs_token()
    assert_undisturbed(machine, game)
