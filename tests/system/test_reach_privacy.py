"""Tests that relan leaves the router and the DHT alone when told to, or when neither is needed."""

import pytest
from rig.lab import reach, rooms
from rig.lab.capture import Capture
from rig.lab.meter import Meter
from rig.members import invite_of
from rig.traffic import assert_lan_works
from rig.waiting import wait_until


def play_and_leave(one, other, *options):
    alice = rooms.host(one, *options)
    bob = rooms.join(other, alice)
    assert_lan_works(alice, bob)
    bob.leave()
    alice.leave()


def test_the_meters_see_a_plain_host(lab, dht):
    home = lab.home("upnp")
    router = Meter(home.router)
    capture = Capture(lab)
    reach.host(home)
    wait_until(lambda: dht.queries_from(home), "a query", pause=0.05)
    wait_until(lambda: home.public_address in {each.source for each in capture.packets}, "a captured packet")
    assert router.received_from(home.address).packets > 0


@pytest.mark.parametrize("options", ["--lan", "--no-direct", "--listen 127.0.0.1:0"])
def test_a_local_room_sends_nothing_to_the_router_or_beyond(lab, dht, options):
    home = lab.home("upnp")
    guests = home if "--listen" in options else lab.housemate(home)
    router, capture = Meter(home.router), Capture(lab)
    play_and_leave(home, guests, *options.split())
    assert [router.received_from(each.address).packets for each in (home, guests)] == [0, 0]
    assert [each for each in capture.packets if each.source == home.public_address] == []
    assert dht.queries_from(home) == 0


def test_a_room_on_a_relay_sends_nothing_to_the_routers_or_the_dht(lab, dht, server):
    homes = lab.home("upnp"), lab.home("upnp")
    routers = [Meter(home.router) for home in homes]
    play_and_leave(*homes, *rooms.relay_option(server))
    for home, router in zip(homes, routers, strict=True):
        assert (router.received_from(home.address).packets, dht.queries_from(home)) == (0, 0)


def test_a_guest_with_no_direct_reaches_a_mapped_port_without_the_dht(lab, dht):
    alice, home = reach.host(lab.home("upnp")), lab.home("cone")
    bob = rooms.join(home, alice, "--no-direct")
    assert_lan_works(alice, bob)
    assert dht.queries_from(home) == 0


@pytest.mark.by_hand
def test_a_guest_with_no_direct_fails_rather_than_use_the_dht(lab, dht):
    alice, home = reach.host(lab.home("cone")), lab.home("cone")
    assert "--no-direct" in reach.failure_of(reach.start_join(home, invite_of(alice.relan), "--no-direct"))
    assert dht.queries_from(home) == 0


def test_a_guest_that_reaches_a_mapped_port_normally_sends_nothing_to_the_dht(lab, dht):
    alice = reach.host(lab.home("upnp"))

    def joins_without_the_dht():
        home = lab.home("cone")
        guest = reach.start_join(home, invite_of(alice.relan))
        assert (guest.wait(), reach.way_of(guest)) == (0, reach.DIRECTLY)
        return dht.queries_from(home) == 0

    # A guest turns to the DHT when its TCP connection is late, which a busy machine can cause.
    assert any(joins_without_the_dht() for _ in range(5))
