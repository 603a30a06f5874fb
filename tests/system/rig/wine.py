"""Windows programs under Wine, with no override of a DLL."""

import shutil
import subprocess
import zipfile

from . import sandbox
from .ports import CHECKOUT

BUILD = CHECKOUT / "build"
SLOW = 300  # seconds, for a step that takes about ten


def copy_windows(tools):
    """Unpacks the zip of scripts/package, where a player might, and puts the tests' programs beside it."""
    folder = tools / "windows"
    (package,) = BUILD.glob("packages/relan-*-windows.zip")
    with zipfile.ZipFile(package) as archive:
        archive.extractall(folder)
    (folder / "relan").rename(folder / "Zo\u00eb's \u0438\u0433\u0440\u044b")
    for bits in ("32", "64"):
        (folder / bits).mkdir()
        for program in [*(BUILD / f"win{bits}").glob("*.exe"), BUILD / f"win{bits}" / "plugin.dll"]:
            shutil.copy(program, folder / bits)
    shutil.copy(CHECKOUT / "tests" / "windows" / "lan.py", folder)
    (folder / "prefix").mkdir()
    subprocess.run(["chown", "-R", f"{sandbox.UID}:{sandbox.GID}", folder], check=True)
    return folder


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


class Wine:
    """Its server is where its sockets are, so each test's network has one of its own."""

    def __init__(self, machine, folder):
        self.machine = machine
        self.folder = folder
        (self.unpacked,) = folder.glob("Zo*")
        # Wine keeps its server's socket in /tmp, and would leave the folder behind.
        sandbox.replace_tmp([machine.tools])
        self.environment = {"WINEPREFIX": str(folder / "prefix"), "WINEDEBUG": "-all"}
        assert machine.start("wineserver", "-p", environment=self.environment).wait() == 0
        if not (folder / "prefix" / "drive_c").exists():
            without_downloads = {"WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe="}
            assert self.start("winecfg", "-v", "win10", environment=without_downloads).wait(SLOW) == 0
        machine.keep(self)

    def start(self, *command, environment=None, piped=False, **settings):
        """Python needs `piped`: under Wine 8 it does not start with a Linux file as its output."""
        if piped:
            # The first program starts Wine's services, which would hold the pipe open.
            assert self.start("cmd", "/c", "exit").wait(SLOW) == 0
        wine = ["bash", "-o", "pipefail", "-c", 'wine "$@" 2>&1 | cat', "-"] if piped else ["wine"]
        return self.machine.start(
            *wine, *command, environment=self.environment | (environment or {}), **settings
        )

    def relan(self, *arguments, **settings):
        return self.start(self.unpacked / "relan.exe", *arguments, **settings)

    def program(self, name, bits=32):
        return windows_path(self.folder / str(bits) / f"{name}.exe")

    def join(self, url, name, *game, options=(), **settings):
        return self.relan("join", url, "--name", name, *options, "--", *game, **settings)

    def close(self):
        """That writes the registry."""
        self.machine.start("wineserver", "-k", environment=self.environment).wait()
