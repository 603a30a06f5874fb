"""Tests what `relan doctor` reports about a home's router, the DHT and the NAT."""

import re
import signal

import pytest
from rig.lab import reach
from rig.lab.dht import NOWHERE
from rig.marks import by_hand_except
from rig.members import invite_of
from rig.waiting import PATIENCE, wait_until

NATS = [("upnp", "cone"), ("cone", "cone"), ("cgnat", "cone"), ("symmetric", "symmetric")]


def examine(home):
    """Runs doctor, and returns the marks and the texts of its lines, each by topic."""
    doctor = home.relan("doctor")
    doctor.wait()
    lines = re.findall(r"(?m)^(ok|note|FAIL) +(router|DHT|NAT): (.*)", doctor.stdout + doctor.stderr)
    return {topic: mark for mark, topic, _ in lines}, {topic: text for _, topic, text in lines}


@pytest.mark.parametrize(("kind", "nat"), by_hand_except(NATS[:1], NATS))
def test_doctor_describes_a_home(lab, dht, kind, nat):
    home = lab.home(kind, delay_ms=5)
    marks, texts = examine(home)
    assert (marks["router"] == "ok", marks["DHT"]) == (kind == "upnp", "ok")
    assert nat in texts["NAT"]
    assert home.router.mapped_ports() == []


def test_an_interrupted_doctor_removes_its_mapping(lab):
    home = lab.home("upnp")
    doctor = home.relan("doctor", environment={"RELAN_DHT": NOWHERE})
    wait_until(home.router.mapped_ports, "a mapping", pause=0.05)
    doctor.signal(signal.SIGINT)
    assert (doctor.wait(), home.router.mapped_ports()) == (-signal.SIGINT, [])


@pytest.mark.by_hand
def test_doctor_notices_that_udp_is_blocked(lab, dht):
    marks, _ = examine(lab.home("no-udp"))
    assert "ok" not in (marks["router"], marks["DHT"], marks.get("NAT"))


def test_doctor_reaches_a_host_as_join_does(lab, dht):
    alice = reach.host(lab.home("cone", delay_ms=5))
    doctor = lab.home("cone", delay_ms=5).relan("doctor", invite_of(alice.relan))
    doctor.says("ok +upgrade")
    doctor.says("alice.*round trip")
    assert doctor.stdout.count(" NAT: ") == 1


@pytest.mark.by_hand
def test_doctor_fails_where_join_would(lab, dht):
    alice = reach.host(lab.home("symmetric"))
    doctor = lab.home("symmetric").relan("doctor", invite_of(alice.relan))
    doctor.says(reach.UNREACHABLE, 2 * PATIENCE)
    assert doctor.wait() == 1
