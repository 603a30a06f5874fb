"""Asks a running relan how it reaches the other members."""

from .lab.rooms import peer_status
from .waiting import wait_until


def wait_for_peer(machine, puppet, name, path):
    """Waits until the Puppet's datagrams to the member `name` take `path`."""

    def takes_path():
        return peer_status(machine, puppet.relan, name).get("path") == path

    wait_until(takes_path, f"the path {path} to {name}", pause=0.02)


def assert_only_one_is_direct(machine, puppet, hidden, start_other):
    """Asserts that the member `hidden` is relayed, even after a later member has found a direct path.

    `start_other(name)` starts that later member.
    """
    wait_for_peer(machine, puppet, hidden, "relay_udp")
    start_other("later")
    wait_for_peer(machine, puppet, "later", "direct")
    assert peer_status(machine, puppet.relan, hidden)["path"] == "relay_udp"
