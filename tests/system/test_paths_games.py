"""Tests a real game and a Windows program on a direct path between two homes."""

import pytest
from rig.desktop import DOOM_GUEST, DOOM_HOST, assert_same_doom_match, play_doom
from rig.lab.flow import Flow
from rig.lab.rooms import host, observed_path, paths, peer_status, relay_option
from rig.members import invite_of
from rig.waiting import PATIENCE, holds_within, wait_until
from rig.wine import SLOW, Wine

pytestmark = pytest.mark.slow


def test_chocolate_doom_plays_between_two_cone_homes(machine, lab, server, desks):
    homes = lab.home("cone", delay_ms=10), lab.home("cone", delay_ms=10)
    with homes[0].entered():
        alice = desks[0].relan(["host", "--name", "alice", *relay_option(server)], DOOM_HOST)
    alice.says("D_InitNetGame: Connected")
    with homes[1].entered():
        bob = desks[1].join(invite_of(alice), *DOOM_GUEST)
    alice.says(r"player 1 of 2 \(2 nodes\)")
    bob.says(r"player 2 of 2 \(2 nodes\)")
    wait_until(lambda: paths(machine, alice, bob) == ("direct", "direct"), "a direct path")
    relayed_before, played_before = sum(server.traffic()), sum(homes[1].traffic())

    def both_recorded():
        return play_doom(desks, (alice, bob))

    assert holds_within(2 * PATIENCE, both_recorded)
    # On a relayed path, the relay would carry twice the bytes of a home.
    assert sum(server.traffic()) - relayed_before < sum(homes[1].traffic()) - played_before
    assert_same_doom_match(desks, (alice, bob))


def test_a_windows_program_meets_a_linux_one_directly(machine, lab, server, windows):
    linux_home, windows_home = lab.home("cone", delay_ms=10), lab.home("cone", delay_ms=10)
    alice = host(linux_home, *relay_option(server))
    with windows_home.entered():
        wine = Wine(machine, windows)
        # This program echoes datagrams of 72 bytes on port 5000.
        bob = wine.join(invite_of(alice.relan), "bob", wine.program("bench_udp"), "echo", "lan")
    bob.says("ready", SLOW)
    wait_until(lambda: peer_status(machine, alice.relan, "bob").get("path") == "direct", "a direct path")
    flow = machine.keep(Flow(alice.udp(), (alice.resolve("bob"), 5000), size=72))
    flow.carries_on()
    assert observed_path(server, flow, count=120) == "direct"
    assert (flow.stop(), flow.duplicates) == ([], [])
    address = peer_status(machine, alice.relan, "bob")["path_address"]
    assert address.startswith(windows_home.public_address + ":")
