"""Tests the ports that `relan host` maps on a router, which is a real miniupnpd."""

import signal

import pytest
from rig.lab import reach
from rig.lab.reach import host, meet, verdict_of, way_of
from rig.lab.routers import PUBLIC_RANGE, SHARED_RANGE
from rig.marks import by_hand_except
from rig.traffic import assert_lan_works
from rig.waiting import wait_until


def mapped_protocols(home):
    return [protocol for protocol, _ in home.router.mapped_ports()]


def wait_until_unmapped(home):
    wait_until(lambda: not mapped_protocols(home), "the mappings to go", pause=0.05)


@pytest.mark.parametrize(("upnp_only", "protocols"), [(False, ("PCP", "NAT-PMP", "UPnP")), (True, ("UPnP",))])
def test_a_port_is_mapped_until_the_host_exits(lab, dht, upnp_only, protocols):
    home = lab.home("upnp", upnp_only=upnp_only)
    alice, bob = meet(home, lab.home("symmetric"))
    assert reach.mapping_protocol_of(alice.relan) in protocols
    assert way_of(bob.relan) == reach.DIRECTLY
    assert_lan_works(alice, bob)
    assert mapped_protocols(home) == ["tcp", "udp"]
    bob.leave()
    alice.leave()
    wait_until_unmapped(home)


@pytest.mark.by_hand
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_host_that_is_stopped_removes_its_mappings(lab, dht, number):
    home = lab.home("upnp")
    alice = host(home)
    assert mapped_protocols(home) == ["tcp", "udp"]
    alice.relan.signal(number)
    alice.relan.wait()
    wait_until_unmapped(home)


@pytest.mark.by_hand
@pytest.mark.parametrize("was_replaced", [False, True])
def test_a_new_address_gives_a_newer_invite_for_guests_without_udp(machine, lab, dht, was_replaced):
    home = lab.home("upnp")
    alice = host(home)
    if was_replaced:
        assert machine.relan("invite", "--new", "--room", alice.relan.pid).wait() == 0
    home.router.change_public_address()
    invite = alice.relan.says(r"newer one:\s+relan join (\S+)\n")[1]
    assert_lan_works(alice, lab.home("no-udp").play("join", invite, "--name", "bob"))


@pytest.mark.by_hand
def test_a_guest_that_was_dialled_removes_its_mapping(lab, dht):
    home = lab.home("upnp")
    _, bob = meet(lab.home("symmetric"), home)
    assert "udp" in mapped_protocols(home)
    bob.leave()
    wait_until_unmapped(home)


@pytest.mark.parametrize("carrier", by_hand_except([(PUBLIC_RANGE,)], [(PUBLIC_RANGE,), (SHARED_RANGE,)]))
def test_a_host_behind_a_carriers_nat_does_not_rely_on_a_mapping(lab, dht, carrier):
    home = lab.home("upnp", carrier=carrier)
    alice, bob = meet(home, lab.home("cone"))
    assert (verdict_of(alice.relan), way_of(bob.relan)) == (reach.MOST, reach.PUNCHED)
    # On the shared range miniupnpd grants no mapping and reports no address, so relan cannot know the cause.
    if carrier == PUBLIC_RANGE:
        alice.relan.says("behind another NAT")
    assert_lan_works(alice, bob)
    assert reach.ANYONE not in alice.relan.stderr
    bob.leave()
    alice.leave()
    wait_until_unmapped(home)
