"""Windows builds of real games under relan.exe, against their Linux builds. Use scripts/check-windows-games.

The joining game never gets the host's address, so a join proves discovery.
"""

import os
import shutil

import pytest
from rig.desktop import DOOM_GUEST, DOOM_HOST, assert_same_doom_match, play_doom
from rig.members import hints_of
from rig.teeworlds import TEEWORLDS_GUEST, TEEWORLDS_HOST, play_teeworlds
from rig.waiting import PATIENCE, wait_until
from rig.wine import SLOW, Wine, windows_path

pytestmark = [pytest.mark.slow, pytest.mark.by_hand]


@pytest.fixture(scope="session")
def games(tools):
    assert "WINDOWS_GAMES" in os.environ, "run these tests with scripts/check-windows-games"
    return shutil.copytree(os.environ["WINDOWS_GAMES"], tools / "games")


@pytest.fixture
def on_windows(machine, windows, games, room, request):
    """Starts a game under relan.exe, at the first of the two desks."""
    wine = Wine(machine, windows)
    desk = request.getfixturevalue("desks")[0]
    wine.environment["DISPLAY"] = desk.environment["DISPLAY"]

    def start(program, *arguments):
        arguments = [windows_path(word) if word.startswith("/") else word for word in arguments]
        return wine.join(room.url, "alice", windows_path(games / program), *arguments, cwd=desk.folder)

    return start


def assert_nothing_was_refused(*players):
    assert hints_of(*players) == []
    assert not [player for player in players if "which relan does not offer" in player.stderr]


@pytest.mark.parametrize("host", ["windows", "linux"])
def test_32_bit_chocolate_doom_records_the_same_match_as_on_linux(on_windows, desks, room, host):
    """The game uses SDL_net: a UDP broadcast, and select() before recvfrom()."""
    starts = {
        "windows": lambda doom: on_windows("chocolate-doom.exe", *doom[1:]),
        "linux": lambda doom: desks[1].join(room.url, *doom),
    }
    server = starts.pop(host)(DOOM_HOST)
    server.says(r"you are \w+ \(10.0.0.1\)", SLOW)

    # On Windows the game buffers its output, so only a search shows that the server is ready.
    def is_listed():
        search = desks[1].join(room.url, "chocolate-doom", "-localsearch")
        search.wait()
        return "1 server(s) found" in search.stdout

    wait_until(is_listed, "the server to answer a search", 2 * PATIENCE)
    guest = starts.popitem()[1](DOOM_GUEST)
    (guest if host == "windows" else server).says(r"player \d of 2 \(2 nodes\)", 2 * PATIENCE)
    in_order = desks if host == "windows" else desks[::-1]
    wait_until(lambda: play_doom(in_order, (server, guest)), "both recordings", 2 * PATIENCE)
    assert_same_doom_match(in_order, (server, guest))
    assert_nothing_was_refused(server, guest)


def test_64_bit_teeworlds_server_is_found_played_and_administered(on_windows, desks, room):
    """The server uses non-blocking UDP for the game, and non-blocking TCP for its remote console."""
    (desks[0].folder / "data").symlink_to("/usr/share/games/teeworlds/data")
    server = on_windows(
        "teeworlds_srv.exe",
        *TEEWORLDS_HOST[1:],
        "ec_port 8400",
        "ec_password secret",
        "ec_bindaddr 0.0.0.0",
        "ec_output_level 2",
    )
    server.says("server name is", 2 * PATIENCE)
    guest = desks[1].join(room.url, *TEEWORLDS_GUEST)
    play_teeworlds(desks[1], server, guest)

    with room.join("carol").connect("10.0.0.1", 8400) as stream, stream.makefile("rb") as lines:
        assert b"Enter password" in lines.readline()
        stream.sendall(b"secret\n")
        assert b"Authentication successful" in lines.readline()
        stream.sendall(b"say greetings from the console\n")
        guest.says("greetings from the console")
    assert_nothing_was_refused(server, guest)
