"""One recipe for each game: bob joins alice's game, and something that he does there reaches her.

Unless his command line or his keys name alice, bob has only the game's own search to find her with.
Places and colours hold for Debian 12's versions on a screen of 800x600 without a window manager.
"""

import pytest
from rig.desktop import DOOM_GUEST, DOOM_HOST, assert_same_doom_match, play_doom
from rig.openttd import OPENTTD_GUEST, OPENTTD_HOST, openttd, start_a_company
from rig.party import VethParty
from rig.pioneers import PIONEERS_GUEST, PIONEERS_HOST, play_pioneers
from rig.system_bus import replace_run
from rig.teeworlds import TEEWORLDS_GUEST, TEEWORLDS_HOST, play_teeworlds

pytestmark = [pytest.mark.by_hand, pytest.mark.slow]


def record_a_doom_match(alice, bob, program):
    alice.start([program, *DOOM_HOST[1:]])
    alice.says("D_InitNetGame: Connected")
    bob.start([program, *DOOM_GUEST[1:]])
    bob.says(r"D_InitNetGame: Connected to 10\.0\.0\.1")
    bob.says(r"player 2 of 2 \(2 nodes\)")
    desks, games = (alice.desk, bob.desk), (alice.game, bob.game)
    bob.wait_for(lambda: play_doom(desks, games))
    assert_same_doom_match(desks, games)


def test_chocolate_doom(alice, bob):
    record_a_doom_match(alice, bob, "chocolate-doom")


def test_crispy_doom(alice, bob):
    record_a_doom_match(alice, bob, "crispy-doom")


def test_openttd(alice, bob):
    alice.start(openttd(alice.desk, "player1") + OPENTTD_HOST)
    alice.says("Map generated, starting game")
    bob.start(openttd(bob.desk, "player2") + OPENTTD_GUEST)
    start_a_company(bob.desk, alice.game, bob.game)


def test_pioneers(party, alice, bob):
    if isinstance(party, VethParty):
        pytest.skip("it needs an Avahi for each player, which only relan starts")
    replace_run()
    alice.start(PIONEERS_HOST)
    bob.start(PIONEERS_GUEST)
    play_pioneers(bob.desk, alice.game)


def test_teeworlds(alice, bob):
    alice.start(TEEWORLDS_HOST)
    alice.says("server name is")
    bob.start(TEEWORLDS_GUEST)
    play_teeworlds(bob.desk, alice.game, bob.game)
