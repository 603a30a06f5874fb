"""Runs Windows programs under Wine, without overriding any of Wine's DLLs."""

import shutil
import subprocess
import zipfile

from . import sandbox
from .ports import CHECKOUT

BUILD = CHECKOUT / "build"
SLOW = 300  # timeout in seconds, for steps that normally take about ten


def copy_windows(tools):
    """Unpacks the zip of scripts/package into a non-ASCII path, and copies the test programs beside it."""
    folder = tools / "windows"
    (package,) = BUILD.glob("packages/relan-*-windows.zip")
    with zipfile.ZipFile(package) as archive:
        archive.extractall(folder)
    (folder / "relan").rename(folder / "Zo\u00eb's \u0438\u0433\u0440\u044b")
    for bits in ("32", "64"):
        (folder / bits).mkdir()
        built = BUILD / f"win{bits}"
        for program in [*built.glob("*.exe"), built / "plugin.dll", built / "overlay.dll"]:
            shutil.copy(program, folder / bits)
    # Completes 64/relan.exe, whose path is ASCII, so that a test program can start it.
    for bits in ("32", "64"):
        shutil.copy(BUILD / f"win{bits}" / f"relan{bits}.dll", folder / "64")
    shutil.copy(CHECKOUT / "tests" / "windows" / "lan.py", folder)
    (folder / "prefix").mkdir()
    subprocess.run(["chown", "-R", f"{sandbox.UID}:{sandbox.GID}", folder], check=True)
    return folder


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


class Wine:
    """Wine for one test. Each test needs its own wineserver, because wineserver creates the sockets."""

    def __init__(self, machine, folder):
        self.machine = machine
        self.folder = folder
        (self.unpacked,) = folder.glob("Zo*")
        # wineserver puts its socket in a folder in /tmp, and would leave that folder behind.
        sandbox.replace_tmp([machine.tools])
        self.environment = {"WINEPREFIX": str(folder / "prefix"), "WINEDEBUG": "-all"}
        assert machine.start("wineserver", "-p", environment=self.environment).wait() == 0
        if not (folder / "prefix" / "drive_c").exists():
            without_downloads = {"WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe="}
            assert self.start("winecfg", "-v", "win10", environment=without_downloads).wait(SLOW) == 0
            # Wine's desktop now runs without a display, and relan.exe's hidden window would keep it so.
            self.close()
            for option in ("-w", "-p"):
                assert machine.start("wineserver", option, environment=self.environment).wait() == 0
        machine.keep(self)

    def start(self, *command, environment=None, piped=False, **settings):
        """Starts a program. Python needs `piped`: under Wine 8 it fails if its output is a Linux file."""
        if piped:
            # Start Wine's services first. Otherwise they would inherit the pipe and keep it open.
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
        """Stops wineserver, which saves the registry."""
        self.machine.start("wineserver", "-k", environment=self.environment).wait()


def output_of(process, code=0):
    assert process.wait(SLOW) == code
    return process.stdout


def start_player(wine, url, how, name, **settings):
    player = wine.join(
        url, name, wine.program("dplay_peer"), how, name, "secret", stdin=subprocess.PIPE, **settings
    )
    player.says("playing", SLOW)
    return player
