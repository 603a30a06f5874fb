"""Helpers for running programs that link librelan: natively, as wasm guests, or from a web page."""

import functools
import http.server
import os
import shutil
import subprocess
import threading
from pathlib import Path

from . import sandbox

CHECKOUT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("RELAN", CHECKOUT / "build" / "relan")).parent
WASM_BUILD = CHECKOUT / "build" / "wasm"


def copy_ports(tools):
    """Copies the programs to a folder that the player can read. Its `page` is the chat example's site."""
    folder = tools / "ports"
    shutil.copytree(CHECKOUT / "js", folder / "page" / "relan")
    shutil.copytree(CHECKOUT / "node_modules" / "ws", folder / "node_modules" / "ws")
    shutil.copy(CHECKOUT / "tests" / "js" / "gasm-runner.js", folder / "gasm-runner.mjs")
    for source in (CHECKOUT / "examples" / "chat" / "index.html", WASM_BUILD / "chat.wasm"):
        shutil.copy(source, folder / "page")
    for name in (
        "arena",
        "chat",
        "hasty",
        "mesh",
        "posix_peer",
        "schedules",
        "session_peer",
        "winsock_table",
    ):
        shutil.copy(BUILD / name, folder)
    for guest in WASM_BUILD.glob("*.wasm"):
        shutil.copy(guest, folder)
    subprocess.run(["chmod", "-R", "a+rX", folder], check=True)
    return folder


def run_guest(machine, ports, name, params, **settings):
    """Starts NAME.wasm in tests/js/gasm-runner.js."""
    words = [f"{key}={value}" for key, value in params.items()]
    return machine.start(
        shutil.which("node"), ports / "gasm-runner.mjs", ports / f"{name}.wasm", *words, **settings
    )


def type_line(process, line):
    process.popen.stdin.write(line.encode() + b"\n")
    process.popen.stdin.flush()


def make_lan(machine):
    """Adds a LAN adapter and allows ping sockets. Turns DNS off, so that unknown names fail at once."""
    machine.add_adapter("lan", "192.168.77.5/24")
    machine.cover("/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n")
    Path("/proc/sys/net/ipv4/ping_group_range").write_text(f"{sandbox.GID} {sandbox.GID}")


class Site:
    """Serves a folder over HTTP on loopback."""

    class Quiet(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    def __init__(self, folder):
        self._server = http.server.ThreadingHTTPServer(
            ("127.0.0.1", 0), functools.partial(self.Quiet, directory=folder)
        )
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()
