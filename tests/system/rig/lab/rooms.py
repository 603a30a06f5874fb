"""Runs relan on the lab's hosts, and finds out which path its datagrams take."""

import json
import socket
from pathlib import Path

from .. import sandbox
from ..members import invite_of
from ..traffic import port_of
from ..waiting import wait_until
from .flow import Flow

RELAY_PORT = 9000
CAN_PUNCH = ("cone", "cgnat", "upnp")


def serve(server, *options):
    """Starts `relan serve` with its default address, and returns the Process."""
    relay = server.relan("serve", *options)
    relay.says("listening on ws://")
    return relay


def relay_option(server):
    return "--relay", f"ws://{server.address}:{RELAY_PORT}"


def host(node, *options, **settings):
    """Starts `relan host` as alice, and returns her Puppet."""
    return node.play("host", "--name", "alice", *options, **settings)


def join(node, alice, *options, name="bob", **settings):
    return node.play("join", invite_of(alice.relan), "--name", name, *options, **settings)


def meet(server, one, other, *options):
    """Returns the Puppets of alice, who hosts on `one` through the relay on `server`, and of bob."""
    alice = host(one, *relay_option(server), *options)
    return alice, join(other, alice, *options)


def status(machine, relan):
    """Returns the room of `status --json` for a Process, or None if the process does not listen yet.

    This asks the status socket, because the command takes a second.
    """
    path = Path(machine.environment["XDG_RUNTIME_DIR"], f"relan-{sandbox.UID}", str(relan.pid))
    if not path.exists():
        return None
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as asker:
        asker.connect(str(path))
        room = json.loads(asker.recv(1 << 18))
    room.pop("invite", None)  # as the command does
    return room


def peer_status(machine, relan, name):
    """Returns what a Process reports about the member `name`, or {}."""
    members = (status(machine, relan) or {}).get("members", [])
    return next((member for member in members if member["name"] == name), {})


def paths(machine, alice, bob):
    """Returns the paths that the Processes of alice and bob report for each other."""
    return peer_status(machine, alice, "bob").get("path"), peer_status(machine, bob, "alice").get("path")


def wait_for_path(machine, alice, bob, path):
    """Waits until the Puppets alice and bob both report `path`."""
    wait_until(lambda: paths(machine, alice.relan, bob.relan) == (path, path), f"the path {path}", pause=0.02)


def start_flow(machine, sender, echoer, **settings):
    """Starts a Flow between two Puppets."""
    near, far = sender.udp(), echoer.udp()
    return machine.keep(Flow(near, (echoer.address, port_of(far)), far, **settings))


def observed_path(server, flow, count=30):
    """Tells the path of a running Flow from the counters of the relay's host, without asking relan."""
    bytes_before, datagrams_before, first = sum(server.traffic()), server.datagrams_read(), flow.sent
    flow.carries_on(count)
    carried, datagrams = sum(server.traffic()) - bytes_before, server.datagrams_read() - datagrams_before
    # A relayed datagram and its echo each enter and leave the relay, so they count four times.
    if carried < (flow.sent - first) * flow.size:
        return "direct"
    if carried < 4 * count * flow.size:
        return f"partly relayed: {carried} bytes"
    return "relay_udp" if datagrams >= 2 * count else "relay_tcp"
