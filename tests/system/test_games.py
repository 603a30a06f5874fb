"""Tests unmodified games. The joining game never gets the host's address, so a join proves discovery."""

import subprocess
import time

import pytest
from rig.captures import assert_sound, read_capture
from rig.desktop import DOOM_GUEST, DOOM_HOST, assert_same_doom_match, play_doom
from rig.members import hints_of, invite_of
from rig.openttd import OPENTTD_GUEST, OPENTTD_HOST, openttd, play_openttd
from rig.proxies import Proxy, resetting
from rig.teeworlds import TEEWORLDS_GUEST, TEEWORLDS_HOST, play_teeworlds
from rig.waiting import PATIENCE, holds_within

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("link", ["good", "bad"])
def test_chocolate_doom_records_both_players_keys_on_both_machines(machine, desks, link):
    host = desks[0].host(*DOOM_HOST)
    host.says("D_InitNetGame: Connected")
    proxy = machine.keep_up(Proxy(invite_of(host)))
    guest = desks[1].join(proxy.url if link == "bad" else invite_of(host), *DOOM_GUEST)
    guest.says(r"D_InitNetGame: Connected to 10\.0\.0\.1")
    host.says(r"player 1 of 2 \(2 nodes\)")
    guest.says(r"player 2 of 2 \(2 nodes\)")

    def both_recorded():
        return play_doom(desks, (host, guest))

    if link == "bad":
        with resetting(proxy, every=0.5):
            assert not holds_within(2, both_recorded)
        with proxy.blackhole():
            time.sleep(2)
    with resetting(proxy, every=0.5):
        assert holds_within(2 * PATIENCE, both_recorded)
    assert link == "good" or proxy.resets >= 5
    assert_same_doom_match(desks, (host, guest))
    assert link == "bad" or hints_of(host, guest) == []
    assert_sound(machine, desks[1].folder / "match.pcap")
    assert len(read_capture(machine, desks[1].folder / "match.pcap", "udp.port == 2342", "ip.src")) > 100


def test_chocolate_doom_is_told_that_nobody_hosts(desks, room, alice):
    doom = "chocolate-doom -iwad /usr/share/games/doom/freedoom1.wad -nosound -nogui -autojoin"
    guest = desks[1].join(room.url, *doom.split())
    guest.says("hint: the game searched on UDP 2342 and nobody in the room listens there")


def test_openttd_finds_the_server_downloads_its_map_and_starts_a_company(desks):
    host = desks[0].host(*openttd(desks[0], "player1"), *OPENTTD_HOST, stdin=subprocess.PIPE)
    host.says("Map generated, starting game")
    guest = desks[1].join(invite_of(host), *openttd(desks[1], "player2"), *OPENTTD_GUEST)
    play_openttd(desks[1], host, guest)
    assert hints_of(host, guest) == []


def test_teeworlds_finds_the_server_and_a_key_press_reaches_it(desks):
    host = desks[0].host(*TEEWORLDS_HOST)
    host.says("server name is")
    guest = desks[1].join(invite_of(host), *TEEWORLDS_GUEST)
    play_teeworlds(desks[1], host, guest)
    assert hints_of(host, guest) == []
