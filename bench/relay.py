#!/usr/bin/python3
"""Measures the relay's CPU, latency and memory against bench/floor.cpp. Server and load get a core each."""

import argparse
import json
import os
import re
import resource
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness import BUILD, next_line, output_of, ratios, relay, spread, started

HERE = Path(__file__).resolve().parent
PACED, BURSTS, IDLE = "25 8 30 1 72 1", "10 8 30 32 72 1", "1000 8 0 1 72 20"
CPU, LATENCY = "cpu_ns_per_delivery", "p99_us"


@dataclass(frozen=True)
class Run:
    server: str  # "floor", "node", "relan", "relan-plain", "relan-tls" or "haproxy-tls"
    load: str  # arguments of bench/roomload.cpp


@dataclass(frozen=True)
class Comparison:
    ours: Run
    yardstick: Run
    figures: tuple[str, ...] = (CPU,)


COMPARISONS = {
    "paced": Comparison(Run("relan", PACED), Run("floor", PACED), (CPU, LATENCY)),
    "bursts": Comparison(Run("relan", BURSTS), Run("floor", BURSTS)),
    "unicast": Comparison(Run("relan", PACED + " unicast"), Run("floor", PACED), ("cpu_ns_per_message",)),
    "resume": Comparison(Run("relan", PACED + " resume"), Run("floor", PACED)),
    "tls": Comparison(Run("relan-tls", PACED + " stock"), Run("floor", PACED)),
    "haproxy": Comparison(Run("haproxy-tls", PACED + " stock"), Run("floor", PACED)),
    "no-io-uring": Comparison(Run("relan-plain", PACED), Run("relan", PACED)),
    "node": Comparison(Run("node", PACED), Run("floor", PACED)),
    "rooms": Comparison(Run("relan", "250 8 3 1 72 1"), Run("relan", "25 8 3 1 72 1")),
    # Ten times as many rooms, with the same total message rate.
    "spread": Comparison(Run("relan", "250 8 3 1 72 1"), Run("relan", PACED)),
    "spread-floor": Comparison(Run("floor", "250 8 3 1 72 1"), Run("floor", PACED)),
}
# These runs last long enough for the relay to ping each stock (gasm) connection.
IDLE_RUNS = {
    "idle-floor": Run("floor", IDLE),
    "idle": Run("relan", IDLE),
    "idle-resume": Run("relan", IDLE + " resume"),
    "idle-tls": Run("relan-tls", "250 8 0 1 72 20 stock"),
    "idle-haproxy": Run("haproxy-tls", "250 8 0 1 72 20 stock"),
}


@contextmanager
def in_front(relay_url: str, folder: Path) -> Iterator[tuple[str, int]]:
    """Runs HAProxy with the shipped configuration."""
    text = (HERE.parent / "packaging" / "haproxy.cfg").read_text()
    text = re.sub(r"(?m)^ +(user|group|stats) .*\n", "", text).replace("/etc/haproxy", str(folder))
    text = re.sub(r"(?m)(^ +server .*\n)+", f"    server a {relay_url.removeprefix('ws://')}\n", text)
    (folder / "haproxy.cfg").write_text(text)
    (folder / "haproxy.lua").write_text((HERE.parent / "packaging" / "haproxy.lua").read_text())
    (folder / "relan.pem").write_text((folder / "cert.pem").read_text() + (folder / "key.pem").read_text())
    with started(["/usr/sbin/haproxy", "-q", "-f", str(folder / "haproxy.cfg")]) as process:
        time.sleep(0.5)
        yield "443", process.pid


@contextmanager
def serving(server: str, folder: Path) -> Iterator[tuple[str, int]]:
    """Starts a server, and yields its port and process id."""
    yardsticks = {"floor": [str(BUILD / "bench_floor")], "node": ["node", str(HERE / "ws-relay.js")]}
    if server in yardsticks:
        with started(yardsticks[server]) as process:
            yield next_line(process), process.pid
    elif server == "haproxy-tls":
        with relay("--trust-proxy") as (url, _), in_front(url, folder) as front:
            yield front
    else:
        tls = ["--tls-cert", str(folder / "cert.pem"), "--tls-key", str(folder / "key.pem")]
        with relay(*{"relan-tls": tls, "relan-plain": ["--no-io-uring"]}.get(server, [])) as (url, process):
            yield url.rsplit(":", 1)[1], process.pid


def measure(run: Run, folder: Path) -> dict[str, float]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        with serving(run.server, folder) as (port, pid):
            os.sched_setaffinity(0, {max(cores)})
            trust = [str(folder / "cert.pem")] if run.server.endswith("-tls") else []
            figures: dict[str, float] = json.loads(
                output_of([str(BUILD / "bench_roomload"), port, str(pid), *run.load.split(), *trust])
            )
            return figures
    finally:
        os.sched_setaffinity(0, cores)


def compare(name: str, rounds: int, folder: Path) -> None:
    comparison = COMPARISONS[name]
    pairs = [(measure(comparison.ours, folder), measure(comparison.yardstick, folder)) for _ in range(rounds)]
    for figure in comparison.figures:
        ours, theirs = ([pair[side][figure] for pair in pairs] for side in (0, 1))
        print(f"{name}, {figure}: {spread(ours, 0)} / {spread(theirs, 0)} = {spread(ratios(ours, theirs))}")


def hold_idle(name: str, rounds: int, folder: Path) -> None:
    results = [measure(IDLE_RUNS[name], folder) for _ in range(rounds)]
    for figure in ("kib_per_connection", "cpu_percent"):
        print(f"{name}, {figure}: {spread([result[figure] for result in results])}")


def main() -> None:
    names = [*COMPARISONS, *IDLE_RUNS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("loads", nargs="*", default=names, help=f"any of: {' '.join(names)}")
    parser.add_argument("--rounds", type=int, default=25)
    parser.add_argument("--idle-rounds", type=int, default=3)
    options = parser.parse_args()
    if unknown := set(options.loads) - set(names):
        parser.error(f"no such load: {' '.join(unknown)}")
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

    print("Medians, with quartiles. The relay has its default limits.")
    with tempfile.TemporaryDirectory() as folder:
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem"
        subject = "-subj /CN=bench -addext subjectAltName=IP:127.0.0.1"
        subprocess.run(
            ["openssl", *f"{request} {subject}".split()], cwd=folder, check=True, capture_output=True
        )
        for name in options.loads:
            if name in COMPARISONS:
                compare(name, options.rounds, Path(folder))
            else:
                hold_idle(name, options.idle_rounds, Path(folder))


if __name__ == "__main__":
    main()
