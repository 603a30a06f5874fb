"""A LAN party of two: alice (10.0.0.1) hosts a real game, and bob (10.0.0.2) joins it."""

import contextlib
import os
import re
import shlex
import signal
import socket
import subprocess
import time
from pathlib import Path

from . import sandbox
from .members import hints_of, invite_of
from .processes import descendants
from .waiting import PATIENCE, holds_within, wait_until

# A game that draws in software can take this long to load on a busy machine.
GAME_PATIENCE = 2 * PATIENCE
SEARCH_TIMEOUT = 6  # Advisor::kSearchTimeout


class Player:
    """One player's Desk and game. `launch` starts a command on that player's side of the LAN.

    A condition is a function without arguments, such as those that said() and shows() return.
    """

    def __init__(self, desk, launch):
        self.desk = desk
        self.game = None
        self._launch = launch

    def write(self, name, text):
        """Writes a file in the player's home folder, which is also the game's working folder."""
        path = self.desk.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        for made in (path, *path.parents):
            if made.is_relative_to(self.desk.folder):
                os.chown(made, sandbox.UID, sandbox.GID)

    def start(self, command):
        """Starts a command line, or a list of words."""
        self.game = self._launch(shlex.split(command) if isinstance(command, str) else command)

    def start_on_terminal(self, command):
        """Gives the game, but not relan, a terminal of 100x50. Its screen goes to the game's output."""
        shell = f"stty rows 50 cols 100; TERM=vt100 exec {command}"
        self.game = self._launch(["script", "-qfc", shell, "/dev/null"])

    def screen(self):
        """Returns the text on the terminal of start_on_terminal()."""
        import pyte  # only scripts/check-games installs it, and CI imports this file too

        screen = pyte.Screen(100, 50)
        pyte.ByteStream(screen).feed(self.game.stdout_bytes)
        return "\n".join(screen.display)

    def says(self, pattern):
        return self.game.says(pattern, GAME_PATIENCE)

    def said(self, pattern):
        return lambda: re.search(pattern, self.game.stdout + self.game.stderr)

    def shows(self, x, y, colour, width=1, height=1):
        """The condition that some pixel of a rectangle has nearly this colour, 0xRRGGBB."""

        def is_near(pixel):
            return all(abs(a - b) <= 3 for a, b in zip(pixel.to_bytes(3), colour.to_bytes(3), strict=True))

        return lambda: any(map(is_near, self.desk.pixels(x, y, width, height)))

    def reads(self, pattern):
        return lambda: re.search(pattern, self.screen())

    def listens_on_tcp(self, port):
        def listens(pid):
            with contextlib.suppress(OSError):
                table = "".join(Path(f"/proc/{pid}/net/{name}").read_text() for name in ("tcp", "tcp6"))
                return re.search(rf":{port:04X} 0+:0000 0A ", table)

        return lambda: any(map(listens, [self.game.pid, *descendants(self.game.pid)]))

    def hesitate(self):
        """Leaves a list of games open until relan would give a hint, had it missed the answer."""
        time.sleep(SEARCH_TIMEOUT + 1)

    def wait_for(self, condition):
        wait_until(condition, "the game", GAME_PATIENCE, pause=0.05)

    def type(self, text):
        """Writes to the game's standard input."""
        self.game.popen.stdin.write(text.encode())
        self.game.popen.stdin.flush()

    def enter(self, text, until):
        self._repeat(lambda: self.type(text), until, text)

    def press(self, keys, until, patience=3):
        """Presses the keys in turn, and holds each, since some games only poll the keyboard."""
        strokes = " ".join(f"keydown {key} sleep 0.1 keyup {key} sleep 0.1" for key in keys.split())
        self._repeat(lambda: self.desk.act(strokes), until, keys, patience)

    def click(self, *places, until):
        """Clicks on each (x, y) in turn."""
        click = "mousemove {} {} sleep 0.2 mousedown 1 sleep 0.1 mouseup 1 sleep 0.3"
        self._repeat(lambda: self.desk.act(" ".join(click.format(*at) for at in places)), until, places)

    def _repeat(self, action, condition, what, patience=3):
        """Repeats an input until it has its effect, because a game discards input while it is busy."""
        deadline = time.monotonic() + GAME_PATIENCE
        while self.game.running and time.monotonic() < deadline:
            action()
            if holds_within(patience, condition, pause=0.05):
                return
        raise AssertionError(f"{what!r} had no effect")


class RelanParty:
    """The players meet in a room that alice's `relan host` opens."""

    def __init__(self, desks):
        def host(game):
            return desks[0].host(*game, stdin=subprocess.PIPE)

        def join(game):
            arguments = ["join", invite_of(self.alice.game), "--name", "bob"]
            return desks[1].relan(arguments, game, stdin=subprocess.PIPE)

        self.alice, self.bob = Player(desks[0], host), Player(desks[1], join)

    def finish(self):
        """Ends the games, because relan prints some hints and its drops only then, and expects neither."""
        relans = self.bob.game, self.alice.game
        for relan in relans:
            with contextlib.suppress(ValueError):  # without a supervisor, the game has ended by itself
                for pid in descendants(relan.supervisor):
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGKILL)
        for relan in relans:
            relan.wait()
        assert hints_of(*relans) == []
        assert [line for relan in relans for line in re.findall("relan: dropped:.*", relan.stderr)] == []


class VethParty:
    """The control, without relan: two machines, named after their players, at the ends of a veth pair."""

    def __init__(self, machine, desks):
        machine.cover("/etc/hosts", "127.0.0.1 localhost\n10.0.0.1 alice\n10.0.0.2 bob\n")
        networks = [machine.keep_up(sandbox.new_network()) for _ in desks]
        with sandbox.network(networks[0]):
            far = f"/proc/self/fd/{networks[1].fileno()}"
            pair = f"ip link add eth0 index 10 type veth peer name eth0 index 11 netns {far}"
            sandbox.administer(*pair.split(), pass_fds=[networks[1].fileno()])
        self.alice = Player(desks[0], self._set_up(desks[0], networks[0], "alice", 1))
        self.bob = Player(desks[1], self._set_up(desks[1], networks[1], "bob", 2))

    @staticmethod
    def _set_up(desk, network, name, number):
        with sandbox.network(network):
            sandbox.ip(
                "link set lo up",
                "link set eth0 addrgenmode none up",
                f"address add 10.0.0.{number}/24 brd + dev eth0",
                f"address add fe80::{number}/64 dev eth0 nodad",
                "route add 255.255.255.255 dev eth0",
                "route add 224.0.0.0/4 dev eth0",
            )

        def launch(game):
            with sandbox.network(network), sandbox.fresh("uts"):
                socket.sethostname(name)
                return desk.start("stdbuf", "-oL", *game, stdin=subprocess.PIPE)

        return launch

    def finish(self):
        """Only relan has anything to check at the end."""
