"""Tests which path the datagrams of a keyed room take between the lab's homes (see rig/lab)."""

import json

import pytest
from rig.lab.capture import Capture
from rig.lab.rooms import (
    CAN_PUNCH,
    host,
    join,
    meet,
    observed_path,
    paths,
    peer_status,
    relay_option,
    start_flow,
    status,
    wait_for_path,
)
from rig.lab.routers import PAIRS
from rig.marks import by_hand_except
from rig.traffic import assert_lan_works
from rig.waiting import wait_until

DELAY_MS = 5
PAIRS_IN_CI = [
    ("cone", "cone"),
    ("cgnat", "upnp"),
    ("cone", "symmetric"),
    ("symmetric", "symmetric"),
    ("no-udp", "cone"),
]


def assert_path(machine, server, alice, bob, path):
    """Checks that both members report `path`, that the relay's counters agree, and that the LAN works."""
    wait_for_path(machine, alice, bob, path)
    flow = start_flow(machine, bob, alice, size=1000)
    assert observed_path(server, flow) == path
    assert (flow.stop(), flow.duplicates) == ([], [])
    assert_lan_works(alice, bob)
    assert paths(machine, alice.relan, bob.relan) == (path, path)


def path_addresses(machine, alice, bob):
    """Returns the IP address at which bob reaches alice, and the one at which alice reaches bob."""
    reports = peer_status(machine, bob.relan, "alice"), peer_status(machine, alice.relan, "bob")
    return [each["path_address"] and each["path_address"].rpartition(":")[0].strip("[]") for each in reports]


@pytest.mark.parametrize(("hosts", "guests"), by_hand_except(PAIRS_IN_CI, PAIRS))
def test_a_pair_of_routers_plays_on_the_best_path_that_it_has(machine, lab, server, hosts, guests):
    homes = [lab.home(kind, DELAY_MS) for kind in (hosts, guests)]
    alice, bob = meet(server, *homes)
    if hosts in CAN_PUNCH and guests in CAN_PUNCH:
        assert_path(machine, server, alice, bob, "direct")
        assert path_addresses(machine, alice, bob) == [home.public_address for home in homes]
    else:
        assert_path(machine, server, alice, bob, "relay_tcp" if "no-udp" in (hosts, guests) else "relay_udp")
        assert path_addresses(machine, alice, bob) == [None, None]


def test_status_names_each_kind_of_nat_and_the_public_address(machine, lab, server):
    nats = dict.fromkeys(CAN_PUNCH, ["cone"])
    nats |= {"symmetric": ["likely_symmetric", "symmetric"], "no-udp": ["no_udp"], "public": ["none"]}
    nodes = {kind: lab.public() if kind == "public" else lab.home(kind, DELAY_MS) for kind in nats}
    members = [node.play("host", "--name", kind, *relay_option(server)) for kind, node in nodes.items()]
    wait_until(
        lambda: all(status(machine, member.relan)["nat"] != "unknown" for member in members),
        "every member to know its NAT",
        pause=0.05,
    )
    asking = machine.relan("status", "--json")
    assert asking.wait() == 0
    rooms = {room["name"]: room for room in json.loads(asking.stdout)["rooms"]}
    for kind, node in nodes.items():
        assert rooms[kind]["encrypted"] and rooms[kind]["nat"] in nats[kind], rooms[kind]
        if kind == "no-udp":
            assert rooms[kind]["public_address"] is None
        else:
            assert rooms[kind]["public_address"].rpartition(":")[0] == node.public_address


def test_ipv6_is_direct_where_ipv4_cannot_punch(machine, lab, server):
    homes = [lab.home("symmetric", DELAY_MS, ipv6=True) for _ in range(2)]
    alice, bob = meet(server, *homes)
    assert_path(machine, server, alice, bob, "direct")
    assert path_addresses(machine, alice, bob) == [home.addresses[1] for home in homes]


@pytest.mark.parametrize("kind", ["cone", "symmetric"])
def test_housemates_use_their_lan(machine, lab, server, kind):
    home = lab.home(kind, DELAY_MS)
    mate = lab.housemate(home)
    alice, bob = meet(server, home, mate)
    assert_path(machine, server, alice, bob, "direct")
    assert path_addresses(machine, alice, bob) == [home.address, mate.address]


def test_a_symmetric_home_reaches_a_public_member_directly(machine, lab, server):
    alice, bob = meet(server, lab.home("symmetric", DELAY_MS), lab.public())
    assert_path(machine, server, alice, bob, "direct")


@pytest.mark.parametrize(("kind", "path"), [("cone", "direct"), ("symmetric", "relay_udp")])
def test_the_built_in_relay_of_a_public_host_serves_its_guests(machine, lab, kind, path):
    public = lab.public()
    owner = public.play("host", "--name", "owner")
    alice = join(lab.home(kind, DELAY_MS), owner, name="alice")
    bob = join(lab.home(kind, DELAY_MS), owner)
    assert_path(machine, public, alice, bob, path)
    wait_until(
        lambda: (
            peer_status(machine, owner.relan, "bob")["path"] == "direct"
            and peer_status(machine, bob.relan, "owner")["path"] == "direct"
        ),
        "a direct path to the host",
    )
    assert_lan_works(owner, bob)


@pytest.mark.parametrize("shy", ["alice", "bob"])
def test_no_direct_keeps_a_members_addresses_from_its_peer(machine, lab, server, shy):
    homes = {
        "alice": lab.home("cone", DELAY_MS, ipv6=True, prefix="192.168.1."),
        "bob": lab.home("cone", DELAY_MS, ipv6=True, prefix="192.168.2."),
    }
    options = {name: ["--no-direct"] * (name == shy) for name in homes}
    capture = Capture(lab)
    alice = host(homes["alice"], *relay_option(server), *options["alice"])
    bob = join(homes["bob"], alice, *options["bob"])
    assert_path(machine, server, alice, bob, "relay_udp")

    # A member probes each address that it learns, so an address that got out would be in the capture.
    peer = (bob if shy == "alice" else alice).relan
    ends = [(each.source, each.destination) for each in capture.packets]
    routed = [pair for pair in ends if not pair[1].startswith("ff02:")]
    assert routed and [pair for pair in routed if server.address not in pair] == []
    shown = json.dumps(status(machine, peer)) + peer.stdout + peer.stderr
    for address in (homes[shy].public_address, *homes[shy].addresses):
        assert address not in shown
