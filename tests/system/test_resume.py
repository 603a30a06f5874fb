"""Tests resuming and rejoining after a member's link is reset or goes silent, or its relay restarts."""

import hashlib
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from rig.ipv6 import assert_ipv6_works
from rig.members import in_rooms
from rig.proxies import IdleProxy, Proxy, resetting
from rig.traffic import assert_lan_works, connected, has_input, noise, port_of, read_to_end
from rig.waiting import wait_until

# A UDP path would carry datagrams past the proxy, and would keep a membership alive without its relay.
pytestmark = in_rooms("keyed without UDP", "plain")


@pytest.fixture
def proxy(machine, room):
    return machine.keep_up(Proxy(room.url))


@pytest.fixture
def bob(machine, alice, proxy):
    return machine.play("join", proxy.url, "--name", "bob")


def test_a_reset_is_told_as_away_and_back(alice, bob, proxy):
    near, far = connected(alice, bob)
    proxy.reset()
    bob.relan.says("(?s)link to the relay is down.*link to the relay is back")
    alice.relan.says(r"(?s)bob \(10.0.0.2\) is away.*bob \(10.0.0.2\) is back")
    near.sendall(b"still here")
    assert far.recv(99) == b"still here"
    assert "left" not in alice.relan.stderr


def test_a_checksummed_transfer_crosses_resets_and_a_blackhole_both_ways(alice, bob, proxy):
    going = True

    def pour(stream, seed):
        digest, block = hashlib.sha256(), noise(200_000, seed)
        for number in range(100_000):
            if not going:
                break
            piece = block[number % 1000 :]
            stream.sendall(piece)
            digest.update(piece)
            time.sleep(0.005)
        stream.shutdown(socket.SHUT_WR)
        return number, digest.digest()

    def drink(stream):
        digest = hashlib.sha256()
        while piece := stream.recv(1 << 20):
            digest.update(piece)
        return digest.digest()

    ends = connected(alice, bob)
    with ThreadPoolExecutor(4) as pool:
        poured = [pool.submit(pour, end, seed) for seed, end in enumerate(ends)]
        drunk = [pool.submit(drink, end) for end in reversed(ends)]
        with resetting(proxy, every=0.25):
            wait_until(lambda: proxy.resets >= 6, "resets")
        with proxy.blackhole():
            time.sleep(2)
        with resetting(proxy, every=0.25):
            wait_until(lambda: proxy.resets >= 12, "more resets")
            going = False
            for sent, received in zip(poured, drunk, strict=True):
                assert sent.result()[0] > 20
                assert received.result() == sent.result()[1]
    assert "left" not in alice.relan.stderr


def test_a_game_that_drops_a_player_after_4_s_of_silence_never_does(alice, bob, proxy):
    ends = {alice.udp(5000): bob.address, bob.udp(5000): alice.address}
    last_heard = dict.fromkeys(ends, time.monotonic())

    def play(seconds):
        until = time.monotonic() + seconds
        while time.monotonic() < until:
            for end, other in ends.items():
                end.sendto(b"here", (other, 5000))
                while has_input(end) and end.recv(9):
                    last_heard[end] = time.monotonic()
                assert time.monotonic() - last_heard[end] < 4
            time.sleep(0.03)

    for _ in range(2):
        with proxy.blackhole():
            play(2)
        play(1.5)
        with resetting(proxy, every=0.4):
            play(1.5)


def test_what_a_game_wrote_before_it_exited_crosses_an_outage(alice, bob, proxy):
    near, far = connected(bob, alice)
    with proxy.blackhole():
        near.sendall(noise(20_000))
        near.close()
        bob.end_game()
        alice.relan.says("bob .* is away")
    assert read_to_end(far) == noise(20_000)
    assert bob.relan.wait() == 0
    alice.relan.says("bob .* left")


def test_a_crashed_member_is_away_and_then_gone(room, alice):
    room.join("bob", "--hold", "1").relan.signal(signal.SIGKILL)
    alice.relan.says("(?s)bob .* is away.*bob .* left")
    room.relay.says(r"left \(hold_expired\)")


def test_a_member_that_was_away_for_longer_than_its_hold_rejoins(machine, alice, proxy):
    bob = machine.play("join", proxy.url, "--name", "bob", "--hold", "1")
    ends = connected(alice, bob)
    with proxy.blackhole():
        for end in ends:
            with pytest.raises(ConnectionResetError):
                end.recv(1)
    bob.relan.says("(?s)lost the relay.*rejoined the room, still as 10.0.0.2")
    alice.relan.says("(?s)left.*joined")
    assert_lan_works(alice, bob)


def test_an_idle_member_outlasts_a_proxy_that_eats_pings_and_closes_idle_links(machine, room, alice):
    proxy = machine.keep_up(IdleProxy(room.url))
    bob = machine.play("join", proxy.url, "--name", "bob")
    time.sleep(5)
    assert_lan_works(alice, bob)
    assert "is down" not in bob.relan.stderr


def restart(machine, room, number):
    room.relay.signal(number)
    room.relay.wait()
    return machine.serve(
        *room.relay_options, plain=room.url.startswith("ws"), port=room.base.rsplit(":", 1)[1]
    )


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_after_a_restart_members_have_their_addresses_and_streams_are_reset(machine, room, number):
    gap, alice, bob = (room.join(name) for name in ("gap", "alice", "bob"))
    gap.leave()
    ends, ear = connected(alice, bob), bob.udp(address=bob.address)
    restart(machine, room, number)
    for member, end in zip((alice, bob), ends, strict=True):
        member.relan.says(f"(?s)connections are reset.*rejoined the room, still as {member.address}")
        with pytest.raises(ConnectionResetError):
            end.recv(1)
    wait_until(lambda: alice.resolve("bob") and bob.resolve("alice"), "their names")
    assert_lan_works(alice, bob)
    alice.udp().sendto(b"same socket", (bob.address, port_of(ear)))
    assert ear.recv(99) == b"same socket"


@pytest.mark.parametrize("options", [[], ["--internet"]])
def test_a_member_whose_address_was_taken_is_told_and_gets_a_new_one(machine, room, proxy, options):
    alice = machine.play("join", proxy.url, "--name", "alice", "--quiet", *options)
    stream, _ = connected(alice, room.join("bob"))
    ear = alice.udp(5000)
    with proxy.blackhole():
        carol = restart(machine, room, signal.SIGKILL).join("carol")
        assert carol.address == alice.address
    alice.relan.says("could not keep the address 10.0.0.1. You are now 10.0.0.32")
    with pytest.raises(ConnectionResetError):
        stream.recv(1)
    alice.address = alice.resolve("alice")
    assert [each["local"] for each in alice.addresses()] == [alice.address] == ["10.0.0.32"]
    assert [each["local"] for each in alice.addresses("inet6")] == ["fe80::aff:fe00:20"]
    wait_until(lambda: alice.resolve("carol") and carol.resolve("alice"), "their names")
    assert_lan_works(alice, carol)
    assert_ipv6_works(alice, carol)
    carol.udp().sendto(b"same socket", (alice.address, 5000))
    assert ear.recv(99) == b"same socket"


def test_a_relay_that_refuses_the_room_after_a_restart_ends_the_trying(machine, room, alice):
    room.relay.signal(signal.SIGTERM)
    room.relay.wait()
    machine.serve("--token", "secret", port=room.base.rsplit(":", 1)[1])
    alice.relan.says("refused us.*The game goes on without the LAN")
    alice.leave()
