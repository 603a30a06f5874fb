#!/usr/bin/python3
"""Measures plain `relan host` and `relan join` between two homes of the lab (tests/system/rig/lab).

Each home's uplink delays by 20 ms each way, so the round trip is 80 ms, and 40 ms to a DHT node or a relay.
Every measurement has a new lab, so no DHT nodes are remembered.

parts:
  join      the time from starting `relan join` to a running game, and from `relan host` to the invite
  fail      the time from starting `relan join` to its exit, for pairs that cannot connect
  idle      the DHT traffic of a host without guests, with IP headers, from a sample after the first 10 s
  transfer  a TCP transfer from the host's game to the guest's, over the punched link and through
            `relan serve`, alone and beside a 60 Hz echo of 100 bytes. Each direction of each uplink
            loses 1% of its packets. The limited line has 20 Mbit/s and a queue of 50 ms.

A run of about a minute: --parts join --rounds 1, or --parts transfer --rounds 1 --megabytes 2
"""

import argparse
import itertools
import os
import statistics
import sys
import time
from typing import Any, NamedTuple

from harness import BUILD, RELAN, TIMEOUT, print_heading, print_row, ratios

sys.path.append(str(BUILD.parent / "tests" / "system"))

from rig import sandbox  # noqa: E402
from rig.lab import reach, rooms  # noqa: E402
from rig.lab.network import new_lab  # noqa: E402
from rig.members import invite_of  # noqa: E402
from rig.traffic import connected  # noqa: E402

DELAY_MS, LOSS, QUEUE_MS = 20, 0.01, 50
SETTLING_SECONDS, BASELINE_SECONDS = 10, 4
# Joining sends datagrams, and bulk data yields for a while after each datagram.
QUIET_SECONDS = 5
PUNCHED, RELAYED = "punched", "relay"
LINES = {"20M": 20e6, "unlimited": float("inf")}


class Pair(NamedTuple):
    name: str
    hosts: str
    guests: str
    aim_seconds: int | None
    bad_dht: bool = False


JOINS = [
    Pair("mapped port", "upnp", "cone", 1),
    Pair("punch", "cone", "cone", 5),
    Pair("the host dials the guest", "symmetric", "upnp", 5),
    Pair("guessing the guest's port", "cone", "symmetric", 20),
    Pair("guessing the host's port", "symmetric", "cone", 20),
    Pair("punch, bad DHT", "cone", "cone", None, bad_dht=True),
]
FAILURES = [
    Pair("both symmetric", "symmetric", "symmetric", 20),
    Pair("the guest has no UDP", "cone", "no-udp", 20),
    Pair("the host has no UDP", "no-udp", "cone", 20),
]


class Attempt(NamedTuple):
    """Times are in seconds. `outcome` is the way that the guest names, or reach.UNREACHABLE."""

    invite: float
    verdict: float
    join: float
    outcome: str


class Transfer(NamedTuple):
    """The seconds alone and beside the flow, and what the transfer does to the flow."""

    alone: float
    beside: float
    p50_rise_ms: float
    p99_rise_ms: float
    lost: float


def attempt(pair: Pair, seed: int, options: argparse.Namespace) -> Attempt:
    with new_lab(options.relan, seed) as lab:
        lab.dht(pair.bad_dht)
        homes = [lab.home(kind, DELAY_MS) for kind in (pair.hosts, pair.guests)]
        start = time.monotonic()
        host = homes[0].relan("host", "--", "sleep", 3 * TIMEOUT)
        invite = invite_of(host)
        invited = time.monotonic()
        reach.verdict_of(host)
        joining = time.monotonic()
        guest = reach.start_join(homes[1], invite)
        failed = guest.says(f"{reach.GAME_STARTED}|{reach.UNREACHABLE}", TIMEOUT)[0] == reach.UNREACHABLE
        if failed:
            guest.wait()
        took = time.monotonic() - joining
        return Attempt(
            invited - start, joining - start, took, reach.UNREACHABLE if failed else reach.way_of(guest)
        )


def run_pairs(title: str, pairs: list[Pair], options: argparse.Namespace) -> None:
    print_heading(
        title, "Median s", "Slowest s", "Aim s", "Outcomes", "Slowest invite s (aim: 2)", "Slowest verdict s"
    )
    for pair in pairs:
        attempts = [attempt(pair, options.seed + number, options) for number in range(options.rounds)]
        times, outcomes = [each.join for each in attempts], [each.outcome for each in attempts]
        print_row(
            pair.name,
            f"{statistics.median(times):.2f}",
            f"{max(times):.2f}",
            pair.aim_seconds or "none",
            ", ".join(f"{outcomes.count(each)} {each}" for each in sorted(set(outcomes))),
            f"{max(each.invite for each in attempts):.2f}",
            f"{max(each.verdict for each in attempts):.2f}",
        )


def run_idle(options: argparse.Namespace) -> None:
    with new_lab(options.relan, options.seed) as lab:
        dht, home = lab.dht(), lab.home("cone", DELAY_MS)

        def counts() -> list[int]:
            return [
                *dht.meter.received_from(home.public_address),
                dht.meter.sent_to(home.public_address).bytes,
            ]

        reach.host(home)
        time.sleep(SETTLING_SECONDS)
        before = counts()
        time.sleep(options.seconds)
        queries, sent, received = (
            (new - old) * 3600 / options.seconds for old, new in zip(before, counts(), strict=True)
        )
    print_heading("Idle host, sample s", "Queries an hour", "Sent, MB an hour", "Received, MB an hour")
    print_row(f"{options.seconds:g}", f"{queries:.0f}", f"{sent / 1e6:.2f}", f"{received / 1e6:.2f}")


def time_transfer(machine: Any, sender: Any, receiver: Any, size: int) -> float:
    """Other processes write and read the stream, because the uplinks need this process's interpreter lock."""
    sink, source = connected(receiver, sender)
    with sink, source:
        sink.setblocking(True)
        source.setblocking(True)
        start = time.monotonic()
        machine.start("head", "-c", size, "/dev/zero", stdout=source)
        reader = machine.start("sh", "-c", f"head -c {size} | wc -c", stdin=sink)
        reader.popen.wait(5 * TIMEOUT)
        assert int(reader.stdout) == size, "the stream ended early"
        return time.monotonic() - start


def finish_flow(flow: Any) -> tuple[float, float, float]:
    """Returns the median and the 99th percentile of the round trips in ms, and the share that was lost."""
    lost = len(flow.stop(patience=1))
    flow.close()
    trips = sorted(1000 * trip for trip in flow.trips.values())
    return statistics.median(trips), trips[len(trips) * 99 // 100], lost / flow.sent


def open_room(lab: Any, path: str, homes: list[Any], control: str) -> tuple[Any, Any]:
    """Returns the host's and the guest's Puppet, once their datagrams go directly."""
    server = lab.public()
    for host in (server, *homes):
        # Congestion control is set on the route, because that needs no privilege outside the namespace.
        host.ip(f"route change {host.administer('ip', 'route', 'show', 'default').strip()} congctl {control}")
    if path == RELAYED:
        rooms.serve(server, "--max-rate", "0")
        alice, bob = rooms.meet(server, *homes)
    else:
        lab.dht()
        alice, bob = reach.meet(*homes)
        assert reach.way_of(bob.relan) == reach.PUNCHED
    rooms.wait_for_path(lab.machine, alice, bob, "direct")
    return alice, bob


def measure_transfer(line: str, path: str, seed: int, options: argparse.Namespace) -> Transfer:
    with new_lab(options.relan, seed) as lab:
        machine, size = lab.machine, int(options.megabytes * 1e6)
        homes = [lab.home("cone", DELAY_MS) for _ in range(2)]
        alice, bob = open_room(lab, path, homes, options.control)
        for home in homes:
            home.router.uplink.limit(LINES[line], QUEUE_MS)
            home.router.uplink.lose(LOSS)
        time.sleep(QUIET_SECONDS)
        alone = time_transfer(machine, alice, bob, size)
        flow = rooms.start_flow(machine, bob, alice)
        time.sleep(BASELINE_SECONDS)
        quiet_p50, quiet_p99, _ = finish_flow(flow)
        flow = rooms.start_flow(machine, bob, alice)
        beside = time_transfer(machine, alice, bob, size)
        p50, p99, lost = finish_flow(flow)
        return Transfer(alone, beside, p50 - quiet_p50, p99 - quiet_p99, lost)


def run_transfers(options: argparse.Namespace) -> None:
    print(f"\n{options.megabytes:g} MB, medians of {options.rounds} rounds. TCP uses {options.control}.")
    print_heading(
        "Line", "Path", "Alone s", "Beside the flow s", "p50 rises by ms", "p99 rises by ms", "Lost"
    )
    results: dict[tuple[str, str], list[Transfer]] = {}
    for line in options.lines:
        for number, path in itertools.product(range(options.rounds), options.paths):
            result = measure_transfer(line, path, options.seed + number, options)
            results.setdefault((line, path), []).append(result)
        for path in options.paths:
            median = Transfer(*(statistics.median(each) for each in zip(*results[line, path], strict=True)))
            rises = f"{median.p50_rise_ms:+.1f}", f"{median.p99_rise_ms:+.1f}"
            print_row(line, path, f"{median.alone:.2f}", f"{median.beside:.2f}", *rises, f"{median.lost:.2%}")
    print_row("the aim", PUNCHED, "", "", "under 40", "under 40", "")
    if {PUNCHED, RELAYED} <= set(options.paths):
        print_heading("Line", "Punched time over the relay's, alone", "Beside the flow")
        for line in options.lines:
            ours, relayed = results[line, PUNCHED], results[line, RELAYED]
            alone = ratios([each.alone for each in ours], [each.alone for each in relayed])
            beside = ratios([each.beside for each in ours], [each.beside for each in relayed])
            print_row(line, f"{statistics.median(alone):.2f}", f"{statistics.median(beside):.2f}")
        print_row("the aim", "at most 1", "at most 1")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    choices = {
        "parts": ["join", "fail", "idle", "transfer"],
        "paths": [PUNCHED, RELAYED],
        "lines": list(LINES),
    }
    for name, values in choices.items():
        parser.add_argument(f"--{name}", nargs="+", choices=values, default=values, help="default: all")
    parser.add_argument("--rounds", type=int, default=3, help="joins or transfers for each row (default: 3)")
    parser.add_argument("--seconds", type=float, default=30, help="length of the idle sample (default: 30)")
    parser.add_argument("--megabytes", type=float, default=10, help="size of a transfer (default: 10)")
    parser.add_argument("--control", default="cubic", help="TCP's congestion control (default: cubic)")
    parser.add_argument("--seed", type=int, default=1, help="decides which packets are lost (default: 1)")
    parser.add_argument("--relan", default=RELAN, help="the program to measure (default: build/relan)")
    options = parser.parse_args()
    os.umask(0o022)
    sandbox.enter()
    if "join" in options.parts:
        run_pairs("Join", JOINS, options)
    if "fail" in options.parts:
        run_pairs("Failure", FAILURES, options)
    if "idle" in options.parts:
        run_idle(options)
    if "transfer" in options.parts:
        run_transfers(options)


if __name__ == "__main__":
    main()
