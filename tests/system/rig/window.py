"""Runs `relan ui`, and talks to it as its page does, or opens that page in Chromium."""

import contextlib
import itertools
import json
import os
import select
from pathlib import Path

import websocket

from . import sandbox
from .browser import CHROMIUM, OPTIONS, Page
from .waiting import PATIENCE, wait_until

ADDRESS = r"(?m)^(http://(127\.0\.0\.1:(\d+))/#([0-9a-f]{32}))\s*$"


def write(path, contents, mode=0o644):
    """Writes a file and its folders as the player."""
    for folder in reversed(path.parents):
        if not folder.exists():
            folder.mkdir()
            os.chown(folder, sandbox.UID, sandbox.GID)
    path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    path.chmod(mode)
    os.chown(path, sandbox.UID, sandbox.GID)
    return path


class Home:
    """One player's home folder. Its library has only the games that the test installs."""

    def __init__(self, machine, name, **settings):
        self.machine = machine
        self.folder = machine.new_folder(name)
        self.files = self.folder / ".config" / "relan"
        self.environment = {
            "HOME": str(self.folder),
            "USER": name,
            "PATH": f"{self.folder}/bin:{machine.environment['PATH']}",
            "XDG_DATA_DIRS": str(self.folder / "nothing"),
            "XDG_RUNTIME_DIR": str(machine.new_folder("run")),
        }
        if settings:
            write(self.files / "settings.json", json.dumps({"version": 1, **settings}))

    def program(self, name, script):
        return write(self.folder / "bin" / name, f"#!/bin/sh\n{script}\n", 0o755)

    def install(self, title, script="exec sleep 600", program=None):
        """Adds a game to the menu. The game first writes its address and arguments to NAME.started."""
        name = program or title.lower().replace(" ", "-")
        started = f'echo "$(hostname -i) $*" > ~/{name}.new; mv ~/{name}.new ~/{name}.started'
        path = self.program(name, f"{started}\n{script}")
        entry = f"[Desktop Entry]\nType=Application\nName={title}\nExec={path}\nCategories=Game;\n"
        write(self.folder / ".local/share/applications" / f"{name}.desktop", entry)
        return path

    def use_chromium(self, profile):
        """Makes relan find a headless Chromium, which Page() then finds by its folder `profile`."""
        command = " ".join([CHROMIUM, *OPTIONS, f"--user-data-dir={profile}"])
        self.program("chromium", f'PATH=/usr/bin:$PATH TMPDIR=/tmp exec {command} "$@"')

    def profiles(self, *games):
        write(self.files / "profiles" / "mine.json", json.dumps({"version": 1, "games": games}))

    def started(self, name):
        """Waits for a game of install() to start, and returns its address and arguments."""
        file = self.folder / f"{name}.started"
        wait_until(file.exists, f"{name} to start")
        return file.read_text().split()

    def relan(self, *arguments):
        return self.machine.relan(*arguments, environment=self.environment, cwd=self.folder)

    def window(self, *arguments):
        return Window(self.machine, self.relan("ui", "--no-browser", *arguments))


class Window:
    """A running `relan ui`. `process` is its Process."""

    def __init__(self, machine, process, patience=PATIENCE):
        self.machine, self.process = machine, process
        self.url, self.authority, port, self.secret = process.says(ADDRESS, patience).groups()
        self.port = int(port)

    def connect(self):
        return self.machine.keep(Client(self))

    def open(self):
        page = self.machine.keep(Page(self.machine, None))
        page.resize(1280, 800)
        page.open(self.url)
        return page


@contextlib.contextmanager
def as_user(user):
    """Sockets that this process makes in the `with` block belong to `user`. Only root can change that."""
    before = os.geteuid()
    os.seteuid(user)
    try:
        yield
    finally:
        os.seteuid(before)


class Client:
    """Stands in for the page. `state` has the sections that relan has sent."""

    def __init__(self, window, user=sandbox.UID, secret=None, **options):
        url = f"ws://{window.authority}/socket?{window.secret if secret is None else secret}"
        options = {"origin": f"http://{window.authority}", "http_no_proxy": ["*"]} | options
        with as_user(user):
            self.socket = websocket.create_connection(url, PATIENCE, **options)
        self.state, self._replies, self._numbers = {}, {}, itertools.count(1)
        self.sees(lambda state: not state["start"]["is_searching"] if "start" in state else False)
        self.ask("watch", visible=True)

    def _read(self):
        while select.select([self.socket.sock], [], [], 0.01)[0]:
            message = json.loads(self.socket.recv())
            if "reply" in message:
                self._replies[message["reply"]] = message
                return
            self.state |= message

    def sees(self, look, patience=PATIENCE):
        """Waits until `look(state)` is true, and returns that value."""
        return wait_until(lambda: self._read() or look(self.state), "the window's state", patience, pause=0)

    def request(self, action, **fields):
        number = next(self._numbers)
        self.socket.send(json.dumps({"do": action, "id": number, **fields}))
        return self.sees(lambda _: self._replies.pop(number, None))

    def ask(self, action, **fields):
        reply = self.request(action, **fields)
        assert "error" not in reply, reply["error"]
        return reply

    def refusal(self, action, **fields):
        return self.request(action, **fields)["error"]

    def room(self, look=lambda room: room, patience=PATIENCE):
        """Waits for a room for which `look` is true, and returns that value."""

        def is_open(state):
            assert not state["start"]["failure"], state["start"]["failure"]["text"]
            return state["room"] and state["room"]["state"] == "open" and look(state["room"])

        return self.sees(is_open, patience)

    def host(self, **fields):
        self.ask("host", **fields)
        return self.room()["invite"]

    def join(self, invite):
        self.ask("join", invite=invite)
        self.room()

    def game(self, title):
        return next(game for game in self.state["library"] if game["title"] == title)

    def play(self, title, **fields):
        self.ask("play", game=self.game(title)["handle"], **fields)

    def friends_game(self):
        """Waits until the first other member plays, and returns that game."""
        return self.room(lambda room: room["members"] and room["members"][0]["games"])[0]

    def problem(self, text):
        return self.sees(lambda state: [one for one in state["start"]["problems"] if text in one["text"]])[0]

    def said(self, text):
        """Waits for a line of the room's log that has `text`, and returns the line."""
        return self.sees(lambda state: [line for line in state["log"] if text in line["text"]])[0]

    def close(self):
        self.socket.shutdown()


def hide_installed_games():
    """Covers the machine's own games, which have profiles and so would be in every library."""
    if Path("/usr/games").is_dir():
        sandbox.mount("tmpfs", "/usr/games", "tmpfs")


def two_friends(machine, prepare=lambda home: None):
    """Returns the Home of alice, who hosts, and that of bob, who has joined. Each has `.ui` and `.client`."""
    hide_installed_games()
    homes = Home(machine, "alice", lan_only=True), Home(machine, "bob")
    for home in homes:
        prepare(home)
        home.ui = home.window()
        home.client = home.ui.connect()
    homes[1].client.join(homes[0].client.host())
    homes[0].client.room(lambda room: room["members"] and room["members"][0]["name"])
    return homes
