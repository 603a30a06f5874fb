"""Tests meeting through a DHT that is bad, that is missing, or whose bootstrap nodes are gone."""

import pytest
from rig.lab import reach
from rig.lab.capture import Capture
from rig.lab.dht import NOWHERE
from rig.lab.dht_nodes import INVENTED_PRIVATE
from rig.lab.reach import meet, verdict_of, way_of
from rig.marks import by_hand_except
from rig.traffic import assert_lan_works

DEAD_BOOTSTRAP = {"RELAN_DHT": NOWHERE}
PAIRS = [("cone", "cone"), ("cone", "symmetric"), ("symmetric", "cone")]


@pytest.mark.parametrize(("hosts", "guests"), by_hand_except(PAIRS[:1], PAIRS))
def test_homes_meet_when_half_the_nodes_are_dead_and_a_quarter_lie(lab, hosts, guests):
    lab.dht(bad=True)
    homes = [lab.home(kind, delay_ms=5) for kind in (hosts, guests)]
    capture = Capture(lab)
    alice, bob = meet(*homes)
    assert_lan_works(alice, bob)
    assert verdict_of(alice.relan) == reach.VERDICTS[hosts]
    assert way_of(bob.relan) == reach.way_between(hosts, guests)
    assert not {packet.destination for packet in capture.packets} & set(INVENTED_PRIVATE)


@pytest.mark.by_hand
def test_remembered_nodes_replace_dead_bootstrap_nodes(lab, dht):
    homes = lab.home("cone"), lab.home("cone")
    for member in reversed(meet(*homes)):
        member.leave()
    for home in homes:
        assert (home.folder / ".cache" / "relan" / "dht-nodes").stat().st_size > 0
    alice, bob = meet(*homes, environment=DEAD_BOOTSTRAP)
    assert (verdict_of(alice.relan), way_of(bob.relan)) == (reach.MOST, reach.PUNCHED)
    assert_lan_works(alice, bob)


@pytest.mark.by_hand
def test_a_host_without_a_dht_serves_only_its_lan(lab):
    home = lab.home("cone")
    alice, bob = meet(home, lab.housemate(home), environment=DEAD_BOOTSTRAP)
    assert (verdict_of(alice.relan), way_of(bob.relan)) == (reach.LAN_ONLY, reach.DIRECTLY)
    assert_lan_works(alice, bob)


@pytest.mark.by_hand
def test_a_mapped_port_needs_no_dht(lab):
    alice, bob = meet(lab.home("upnp"), lab.home("cone"), environment=DEAD_BOOTSTRAP)
    assert way_of(bob.relan) == reach.DIRECTLY
    assert_lan_works(alice, bob)
