"""One test for each profile of `relan ui` that has arguments: bob joins alice's game without a menu.

Armagetron Advanced, Blobby Volley 2, TuxMath and Widelands have no test here, because their profiles hold
only notes. Flags and files that only a test needs, such as those for a small window, are in this file.
"""

import json
import shlex
from pathlib import Path

import pytest

pytestmark = [pytest.mark.by_hand, pytest.mark.slow]

PROFILES = json.loads((Path(__file__).parents[3] / "src/apps/ui/profiles/games.json").read_text())["games"]


def launch(player, role, game, flags=""):
    """Starts a game as its profile says. `role` is "host" or "join", and `flags` are the game's own."""
    (profile,) = (each for each in PROFILES if each["id"] == game)
    values = {"host": "10.0.0.1", "name": "alice" if role == "host" else "bob", "players": 2}

    def expanded(key):
        # Of a server's names, Debian's is the last.
        return shlex.join(word.format(**values).rpartition("|")[2] for word in profile.get(key, []))

    lines = []
    if role == "host" and "server" in profile:
        bound = f"ss -Hlntu sport = :{profile['server_port']} | grep -q ."
        lines += [f"{expanded('server')} </dev/null &", f"until {bound}; do sleep 0.05; done"]
    terminal = profile.get("terminal")
    lines.append(f"exec {profile['programs'][0]} {flags} {expanded(role)} {'' if terminal else '</dev/null'}")
    player.write("launch.sh", "\n".join(lines))
    (player.start_on_terminal if terminal else player.start)("sh launch.sh")


def test_bomberclone(alice, bob):
    launch(alice, "host", "bomberclone", "-debug 1")
    alice.wait_for(alice.shows(0, 0, 0xF8FC00, 20, 16))  # "F1"
    launch(bob, "join", "bomberclone", "-debug 1")
    alice.says(r"do_joingame \(From:10\.0\.0\.2:")
    bob.says("do_servermode")


def test_bzflag(alice, bob):
    flags = "-window 320x240 -mute -echo"
    launch(alice, "host", "bzflag", flags)
    alice.says("BZFlag server")
    launch(bob, "join", "bzflag", flags)
    alice.says("bob.*joining as")


def test_chocolate_doom(alice, bob):
    flags = "-nosound -window -geometry 640x480 -extraconfig x.cfg"
    launch(alice, "host", "chocolate-doom", flags)
    alice.says("D_InitNetGame: Connected")
    launch(bob, "join", "chocolate-doom", flags)
    for number, player in enumerate((alice, bob), 1):
        player.says(rf"deathmatch: 1 .*\nplayer {number} of 2 \(2 nodes\)")


def test_freeciv(alice, bob):
    launch(alice, "host", "freeciv", "-P none")
    alice.says("alice has connected from")
    launch(bob, "join", "freeciv", "-P none")
    alice.says("bob has connected from")


def test_frozen_bubble(alice, bob):
    flags = "--no-sound --no-fullscreen"
    launch(alice, "host", "frozen-bubble", flags)
    alice.wait_for(alice.shows(80, 46, 0xFEFEFE, 100, 14))  # "Create new game"
    launch(bob, "join", "frozen-bubble", flags)
    bob.wait_for(bob.shows(80, 46, 0xFEFEFE, 100, 14))  # the only server that he can reach is hers


def test_hunt(alice, bob):
    """Each player presses Enter, as the note says, because no flag means to play without a team."""
    for player, role in (alice, "host"), (bob, "join"):
        launch(player, role, "hunt")
        player.wait_for(player.reads("Enter your team"))
        player.type("\n")
        player.wait_for(player.reads("Ammo"))
    bob.wait_for(bob.reads("(?s)alice.*bob"))  # the list of players


def test_netris(alice, bob):
    launch(alice, "host", "netris")
    alice.wait_for(alice.listens_on_tcp(9284))
    launch(bob, "join", "netris")
    bob.wait_for(bob.reads(r"Playing \S+@10\.0\.0\.1"))
    alice.wait_for(alice.reads(r"Playing \S+@"))


def test_openarena(alice, bob):
    flags = "+set r_mode 3 +set r_fullscreen 0 +set com_maxfps 15 +set s_initsound 0"
    launch(alice, "host", "openarena", flags)
    alice.says("entered the game")
    launch(bob, "join", "openarena", flags + " +set name bob")
    alice.says(r"bob\S* entered the game")


def test_openttd(alice, bob):
    """The game joins only with a saved player name, which no flag gives. The note is for other players."""
    for player, name in (alice, "alice"), (bob, "bob"):
        player.write(".config/openttd/openttd.cfg", f"[network]\nclient_name = {name}\n")
    flags = "-v sdl -r 800x600 -s null -m null"
    launch(alice, "host", "openttd", flags)
    alice.says(r"alice #1 has started a new company \(#1\)")  # her server has taken "alice"
    launch(bob, "join", "openttd", flags)
    alice.says(r"bob has started a new company \(#2\)")


def test_pioneers(alice, bob):
    launch(alice, "host", "pioneers", "--debug")
    alice.says("is now alice")
    launch(bob, "join", "pioneers", "--debug")
    alice.says("is now bob")
    bob.says("[Ss]etup for")


def test_teeworlds(alice, bob):
    flags = "'gfx_fullscreen 0' 'gfx_screen_width 640' 'gfx_screen_height 480' 'snd_enable 0'"
    launch(alice, "host", "teeworlds", flags)
    alice.says(r"player has entered the game\. ClientID=0 addr=10\.0\.0\.1:")
    launch(bob, "join", "teeworlds", flags)
    alice.says(r"player has entered the game\. ClientID=1 addr=10\.0\.0\.2:")


def test_tetrinet(alice, bob):
    launch(alice, "host", "tetrinet")
    alice.wait_for(alice.reads("Partyline"))
    launch(bob, "join", "tetrinet")
    alice.wait_for(alice.reads("bob is Now Playing"))
    bob.wait_for(bob.reads("alice is Now Playing"))
