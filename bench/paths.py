#!/usr/bin/python3
"""Measures a game's 60 Hz echo of 100 bytes between two homes of the lab (tests/system/rig/lab).

Each home's uplink delays by 20 ms each way, so the round trip is 80 ms. Loss applies to each direction of
each uplink, so a round trip meets it four times. Trouble starts once the path is up, so the figures include
the time that relan takes to react. "late" is the share of datagrams whose echo took over 130 ms, and "lost"
had no echo 3 s after the last was sent. Percentiles are of the echoes that came. Bytes include Ethernet
headers: those in and out of the server (relay or lighthouse), and those that the pinging player sent.

parts:
  loss     0, 1 and 3% loss on plain UDP, Nebula, and relan in a keyed and in a plain room
  relayed  the same between two symmetric routers, where relan uses the relay's UDP port
  bursts   3% loss, in bursts of 50 ms
  full     a housemate's upload fills the 200 ms queue of a 2 Mbit/s uplink
  narrow   the uplink has 95% of the rate that the flow needs as plain UDP, and a queue of 50 ms
  direct   the time from starting `relan join` until both ends are direct, for each pair that can punch
"""

import argparse
import contextlib
import itertools
import json
import os
import select
import shutil
import socket
import statistics
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from harness import BUILD, RELAN, TIMEOUT, print_heading, print_row

sys.path.append(str(BUILD.parent / "tests" / "system"))

from rig import sandbox  # noqa: E402
from rig.lab import rooms  # noqa: E402
from rig.lab.flow import RATE, Flow  # noqa: E402
from rig.lab.network import new_lab  # noqa: E402
from rig.members import invite_of  # noqa: E402
from rig.waiting import wait_until  # noqa: E402

PARTS = ("loss", "relayed", "bursts", "full", "narrow", "direct")
UDP, NEBULA, KEYED, PLAIN, RELAYED = "plain UDP", "Nebula", "relan", "relan --plain", "relan, UDP relay"
DELAY_MS, LATE_MS, SIZE, IP_AND_UDP_HEADERS = 20, 130, 100, 28
GAME_PORT, NEBULA_PORT = 4000, 4242
LOSSES = (0, 1, 3)
TCP_CONGESTION = 13


class Trouble(NamedTuple):
    name: str
    loss: float = 0
    burst_ms: int = 0
    bits_per_second: float = 0
    queue_ms: int = 0
    upload: bool = False


RANDOM_LOSS = [Trouble(f"{percent}% loss", percent / 100) for percent in LOSSES]
OTHER_TROUBLE = {
    "bursts": Trouble("3% in bursts", 0.03, burst_ms=50),
    "full": Trouble("full uplink", bits_per_second=2e6, queue_ms=200, upload=True),
    "narrow": Trouble(
        "narrow uplink", bits_per_second=0.95 * RATE * 8 * (SIZE + IP_AND_UDP_HEADERS), queue_ms=50
    ),
}


class Cell(NamedTuple):
    trouble: Trouble
    path: str


@dataclass
class Result:
    """`late` and `lost` are shares of the datagrams sent."""

    p50_ms: float
    p99_ms: float
    late: float
    lost: float
    duplicates: int
    server_bytes: int
    player_bytes: int


def find_nebula() -> Path | None:
    """Returns the folder of Nebula's programs, which come from conda-forge if they are not on the PATH."""
    if found := shutil.which("nebula"):
        return Path(found).parent
    folder = BUILD / "nebula"
    if not (folder / "bin" / "nebula").exists() and shutil.which("micromamba"):
        install = ["micromamba", "create", "-q", "-y", "-p", str(folder), "-c", "conda-forge", "nebula"]
        with contextlib.suppress(subprocess.TimeoutExpired):
            subprocess.run(install, stdout=sys.stderr, timeout=TIMEOUT)
    if (folder / "bin" / "nebula").exists():
        return folder / "bin"
    print("Leaving out Nebula: it is not on the PATH, and micromamba is missing or could not install it.")
    return None


def start_nebula(machine: Any, programs: Path, hosts: list[Any]) -> None:
    """Gives host n the address 10.9.0.n. The first is a lighthouse and no relay, so the others punch."""
    folder = machine.new_path("nebula")
    folder.mkdir()

    def certify(*arguments: str) -> None:
        subprocess.run([programs / "nebula-cert", *arguments], cwd=folder, check=True, timeout=TIMEOUT)

    certify("ca", "-name", "lab")
    anything = [{"port": "any", "proto": "any", "host": "any"}]
    for number, host in enumerate(hosts, 1):
        certify("sign", "-name", str(number), "-ip", f"10.9.0.{number}/24")
        lighthouses = {"10.9.0.1": [f"{hosts[0].address}:{NEBULA_PORT}"]} if number > 1 else {}
        settings = {
            "pki": {"ca": "ca.crt", "cert": f"{number}.crt", "key": f"{number}.key"},
            "static_host_map": lighthouses,
            "lighthouse": {"am_lighthouse": number == 1, "hosts": list(lighthouses)},
            "listen": {"host": "0.0.0.0", "port": NEBULA_PORT},
            "punchy": {"punch": True, "respond": True},
            "firewall": {"inbound": anything, "outbound": anything},
        }
        (folder / f"{number}.yml").write_text(json.dumps(settings))
        nebula = host.start_daemon(programs / "nebula", "-config", f"{number}.yml", cwd=folder)
        nebula.says("Nebula interface is active")


def greet(near: socket.socket, address: tuple[str, int], far: socket.socket) -> None:
    """Sends until a datagram gets through, and then reads the ones that were on their way."""

    def arrived() -> bool:
        near.sendto(b"hello", address)
        return bool(select.select([far], [], [], 0.2)[0])

    wait_until(arrived, "a path")
    while ready := select.select([near, far], [], [], 0.5)[0]:
        ready[0].recv(SIZE)


def connect(
    path: str, server: Any, homes: list[Any], nebula: Path
) -> tuple[socket.socket, tuple[str, int], socket.socket]:
    """Returns a socket in the second home, the address that it sends to, and that socket in the first."""
    if path in (UDP, NEBULA):
        far, near = (home.udp(GAME_PORT) for home in homes)
        if path == NEBULA:
            start_nebula(server.machine, nebula, [server, *homes])
        else:
            far.sendto(b"punch", (homes[1].public_address, GAME_PORT))
        return near, (homes[0].public_address if path == UDP else "10.9.0.2", GAME_PORT), far
    rooms.serve(server)
    alice = rooms.host(homes[0], *rooms.relay_option(server), *["--plain"] * (path == PLAIN))
    bob = rooms.join(homes[1], alice)
    if path != PLAIN:
        rooms.wait_for_path(server.machine, alice, bob, "direct" if path == KEYED else "relay_udp")
    return bob.udp(), (alice.address, GAME_PORT), alice.udp(GAME_PORT)


def start_upload(lab: Any, home: Any) -> None:
    """Has a housemate send to a public host over TCP, as fast as Cubic can, until the lab ends."""
    site = lab.public()
    listener, source = site.bound(socket.SOCK_STREAM, 80), lab.housemate(home).bound(socket.SOCK_STREAM)
    listener.listen()
    source.setsockopt(socket.IPPROTO_TCP, TCP_CONGESTION, b"cubic")
    source.connect((site.address, 80))
    with listener.accept()[0] as sink:
        lab.machine.start("cat", stdin=sink, stdout=subprocess.DEVNULL)
    lab.machine.start("cat", "/dev/zero", stdout=source)


def measure(cell: Cell, options: argparse.Namespace) -> Result:
    trouble = cell.trouble
    with new_lab(options.relan, options.seed) as lab:
        server = lab.public()
        homes = [lab.home("symmetric" if cell.path == RELAYED else "cone", DELAY_MS) for _ in range(2)]
        near, address, far = connect(cell.path, server, homes, options.nebula)
        greet(near, address, far)
        if trouble.bits_per_second:
            homes[1].router.uplink.limit(trouble.bits_per_second, trouble.queue_ms)
        if trouble.upload:
            start_upload(lab, homes[1])
        for home in homes:
            home.router.uplink.lose(trouble.loss, trouble.burst_ms)
        server_before, player_before = sum(server.traffic()), homes[1].traffic()[0]
        flow = lab.machine.keep(Flow(near, address, far, SIZE))
        time.sleep(options.seconds)
        carried = sum(server.traffic()) - server_before, homes[1].traffic()[0] - player_before
        lost = len(flow.stop(patience=3))
        flow.close()
    trips = sorted(1000 * trip for trip in flow.trips.values())
    late = sum(trip > LATE_MS for trip in trips)
    p50, p99 = statistics.median(trips), trips[len(trips) * 99 // 100]
    return Result(p50, p99, late / flow.sent, lost / flow.sent, len(flow.duplicates), *carried)


def time_until_direct(pair: tuple[str, ...], options: argparse.Namespace) -> float:
    with new_lab(options.relan, options.seed) as lab:
        server, homes = lab.public(), [lab.home(kind, DELAY_MS) for kind in pair]
        rooms.serve(server)
        alice = rooms.host(homes[0], *rooms.relay_option(server)).relan
        invite, start = invite_of(alice), time.monotonic()
        bob = homes[1].relan("join", invite, "--name", "bob", "--", "sleep", TIMEOUT)
        wait_until(lambda: rooms.paths(lab.machine, alice, bob) == ("direct", "direct"), "a direct path")
        return time.monotonic() - start


def chosen_cells(options: argparse.Namespace) -> list[Cell]:
    yardsticks = [UDP, NEBULA] if options.nebula else [UDP]
    paths = [*yardsticks, KEYED, PLAIN] * ("loss" in options.parts) + [RELAYED] * ("relayed" in options.parts)
    others = [trouble for part, trouble in OTHER_TROUBLE.items() if part in options.parts]
    pairs = [*itertools.product(RANDOM_LOSS, paths), *itertools.product(others, [*yardsticks, KEYED])]
    return [Cell(*pair) for pair in pairs]


def print_comparison(results: dict[Cell, Result]) -> None:
    print_heading(
        "relan at", "Late", "Lost, of plain UDP's", "p50 over plain UDP's, ms", "Relay's bytes, of --plain's"
    )
    for trouble in RANDOM_LOSS:
        ours, udp, plain = (results[Cell(trouble, path)] for path in (KEYED, UDP, PLAIN))
        print_row(
            trouble.name,
            f"{ours.late:.2%}",
            f"{ours.lost / udp.lost:.1%}" if udp.lost else f"{ours.lost:.2%} against none",
            f"{ours.p50_ms - udp.p50_ms:+.2f}",
            f"{ours.server_bytes / plain.server_bytes:.1%}",
        )
    print_row("the aim", "under 0.5%", "at most 25%", "at most 1", "under 5%")


def run_cells(pool: ProcessPoolExecutor, cells: list[Cell], options: argparse.Namespace) -> None:
    print(f"{options.seconds:g} s for each row, {options.jobs} rows at a time, seed {options.seed}.")
    print_heading(
        "Trouble", "Path", "p50 ms", "p99 ms", "Late", "Lost", "Duplicates", "Server kB", "Player's upload kB"
    )
    results = {}
    for cell, pending in [(cell, pool.submit(measure, cell, options)) for cell in cells]:
        results[cell] = result = pending.result()
        print_row(
            cell.trouble.name,
            cell.path,
            f"{result.p50_ms:.1f}",
            f"{result.p99_ms:.1f}",
            f"{result.late:.2%}",
            f"{result.lost:.2%}",
            result.duplicates,
            f"{result.server_bytes / 1000:.1f}",
            f"{result.player_bytes / 1000:.1f}",
        )
    if "loss" in options.parts:
        print_comparison(results)


def run_pairs(pool: ProcessPoolExecutor, options: argparse.Namespace) -> None:
    print_heading("Host", "Guest", f"Direct after, median of {options.rounds}, s", "Slowest, s")
    for pair in itertools.product(rooms.CAN_PUNCH, repeat=2):
        times = [pool.submit(time_until_direct, pair, options).result() for _ in range(options.rounds)]
        print_row(*pair, f"{statistics.median(times):.2f}", f"{max(times):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--parts", nargs="+", choices=PARTS, default=PARTS, metavar="PART", help="default: all"
    )
    parser.add_argument("--seconds", type=float, default=40, help="length of each row's flow (default: 40)")
    parser.add_argument("--jobs", type=int, default=4, help="rows that run at the same time (default: 4)")
    parser.add_argument("--rounds", type=int, default=3, help="joins for each pair of routers (default: 3)")
    parser.add_argument("--seed", type=int, default=1, help="decides which packets are lost (default: 1)")
    parser.add_argument("--relan", default=RELAN, help="the program to measure (default: build/relan)")
    options = parser.parse_args()
    options.nebula = find_nebula() if {"loss", *OTHER_TROUBLE} & set(options.parts) else None
    os.umask(0o022)
    # Each worker has its own namespaces and runs one lab at a time.
    pool = ProcessPoolExecutor(options.jobs, initializer=sandbox.enter)
    try:
        if cells := chosen_cells(options):
            run_cells(pool, cells, options)
        if "direct" in options.parts:
            run_pairs(pool, options)
    finally:
        pool.shutdown(cancel_futures=True)


if __name__ == "__main__":
    main()
