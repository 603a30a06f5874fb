"""Tests real games between two cone homes, with no relay."""

import subprocess

import pytest
from rig.desktop import DOOM_GUEST, DOOM_HOST, assert_same_doom_match, play_doom
from rig.dosbox import assert_dosboxes_meet, start_gateway
from rig.lab import reach
from rig.lab.rooms import paths
from rig.members import invite_of
from rig.openttd import OPENTTD_GUEST, OPENTTD_HOST, openttd, play_openttd
from rig.waiting import PATIENCE, holds_within, wait_until

pytestmark = pytest.mark.slow


@pytest.fixture
def homes(lab, dht):
    return lab.home("cone", delay_ms=10), lab.home("cone", delay_ms=10)


def host_game(home, desk, game, **settings):
    with home.entered():
        return desk.relan(["host", "--name", "alice"], game, **settings)


def join_game(home, desk, alice, game):
    with home.entered():
        bob = desk.join(invite_of(alice), *game)
    assert reach.way_of(bob) == reach.PUNCHED
    return bob


def test_chocolate_doom_plays(machine, homes, desks):
    alice = host_game(homes[0], desks[0], DOOM_HOST)
    alice.says("D_InitNetGame: Connected")
    bob = join_game(homes[1], desks[1], alice, DOOM_GUEST)
    alice.says(r"player 1 of 2 \(2 nodes\)")
    bob.says(r"player 2 of 2 \(2 nodes\)")
    wait_until(lambda: paths(machine, alice, bob) == ("direct", "direct"), "a direct path")
    assert holds_within(2 * PATIENCE, lambda: play_doom(desks, (alice, bob)))
    assert_same_doom_match(desks, (alice, bob))


@pytest.mark.by_hand
def test_openttd_plays(homes, desks):
    alice = host_game(homes[0], desks[0], openttd(desks[0], "player1") + OPENTTD_HOST, stdin=subprocess.PIPE)
    alice.says("Map generated, starting game")
    bob = join_game(homes[1], desks[1], alice, openttd(desks[1], "player2") + OPENTTD_GUEST)
    play_openttd(desks[1], alice, bob)


@pytest.mark.by_hand
def test_two_dosboxes_meet(machine, homes):
    invite = invite_of(reach.host(homes[0]).relan)
    gateways = start_gateway(homes[0], invite, "ann"), start_gateway(homes[1], invite, "ben")
    assert_dosboxes_meet(machine, list(zip(homes, gateways, strict=True)))
    for gateway in gateways:
        gateway.popen.terminate()
