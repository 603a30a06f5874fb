"""Tests that a room without a relay outlasts a new public address, and routers that forget idle flows."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from rig.lab.reach import host, meet
from rig.lab.rooms import join, start_flow
from rig.marks import by_hand_except
from rig.traffic import assert_lan_works, assert_same, connected, noise, read_exactly, transfer
from rig.waiting import PATIENCE

UDP_TIMEOUT, IDLE_SECONDS = 30, 65
CHANGES = [("cone", "host"), ("upnp", "host"), ("cone", "guest"), ("upnp", "guest")]


@pytest.mark.parametrize(("hosts", "mover"), by_hand_except(CHANGES[:1], CHANGES))
def test_a_game_outlasts_a_new_public_address(machine, lab, dht, hosts, mover):
    homes = {"host": lab.home(hosts, delay_ms=5), "guest": lab.home("cone", delay_ms=5)}
    alice, bob = meet(*homes.values())
    flow = start_flow(machine, bob, alice)
    flow.carries_on()
    ends, data = connected(bob, alice), noise(1_000_000)
    for end in ends:
        end.settimeout(3 * PATIENCE)

    # Each end reads only a part before the change, so that both directions have bytes under way.
    with ThreadPoolExecutor(2) as pool:
        sending = [pool.submit(end.sendall, data) for end in ends]
        first_parts = [read_exactly(end, 1000) for end in ends]
        homes[mover].router.change_public_address()
        for end, first in zip(ends, first_parts, strict=True):
            assert_same(first + read_exactly(end, len(data) - len(first)), data)
        for each in sending:
            each.result()
    transfer(*ends, data[:1000])
    transfer(*reversed(ends), data[:1000])
    flow.carries_on()
    assert flow.duplicates == []

    carol = join(lab.home("cone", delay_ms=5), alice, name="carol")
    assert_lan_works(alice, carol)
    assert_lan_works(alice, bob)


@pytest.mark.by_hand
@pytest.mark.parametrize("guests", ["cone", "symmetric"])
def test_an_idle_host_and_an_idle_room_outlast_short_nat_timeouts(lab, dht, guests):
    homes = [lab.home(kind, delay_ms=5, udp_timeout=UDP_TIMEOUT) for kind in ("cone", guests)]
    alice = host(homes[0])
    time.sleep(IDLE_SECONDS)
    bob = join(homes[1], alice)
    ends = connected(bob, alice)
    time.sleep(IDLE_SECONDS)
    assert_lan_works(alice, bob)
    transfer(*ends, noise(100_000))
