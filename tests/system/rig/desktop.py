"""Players' desktops for real games, and a match of Chocolate Doom on two of them."""

import os
import re
import struct
import time

from . import sandbox
from .waiting import PATIENCE, holds_within

DOOM = (
    "chocolate-doom -iwad /usr/share/games/doom/freedoom1.wad -nosound -nogui -nomouse -window"
    " -geometry 640x480 -nodraw -extraconfig x.cfg -record d -maxdemo 2"
).split()
DOOM_HOST = DOOM + "-privateserver -nodes 2 -deathmatch -nomonsters -warp 1 1".split()
DOOM_GUEST = [*DOOM, "-autojoin"]


class Desk:
    """One player's home folder and X display (Xvfb)."""

    def __init__(self, machine):
        self._machine = machine
        self.folder = machine.new_folder("desk")
        options = "-displayfd 1 -screen 0 800x600x24 -nolisten tcp -noreset -fbdir".split()
        screen = machine.start("Xvfb", *options, self.folder)
        self.environment = {
            "HOME": str(self.folder),
            "PATH": machine.environment["PATH"] + ":/usr/games",
            "DISPLAY": ":" + screen.says(r"(?m)^(\d+)\n")[1],
            "SDL_VIDEODRIVER": "x11",
            "SDL_AUDIODRIVER": "dummy",
        }

    def start(self, *command, **settings):
        return self._machine.start(*command, environment=self.environment, cwd=self.folder, **settings)

    def relan(self, arguments, game, **settings):
        return self.start(self._machine.binary, *arguments, "--", "stdbuf", "-oL", *game, **settings)

    def host(self, *game, **settings):
        return self.relan(["host", "--listen", "127.0.0.1:0", "--name", "alice"], game, **settings)

    def join(self, url, *game):
        return self.relan(["join", url, "--name", "bob", "--pcap", "match.pcap"], game)

    def pixels(self, left, top, width, height):
        """Returns the colours in a rectangle of the screen, row by row, as 0xRRGGBB."""
        with (self.folder / "Xvfb_screen0").open("rb") as image:  # in the format of xwd
            header = struct.unpack(">25I", image.read(100))
            start, row_size = header[0] + 12 * header[19], header[12]
            offsets = (start + y * row_size + 4 * left for y in range(top, top + height))
            rows = b"".join(os.pread(image.fileno(), 4 * width, offset) for offset in offsets)
        return [pixel & 0xFFFFFF for (pixel,) in struct.iter_unpack("<I", rows)]

    def act(self, keys):
        """Sends keyboard and mouse input. `keys` is an xdotool command line."""
        assert self._machine.start("xdotool", *keys.split(), environment=self.environment).wait() == 0

    def act_until(self, keys, game, pattern):
        """Repeats the input until the output matches, because a game does not show when a menu is ready."""
        deadline = time.monotonic() + 2 * PATIENCE
        while time.monotonic() < deadline:
            self.act(keys)
            if holds_within(2, lambda: re.search(pattern, game.stdout + game.stderr)):
                return
        raise AssertionError(f"{keys!r} never led to {pattern!r}")


def clicks(*places):
    """Returns the input for Desk.act() that clicks on each (x, y) in turn."""
    return " ".join(f"mousemove {x} {y} sleep 0.2 click 1 sleep 0.5" for x, y in places)


def two_desks(machine):
    sandbox.replace_tmp(keep=[machine.tools])
    os.mkdir("/tmp/.X11-unix")
    os.chmod("/tmp/.X11-unix", 0o1777)
    desks = Desk(machine), Desk(machine)
    for desk in desks:
        machine.write(desk.folder / "x.cfg", "force_software_renderer 1\n")  # for Doom
    return desks


def play_doom(desks, games):
    """Presses each player's key, and returns whether both games have finished their recordings.

    The game misses a key that is pressed before its window exists, so call this repeatedly.
    """
    for desk, key in zip(desks, ("Up", "Down"), strict=True):
        desk.act(f"keyup {key} keydown {key} sleep 0.3")
    return all("Demo d.lmp recorded" in game.stdout + game.stderr for game in games)


def assert_same_doom_match(desks, games):
    """Both recordings must be equal, and hold both players' keys."""
    assert [game.wait() for game in games] == [255, 255], "the game's own status for a finished recording"
    header, tics = 13, 240
    first, second = ((desk.folder / "d.lmp").read_bytes()[header : header + 8 * tics] for desk in desks)
    assert first == second and len(first) == 8 * tics
    assert list(struct.iter_unpack("b3xb3x", first)).count((25, -25)) >= 30
