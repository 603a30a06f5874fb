"""Tests that a game's flow between two homes survives changes of its path, and the loss of the relay."""

import signal

import pytest
from rig.lab.flow import RATE
from rig.lab.rooms import meet, observed_path, peer_status, serve, start_flow, status, wait_for_path
from rig.traffic import assert_lan_works
from rig.waiting import wait_until

HOLD_SECONDS = 2
SIZE = 500


@pytest.fixture
def homes(lab):
    return lab.home("cone", delay_ms=10), lab.home("cone", delay_ms=10)


def direct_flow(machine, alice, bob):
    wait_for_path(machine, alice, bob, "direct")
    flow = start_flow(machine, bob, alice, size=SIZE)
    flow.carries_on()
    return flow


def assert_moves_to(path, machine, server, alice, bob, flow):
    wait_for_path(machine, alice, bob, path)
    wait_until(lambda: observed_path(server, flow) == path, f"the relay's counters to show {path}")


def assert_complete(flow):
    missing = flow.stop()
    assert (missing, flow.duplicates) == ([], [])


def test_nothing_is_lost_when_the_direct_path_comes_goes_and_returns(machine, lab, server, homes):
    with lab.blocked(*homes):
        alice, bob = meet(server, *homes)
        flow = start_flow(machine, bob, alice, size=SIZE)
        assert_moves_to("relay_udp", machine, server, alice, bob, flow)
    assert_moves_to("direct", machine, server, alice, bob, flow)
    with lab.blocked(*homes):
        assert_moves_to("relay_udp", machine, server, alice, bob, flow)
    assert_moves_to("direct", machine, server, alice, bob, flow)
    assert_complete(flow)


def test_nothing_is_lost_when_a_router_replaces_its_mappings(machine, server, homes):
    alice, bob = meet(server, *homes)
    flow = direct_flow(machine, alice, bob)
    old = peer_status(machine, alice.relan, "bob")["path_address"]
    homes[1].router.replace_mappings()
    wait_until(
        lambda: peer_status(machine, alice.relan, "bob")["path_address"] not in (old, None),
        "a direct path to the new port",
        pause=0.02,
    )
    assert_moves_to("direct", machine, server, alice, bob, flow)
    assert_complete(flow)


def test_the_flow_resumes_directly_from_a_new_public_address(machine, server, homes):
    alice, bob = meet(server, *homes)
    flow = direct_flow(machine, alice, bob)
    homes[1].router.change_public_address()
    flow.carries_on()
    new = homes[1].public_address + ":"
    wait_until(
        lambda: (peer_status(machine, alice.relan, "bob")["path_address"] or "").startswith(new),
        "a direct path to the new address",
        pause=0.02,
    )
    assert_moves_to("direct", machine, server, alice, bob, flow)
    assert status(machine, bob.relan)["public_address"].startswith(new)
    assert_lan_works(alice, bob)
    assert flow.duplicates == []


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM], ids=["killed", "shut down"])
def test_a_direct_flow_outlasts_the_relay_and_its_restart(machine, lab, homes, ending):
    server = lab.public()
    relay = serve(server)
    alice, bob = meet(server, *homes, "--hold", HOLD_SECONDS)
    flow = direct_flow(machine, alice, bob)

    def links_up():
        return [status(machine, member.relan)["relay"]["up"] for member in (alice, bob)]

    relay.signal(ending)
    relay.wait()
    flow.carries_on(2 * HOLD_SECONDS * RATE)
    assert links_up() == [False, False]
    assert_complete(flow)

    # A rejoin starts a new membership with new keys, so the datagrams that are on their way may be lost.
    across = start_flow(machine, bob, alice, size=SIZE)
    serve(server)
    for member in (alice, bob):
        member.relan.says(f"rejoined the room, still as {member.address}")
    assert_moves_to("direct", machine, server, alice, bob, across)
    assert (links_up(), across.duplicates) == ([True, True], [])
    assert_complete(direct_flow(machine, alice, bob))
    assert_lan_works(alice, bob)
