#!/usr/bin/python3
"""Measures the Babo Violent server: one frame of 32 bots with no I/O, then 16 games on one core."""

import argparse
import contextlib
import re
import subprocess
import tempfile
import time
from pathlib import Path

from harness import BUILD, RELAN, memory_kib, next_line, output_of, ratios, spread, started

GAMES = 16


def cpu_seconds(pid: int) -> float:
    """Returns the CPU time that all threads of the process have used."""
    return (
        sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9
    )


def measure_games(folder: Path, seconds: int) -> None:
    """Runs the server on core 0 and the bots on core 1. Frame rates come from each game's frame counter."""
    scripts = [folder / f"g{number}.cfg" for number in range(GAMES)]
    for script in scripts:
        script.write_text("set sv_scoreLimit 0")
    log = folder / "log"
    serving = ["taskset", "-c", "0", RELAN, "serve", "127.0.0.1:9000", "--port", "4000"]
    serving += [word for script in scripts for word in ("--babo", str(script))]
    with contextlib.ExitStack() as stack:
        server = stack.enter_context(
            subprocess.Popen(
                serving, stdin=subprocess.PIPE, stderr=stack.enter_context(log.open("w")), text=True
            )
        )
        stack.callback(server.kill)

        def frames() -> list[int]:
            assert server.stdin is not None
            print("info", file=server.stdin, flush=True)
            time.sleep(1)
            return [
                int(count) for count in re.findall(r"16/16 players.*frame (\d+)", log.read_text())[-GAMES:]
            ]

        frames()
        playing = ["taskset", "-c", "1", RELAN, "babo", "bots", "--count", "16"]
        for bots in [
            stack.enter_context(started([*playing, f"ws://127.0.0.1:{4000 + n}"])) for n in range(GAMES)
        ]:
            next_line(bots)
        start, cpu, first = time.monotonic(), cpu_seconds(server.pid), frames()
        time.sleep(seconds)
        taken, cpu, last = time.monotonic() - start, cpu_seconds(server.pid) - cpu, frames()
        rates = [(later - earlier) / taken for earlier, later in zip(first, last, strict=True)]
        print(f"{len(rates)} games of 16 bots: {min(rates):.2f} to {max(rates):.2f} Hz", end=", ")
        print(f"{cpu / taken:.0%} of one core, {memory_kib(server.pid, 'VmHWM') / 1024:.1f} MiB at most")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=25)
    parser.add_argument("--seconds", type=int, default=30)
    options = parser.parse_args()
    rounds = [output_of([str(BUILD / "bench_babo")]).split() for _ in range(options.rounds)]
    ours, copying = ([float(one[column]) for one in rounds] for column in (0, 1))
    print(
        f"A frame of {rounds[0][2]} players, with {rounds[0][3]} kills in all, us: {spread(ours, 1)},",
        end=" ",
    )
    print(f"copying its packets {spread(copying, 1)}, ratio {spread(ratios(ours, copying))}")
    with tempfile.TemporaryDirectory() as folder:
        measure_games(Path(folder), options.seconds)


if __name__ == "__main__":
    main()
