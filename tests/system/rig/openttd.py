"""A game of OpenTTD between a dedicated server and a player at a Desk."""

import os
import signal

from .desktop import clicks
from .processes import descendants

OPENTTD_HOST = "-D -G 1 -d net=7".split()
OPENTTD_GUEST = "-v sdl -r 800x600 -s null -m null -d net=7".split()


def openttd(desk, player):
    """Writes the player's settings, and returns the command without the options of a host or a guest."""
    settings = f"[network]\nclient_name = {player}\nserver_name = lan-test\nserver_game_type = local\n"
    (desk.folder / "openttd.cfg").write_text(settings)
    return "openttd -c ./openttd.cfg -x".split()


def start_a_company(desk, host, guest):
    """Has player2, at `desk`, find the server and start a company.

    The stdin of `host` must be a pipe.
    """
    guest.says("Detected broadcast")
    multiplayer, search_lan, first_server, join, new_company = (
        (478, 247),
        (240, 574),
        (110, 63),
        (620, 550),
        (201, 126),
    )
    desk.act_until(clicks(multiplayer, search_lan), guest, r"Server response from 10\.0\.0\.1:3979")
    guest.says(r"Broadcasting to 10\.0\.0\.255")
    host.says(r"Queried from 10\.0\.0\.2")
    desk.act_until(clicks(first_server, join), host, r"\(10\.0\.0\.2\) joined as player2")
    guest.says("Received FRAME")
    desk.act_until(clicks(new_company), host, r"player2 has started a new company \(#1\)")
    host.popen.stdin.write(b"clients\n")
    host.popen.stdin.flush()
    host.says(r"name: 'player2'  company: 1  IP: 10\.0\.0\.2")


def play_openttd(desk, host, guest):
    """Plays start_a_company(), and then ends both relans."""
    start_a_company(desk, host, guest)
    host.popen.stdin.write(b"quit\n")
    host.popen.stdin.flush()
    guest.says("Closed client connection")
    os.kill(descendants(guest.supervisor)[0], signal.SIGKILL)  # SIGTERM does not stop a client during a game
    assert host.wait() == 0
    guest.wait()
