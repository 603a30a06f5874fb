"""Tests unmodified games. The joining game never gets the host's address, so a join proves discovery."""

import os
import signal
import subprocess
import time

import pytest
from rig.captures import assert_sound, read_capture
from rig.desktop import DOOM_GUEST, DOOM_HOST, assert_same_doom_match, play_doom
from rig.members import hints_of, invite_of
from rig.processes import descendants
from rig.proxies import Proxy, resetting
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
    server_desk, desk = desks
    settings = "[network]\nclient_name = {}\nserver_name = lan-test\nserver_game_type = local\n"
    (server_desk.folder / "openttd.cfg").write_text(settings.format("player1"))
    (desk.folder / "openttd.cfg").write_text(settings.format("player2"))
    openttd = "openttd -c ./openttd.cfg -x".split()
    host = server_desk.host(*openttd, *"-D -G 1 -d net=7".split(), stdin=subprocess.PIPE)
    host.says("Map generated, starting game")
    guest = desk.join(invite_of(host), *openttd, *"-v sdl -r 800x600 -s null -m null -d net=7".split())
    guest.says("Detected broadcast")

    def click(*places):
        return " ".join(f"mousemove {x} {y} sleep 0.2 click 1 sleep 0.5" for x, y in places)

    multiplayer, search_lan, first_server, join, new_company = (
        (478, 247),
        (240, 574),
        (110, 63),
        (620, 550),
        (201, 126),
    )
    desk.act_until(click(multiplayer, search_lan), guest, r"Server response from 10\.0\.0\.1:3979")
    guest.says(r"Broadcasting to 10\.0\.0\.255")
    host.says(r"Queried from 10\.0\.0\.2")
    desk.act_until(click(first_server, join), host, r"\(10\.0\.0\.2\) joined as player2")
    guest.says("Received FRAME")
    desk.act_until(click(new_company), host, r"player2 has started a new company \(#1\)")
    host.popen.stdin.write(b"clients\n")
    host.popen.stdin.flush()
    host.says(r"name: 'player2'  company: 1  IP: 10\.0\.0\.2")
    host.popen.stdin.write(b"quit\n")
    host.popen.stdin.flush()
    guest.says("Closed client connection")
    os.kill(descendants(guest.supervisor)[0], signal.SIGKILL)  # SIGTERM does not stop a client during a game
    assert host.wait() == 0
    guest.wait()
    assert hints_of(host, guest) == []


def test_teeworlds_finds_the_server_and_a_key_press_reaches_it(desks):
    host = desks[0].host("teeworlds-server", "sv_name lan-test", "sv_register 0", "sv_map dm1")
    host.says("server name is")
    settings = (
        "player_name player2;gfx_fullscreen 0;gfx_screen_width 640;gfx_screen_height 480;snd_enable 0;"
        "cl_show_welcome 0;cl_skip_start_menu 1;cl_show_menu_map 0;ui_browser_page 6;bind k kill"
    )
    guest = desks[1].join(invite_of(host), "teeworlds", *settings.split(";"))
    guest.says(r"\[client\]: version")
    entered = r"player has entered the game\. ClientID=0 addr=10\.0\.0\.2:"
    desks[1].act_until("sleep 1 key Down sleep 0.5 key Return", host, entered)
    desks[1].act_until("keydown k sleep 0.2 keyup k", host, "kill killer='0:0:player2' victim='0:0:player2'")
    assert hints_of(host, guest) == []
