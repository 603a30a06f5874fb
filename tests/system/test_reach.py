"""Tests which pairs of homes meet with plain `relan host` and `relan join`, and what the players are told."""

import itertools
import re

import pytest
from rig.lab import reach
from rig.lab.reach import DIRECTLY, GUESSED, PUNCHED, host, meet, verdict_of, way_between, way_of
from rig.lab.rooms import join, peer_status, wait_for_path
from rig.lab.routers import PAIRS
from rig.marks import by_hand_except
from rig.members import invite_of
from rig.traffic import assert_lan_works
from rig.waiting import wait_until

DELAY_MS = 5
REACHABLE = [pair for pair in PAIRS if way_between(*pair)]
UNREACHABLE = [pair for pair in PAIRS if not way_between(*pair)]
assert (len(REACHABLE), len(UNREACHABLE)) == (16, 9)
REACHABLE_IN_CI = [
    ("upnp", "no-udp"),
    ("cgnat", "cone"),
    ("cone", "symmetric"),
    ("symmetric", "cone"),
    ("symmetric", "upnp"),
]
THROUGH_THE_DHT = ["trying the host's addresses", "looking for the host in the DHT", "found the host"]
STEPS = {
    DIRECTLY: THROUGH_THE_DHT[:1],
    PUNCHED: THROUGH_THE_DHT,
    GUESSED: [*THROUGH_THE_DHT, "guessing ports"],
}


def assert_host_said(relan, home, verdict):
    """Checks the invite, and that `verdict` is the only one."""
    invite = invite_of(relan)
    assert f"    relan join {invite}" in (relan.stdout + relan.stderr).splitlines()
    assert re.fullmatch(r"relan://[^\s.:/]+", invite) and len(invite) <= 160
    assert home.address not in invite and home.public_address not in invite
    assert re.findall(reach.ANY_VERDICT, relan.stderr) == [verdict]


@pytest.mark.parametrize(("hosts", "guests"), by_hand_except(REACHABLE_IN_CI, REACHABLE))
def test_a_reachable_pair_plays(lab, dht, hosts, guests):
    homes = [lab.home(kind, DELAY_MS) for kind in (hosts, guests)]
    alice, bob = meet(*homes)
    way = way_between(hosts, guests)
    assert way_of(bob.relan) == way
    assert_lan_works(alice, bob)
    assert re.search(".*".join([*STEPS[way], "connected to the host"]), bob.relan.stderr, re.DOTALL)
    assert_host_said(alice.relan, homes[0], reach.VERDICTS[hosts])


@pytest.mark.parametrize(("hosts", "guests"), by_hand_except([("symmetric", "symmetric")], UNREACHABLE))
def test_an_unreachable_pair_is_told_why_and_what_to_do(lab, dht, hosts, guests):
    homes = [lab.home(kind, DELAY_MS) for kind in (hosts, guests)]
    alice = host(homes[0])
    message = reach.failure_of(reach.start_join(homes[1], invite_of(alice.relan)))
    assert "Let another player host" in message and "--relay" in message
    assert re.search("NAT|UDP|DHT|router|firewall", message.partition("Let another player host")[0])
    assert_host_said(alice.relan, homes[0], reach.VERDICTS[hosts])


@pytest.mark.parametrize(("open_ipv6", "way"), [(False, PUNCHED), (True, DIRECTLY)])
def test_two_symmetric_homes_meet_over_ipv6(machine, lab, dht, open_ipv6, way):
    home = lab.home("symmetric", DELAY_MS, ipv6=True, open_ipv6=open_ipv6)
    alice, bob = meet(home, lab.home("symmetric", DELAY_MS, ipv6=True))
    assert way_of(bob.relan) == way
    assert_lan_works(alice, bob)
    wait_for_path(machine, alice, bob, "direct")


@pytest.mark.parametrize("kind", by_hand_except([("symmetric",)], [("symmetric",), ("upnp",), ("no-udp",)]))
def test_housemates_meet_on_their_lan(lab, dht, kind):
    home = lab.home(kind, DELAY_MS)
    alice, bob = meet(home, lab.housemate(home))
    assert (verdict_of(alice.relan), way_of(bob.relan)) == (reach.VERDICTS[kind], DIRECTLY)
    assert_lan_works(alice, bob)


@pytest.mark.by_hand
def test_four_homes_of_mixed_kinds_share_a_room(machine, lab, dht):
    members = {"alice": host(lab.home("cgnat", DELAY_MS))}
    for name, kind in (("bob", "cone"), ("carol", "cone"), ("dave", "symmetric")):
        members[name] = join(lab.home(kind, DELAY_MS), members["alice"], name=name)

    def path(one, other):
        return peer_status(machine, members[one].relan, other).get("path")

    wait_until(lambda: path("bob", "carol") == path("carol", "bob") == "direct", "a direct path", pause=0.02)
    wait_until(
        lambda: all(path(*pair) in ("direct", "relay_udp") for pair in itertools.permutations(members, 2)),
        "a UDP path between all members",
        pause=0.05,
    )
    for pair in itertools.combinations(members.values(), 2):
        assert_lan_works(*pair)
