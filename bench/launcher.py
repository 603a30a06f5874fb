#!/usr/bin/python3
"""Measures what "relan join" costs a game, in a keyed and in a plain room, against bare WebSocket clients."""

import argparse
import itertools
import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from harness import BUILD, RELAN, memory_kib, next_line, output_of, ratios, relay, spread, started

PEER = str(BUILD / "bench_peer")
room_numbers = itertools.count()


def new_room(url: str) -> str:
    return f"{url}/bench{next(room_numbers)}"


def new_keyed_room(url: str) -> str:
    """Returns an invite. The room ends with its host, and the next member to join creates it again."""
    host = subprocess.run(
        [RELAN, "host", "--relay", url, "--", "true"], capture_output=True, text=True, check=True, timeout=30
    )
    return host.stderr.split("relan join ")[1].split()[0]


def joining(room: str, name: str, game: Sequence[str], options: Sequence[str] = ()) -> list[str]:
    return [RELAN, "join", room, "--quiet", "--name", name, *options, "--", *game]


def measure_bare(url: str, server: str, client: str) -> float:
    """Runs bench_peer's `server` and `client` roles as bare clients, and returns the client's result."""
    room = new_room(url)
    with started([PEER, server, room]) as process:
        next_line(process)
        return float(output_of([PEER, client, room]))


def launcher_mib(pid: int) -> float:
    """Returns relan's peak resident size plus the private pages of its helper processes."""
    helpers = map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())
    private = sum(
        memory_kib(helper, kind) for helper in helpers for kind in ("Private_Dirty", "Private_Clean")
    )
    return (memory_kib(pid, "VmHWM") + private) / 1024


def measure_lan(
    room: str, server: str, client: str, sizes: list[float], options: Sequence[str] = ()
) -> float:
    """Like measure_bare(), but under "relan join". Appends the larger launcher's MiB to `sizes`."""
    # The shell keeps each launcher alive after bench_peer exits, so that its memory can be read.
    staying = ["sh", "-c", '"$@" && read -r _', "sh", PEER]
    with started(joining(room, "server", [*staying, server, "lan"])) as first:
        next_line(first)
        with started(joining(room, "client", [*staying, client, "server"], options)) as second:
            result = float(next_line(second))
            sizes.append(max(launcher_mib(first.pid), launcher_mib(second.pid)))
            return result


def milliseconds_to_first_line(command: Sequence[str]) -> float:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        next_line(process)
        return (time.perf_counter() - start) * 1000


def measure_start(url: str, rounds: int) -> list[float]:
    """Returns the start-up delays in ms. The room has one member, whose name each joiner must wait for."""
    room, game = new_keyed_room(url), ["echo", "started"]
    with started(joining(room, "first", ["sh", "-c", "echo ready; read -r _"])) as first:
        next_line(first)
        return [
            milliseconds_to_first_line(joining(room, "second", game)) - milliseconds_to_first_line(game)
            for _ in range(rounds)
        ]


def compare_captures(url: str, rounds: int) -> None:
    """Measures the cost of --pcap. A named pipe with no reader stands in for a stalled file."""
    with tempfile.TemporaryDirectory() as folder:
        os.mkfifo(f"{folder}/stalled")
        choices: list[list[str]] = [[], ["--pcap", f"{folder}/file"], ["--pcap", f"{folder}/stalled"]]
        times = [
            [measure_lan(new_keyed_room(url), "echo", "ping", [], options) for options in choices]
            for _ in range(rounds)
        ]
    plain, file, stalled = (list(column) for column in zip(*times, strict=True))
    for title, captured in (("a file", file), ("a stalled file", stalled)):
        print(f"UDP round trip with --pcap to {title}, to none: {spread(ratios(captured, plain))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=25)
    rounds = parser.parse_args().rounds
    print(f"Medians of {rounds} alternating rounds, with quartiles.")
    sizes: list[float] = []
    with relay("--max-rate", "0") as (url, _):
        for title, server, client in [
            ("UDP round trip, us", "echo", "ping"),
            ("TCP bulk, MB/s", "sink", "pour"),
        ]:
            bare, plain, lan = [], [], []
            for _round in range(rounds):
                bare.append(measure_bare(url, server, client))
                plain.append(measure_lan(new_room(url), server, client, []))
                lan.append(measure_lan(new_keyed_room(url), server, client, sizes))
            print(f"{title}: keyed {spread(lan, 0)}, plain {spread(plain, 0)}, bare {spread(bare, 0)}")
            print(f"  keyed to plain {spread(ratios(lan, plain))}, to bare {spread(ratios(lan, bare))}")
        compare_captures(url, rounds)
        delays = measure_start(url, rounds)
    print(f"Added to a game's start, ms: {spread(delays, 1)}, most {max(delays):.1f}")
    print(f"Peak memory of relan join, MiB: {spread(sizes, 1)}, most {max(sizes):.1f}")


if __name__ == "__main__":
    main()
