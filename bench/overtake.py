#!/usr/bin/python3
"""Measures how much a TCP transfer delays a game's UDP round trip on a 10 Mbit/s link with a 20 ms queue.

    "far" member --- shaping bridge --- relay and "near" member

The bridge has its own network namespace. If the queue were on the sender's own interface, the sender's kernel
would throttle TCP before the queue filled.
"""

import argparse
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from harness import BUILD, RELAN, next_line, relay, spread, started
from launcher import new_keyed_room

MATCH = str(BUILD / "bench_match")
RELAY_ADDRESS, FAR_ADDRESS = "192.0.2.1", "192.0.2.2"
# The limit of 25,000 bytes is 20 ms at 10 Mbit/s.
SHAPE = "root tbf rate 10mbit burst 3000 limit 25000"


@contextmanager
def namespace() -> Iterator[int]:
    """Creates a network namespace, and yields the PID of the process that keeps it alive."""
    with started(["unshare", "--net", "sh", "-c", "echo ready; read -r _"]) as holder:
        next_line(holder)
        yield holder.pid


def inside(pid: int) -> list[str]:
    return ["nsenter", "--net", "--target", str(pid)]


def run_inside(pid: int, script: str) -> None:
    subprocess.run([*inside(pid), "sh", "-ec", script], check=True)


def wire_up(bridge: int, far: int, control: str) -> None:
    """Connects this namespace and `far` to the bridge. `control` names the TCP congestion control."""
    run_inside(bridge, "ip link add name br0 up type bridge")
    for number, (pid, address) in enumerate([(os.getpid(), RELAY_ADDRESS), (far, FAR_ADDRESS)]):
        run_inside(
            bridge,
            f"""ip link add name p{number} up master br0 type veth peer name eth0 netns {pid}
            tc qdisc add dev p{number} {SHAPE}""",
        )
        # Congestion control is set on the route, because that needs no privilege outside the namespace.
        run_inside(
            pid,
            f"""ip address add {address}/24 dev eth0 noprefixroute
            ip link set eth0 up gso_max_segs 1
            ip route add 192.0.2.0/24 dev eth0 congctl {control}""",
        )


def measure(url: str, far: int, direction: str) -> list[float]:
    """Returns the round trip's 99th percentile and maximum in ms, and the transfer rate in Mbit/s."""
    joining = [RELAN, "join", new_keyed_room(url), "--quiet", "--name"]
    with started([*joining, "near", "--", MATCH, "serve"]) as near:
        next_line(near)
        with started([*inside(far), *joining, "far", "--", MATCH, "play", "near", direction]) as player:
            return [float(word) for word in next_line(player).split()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--control", default="cubic", help="TCP's congestion control (default: cubic)")
    options = parser.parse_args()
    print(f"Medians of {options.rounds} alternating rounds under {options.control}, with quartiles.")
    with namespace() as bridge, namespace() as far:
        wire_up(bridge, far, options.control)
        with relay(address=RELAY_ADDRESS) as (url, _):
            rounds = [
                [measure(url, far, way) for way in ("none", "up", "down")] for _ in range(options.rounds)
            ]
    print(f"p99 with no transfer, ms: {spread([each[0][0] for each in rounds], 1)}")
    for place, direction in ((1, "upload"), (2, "download")):
        rise = [each[place][0] - each[0][0] for each in rounds]
        worst, speed = ([each[place][figure] for each in rounds] for figure in (1, 2))
        print(f"{direction}: p99 rises by {spread(rise, 1)} ms, most {max(rise):.1f}")
        print(f"  slowest datagram {spread(worst, 0)} ms, transfer {spread(speed, 1)} Mbit/s")


if __name__ == "__main__":
    main()
