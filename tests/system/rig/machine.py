"""The isolated computer of one test: a loopback-only network, a host name, and a home folder.

Programs run as "the player", an unprivileged user (see sandbox.UID).
"""

import contextlib
import itertools
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from . import sandbox
from .invites import keyed_invite
from .members import Puppet, Room
from .processes import Process, kill_descendants
from .waiting import PATIENCE, holds_within, wait_until

HOST_NAME = "desk"
# Debian and Ubuntu map the machine's own name to 127.0.1.1.
HOSTS = f"127.0.0.1 localhost\n127.0.1.1 {HOST_NAME}\n"
RESOLVER = "127.0.0.53"
SANITIZER_REPORT = re.compile(r"\w+Sanitizer|runtime error:")
CRASHES = {-signal.SIGABRT, -signal.SIGSEGV, -signal.SIGBUS, -signal.SIGILL, -signal.SIGFPE}


def sanitizer_settings():
    names = ("ASAN_OPTIONS", "UBSAN_OPTIONS", "LSAN_OPTIONS")
    settings = {name: os.environ.get(name, "") for name in names}
    # ASan quarantines 256 MiB of freed memory by default, which would defeat the tests of memory limits.
    settings["ASAN_OPTIONS"] += ":quarantine_size_mb=8"
    return settings


@contextlib.contextmanager
def copied_tools(binary):
    """Yields a folder with copies of the programs, since the player may be unable to read the checkout."""
    with tempfile.TemporaryDirectory(prefix="relan-") as name:
        folder = Path(name).resolve()
        folder.chmod(0o755)
        if installed := os.environ.get("RELAN_INSTALLED"):
            (folder / "relan").symlink_to(installed)
        else:
            shutil.copyfile(binary, folder / "relan")
            (folder / "relan").chmod(0o755)
        shutil.copyfile(Path(__file__).with_name("puppet.py"), folder / "puppet.py")
        yield folder


@contextlib.contextmanager
def fresh_machine(tools):
    """Yields a Machine in new namespaces, and shuts the machine down when the `with` block ends."""
    folder = Path(tempfile.mkdtemp(dir=tools))
    folder.chmod(0o755)
    with sandbox.fresh("net", "mnt", "uts"):
        sandbox.check_isolation()
        machine = Machine(folder, tools)
        try:
            yield machine
        finally:
            machine.shut_down()


class Machine:
    """Starts a test's programs and cleans up after them.

    Construct it inside fresh namespaces. The folder `tools` holds copies of relan and puppet.py that the
    player can run.
    """

    def __init__(self, folder, tools):
        self.folder = folder
        self.tools = tools
        self.binary = str(tools / "relan")
        self.python = [sys.executable, "-I", "-S"]
        self._numbers = itertools.count(1)
        self._kept = contextlib.ExitStack()
        self._kept_longer = contextlib.ExitStack()
        self._processes = []
        self.home = self.new_folder("home")
        self.environment = {
            "PATH": f"{tools}:/usr/bin:/bin:/usr/sbin:/sbin",
            "HOME": str(self.home),
            "USER": "player",
            "LANG": "C.UTF-8",
            "RELAN_GRACE": "0",
            "XDG_RUNTIME_DIR": str(self.new_folder("run")),
            **sanitizer_settings(),
        }
        sandbox.ip("link set lo up")
        socket.sethostname(HOST_NAME)
        self.cover("/etc/hosts", HOSTS)
        self.cover("/etc/resolv.conf", f"nameserver {RESOLVER}\n")

    def new_path(self, kind):
        return self.folder / f"{next(self._numbers)}-{kind}"

    def new_folder(self, kind):
        folder = self.new_path(kind)
        folder.mkdir()
        os.chown(folder, sandbox.UID, sandbox.GID)
        return folder

    def write(self, name, text, mode=0o644):
        """Writes a file in the player's home folder, owned by the player."""
        path = self.home / name
        path.write_text(text)
        path.chmod(mode)
        os.chown(path, sandbox.UID, sandbox.GID)
        return path

    def cover(self, target, text):
        """Bind-mounts a file with `text` over `target`, in this test's mount namespace only."""
        path = self.new_path(Path(target).name)
        path.write_text(text)
        sandbox.bind(path, target)

    def add_adapter(self, name, address):
        """Adds a veth adapter. Its other end is NAME-far, which has no address."""
        sandbox.ip(
            f"link add {name} type veth peer name {name}-far",
            f"addr add {address} brd + dev {name}",
            f"link set {name}-far up",
            f"link set {name} up",
        )
        wait_until(lambda: "state UP" in sandbox.ip(f"link show {name}"), f"carrier on {name}")

    def keep(self, thing):
        """Returns `thing`, and calls its close() when the test ends."""
        self._kept.callback(thing.close)
        return thing

    def keep_up(self, server):
        """Like keep(), but closes only after every relan has exited: relan would wait to reconnect."""
        self._kept_longer.callback(server.close)
        return server

    def start(self, *command, environment=None, **settings):
        """Starts a program as the player, in a new process session (setsid), and returns its Process."""
        output, errors = self.new_path("stdout"), self.new_path("stderr")
        with output.open("ab") as stdout, errors.open("ab") as stderr:
            defaults = {"stdin": subprocess.DEVNULL, "stdout": stdout, "stderr": stderr, "cwd": self.home}
            popen = subprocess.Popen(
                [str(word) for word in command],
                env=self.environment | (environment or {}),
                **defaults | {"start_new_session": True} | sandbox.AS_PLAYER | settings,
            )
        for pipe in filter(None, (popen.stdin, popen.stdout, popen.stderr)):
            self.keep(pipe)
        self._processes.append(Process(popen, output, errors))
        return self._processes[-1]

    def relan(self, *arguments, **settings):
        return self.start(self.binary, *arguments, **settings)

    def play(self, *arguments, **settings):
        """Starts relan with rig/puppet.py as its game, and returns the attached Puppet."""
        puppet = Puppet(self)
        return puppet.attach(self.relan(*arguments, "--", *puppet.command, **settings))

    def serve(self, *options, address="127.0.0.1", port=0, plain=False):
        """Starts a new relay and returns a Room on it, which is keyed unless `plain`.

        The Room's `.url` is its invite, `.relay` is the relay's Process, and `.base` is the relay's URL.
        """
        relay = self.relan("serve", f"{address}:{port}", "--max-rate", "0", *options)
        base = relay.says(r"listening on (wss?://\S+:\d+)/")[1]
        room = Room(self, base + "/room" if plain else keyed_invite(base))
        room.relay, room.base = relay, base
        return room

    def shut_down(self):
        """Stops all processes, and fails on a hang, a crash or a sanitizer report.

        Each relan first gets time to exit normally, because the leak check runs only then.
        """
        try:
            self._kept.close()
            ours = [process for process in self._processes if process.popen.args[0] == self.binary]
            players = [process for process in ours if "puppet" in process.popen.args[-1]]
            holds_within(PATIENCE, lambda: not any(process.running for process in players))
            hung = [process.popen.args for process in players if process.running]
            for process in ours:
                process.signal(signal.SIGTERM)
            holds_within(5, lambda: not any(process.running for process in ours))
        finally:
            for process in self._processes:
                process.popen.kill()
                process.popen.wait(PATIENCE)
            kill_descendants()
            self._kept_longer.close()
        assert not hung, "relan outlived its game"
        assert not [process.popen.args for process in ours if process.popen.returncode in CRASHES]
        for log in [*self.folder.glob("*-stderr"), *self.folder.glob("*-screen")]:
            text = log.read_text(errors="replace")
            assert not SANITIZER_REPORT.search(text), text

    def transcript(self):
        """Returns each program's command line and last output, for the report of a failed test."""
        parts = (
            f"$ {' '.join(process.popen.args)[:300]}\n{process.stdout[-3000:]}{process.stderr[-3000:]}"
            for process in self._processes
        )
        return "\n".join(parts)
