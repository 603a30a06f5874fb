#!/usr/bin/python3
"""Measures the UDP round trip of two Windows games under relan.exe in Wine. The yardsticks are two Linux
games on the same relay, and the same Windows games on loopback without relan."""

import argparse
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import BUILD, next_line, output_of, ratios, relay, spread, started
from launcher import measure_lan, new_keyed_room


def measure_pair(server: list[str], client: list[str]) -> tuple[float, int]:
    """Returns the median round trip in microseconds, and how many round trips took 30 ms or more."""
    with started(server) as echoing:
        next_line(echoing)
        median, slow = output_of(client).split()
        echoing.wait(60)
    return float(median), int(slow)


def compare(url: str, folder: Path, bits: int, rounds: int) -> None:
    wine = ["env", f"WINEPREFIX={folder}", "wine"]
    game = f"Z:{BUILD}/win{bits}/bench_udp.exe"
    linux, alone, windows, slow = [], [], [], 0
    for _ in range(rounds):
        linux.append(measure_lan(new_keyed_room(url), "echo", "ping", []))
        alone.append(measure_pair([*wine, game, "echo", "lan"], [*wine, game, "ping", "127.0.0.1"])[0])
        joining = [*wine, str(folder / "relan.exe"), "join", new_keyed_room(url), "--quiet", "--name"]
        median, count = measure_pair(
            [*joining, "server", "--", game, "echo", "lan"],
            [*joining, "client", "--", game, "ping", "server"],
        )
        windows.append(median)
        slow += count
    print(f"{bits}-bit under relan.exe: {spread(windows, 0)} us, 30 ms or more: {slow}")
    for name, yardstick in (("Linux under relan join", linux), ("Wine without relan", alone)):
        print(f"  {name}: {spread(yardstick, 0)} us, ratio {spread(ratios(windows, yardstick))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=25)
    rounds = parser.parse_args().rounds
    print(f"Medians of {rounds} alternating rounds, with quartiles.")
    with tempfile.TemporaryDirectory() as name, relay("--max-rate", "0") as (url, _):
        folder = Path(name)
        for file in ("win64/relan.exe", "win64/relan64.dll", "win32/relan32.dll"):
            shutil.copy(BUILD / file, folder)
        os.environ["WINEDEBUG"] = "-all"
        in_prefix = ["env", f"WINEPREFIX={folder}"]
        subprocess.run([*in_prefix, "wineserver", "-p"], check=True)
        try:
            without_downloads = "WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe="
            subprocess.run([*in_prefix, without_downloads, "wineboot"], stderr=subprocess.DEVNULL, check=True)
            for bits in (32, 64):
                compare(url, folder, bits, rounds)
        finally:
            subprocess.run([*in_prefix, "wineserver", "-k"], check=True)


if __name__ == "__main__":
    main()
