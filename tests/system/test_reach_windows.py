"""Tests relan.exe under Wine as the guest and as the host of a Linux player in another home."""

import pytest
from rig.lab import reach
from rig.lab.flow import Flow
from rig.lab.rooms import peer_status
from rig.members import invite_of
from rig.waiting import wait_until
from rig.wine import SLOW, Wine

pytestmark = pytest.mark.slow

# The program bench_udp echoes datagrams of this size on this port.
ECHO_PORT, ECHO_SIZE = 5000, 72


def start_echo(machine, windows, home, *arguments):
    """Runs relan.exe as the member "win", and returns the Process once the game echoes."""
    with home.entered():
        wine = Wine(machine, windows)
        relan = wine.relan(*arguments, "--name", "win", "--", wine.program("bench_udp"), "echo", "lan")
    relan.says(r"(?m)^ready\s*$", SLOW)
    return relan


def assert_echoes_directly(machine, puppet, windows_home):
    def report():
        return peer_status(machine, puppet.relan, "win")

    wait_until(lambda: report().get("path") == "direct", "a direct path")
    flow = machine.keep(Flow(puppet.udp(), (puppet.resolve("win"), ECHO_PORT), size=ECHO_SIZE))
    flow.carries_on()
    assert (flow.stop(), flow.duplicates) == ([], [])
    assert report()["path_address"].startswith(windows_home.public_address + ":")


def test_windows_joins_a_cone_home(machine, lab, dht, windows):
    alice, home = reach.host(lab.home("cone", delay_ms=10)), lab.home("cone", delay_ms=10)
    guest = start_echo(machine, windows, home, "join", invite_of(alice.relan))
    assert reach.way_of(guest) == reach.PUNCHED
    assert_echoes_directly(machine, alice, home)
    alice.relan.popen.terminate()  # or the host would wait for its guest to leave


@pytest.mark.parametrize("kind", ["cone", pytest.param("upnp", marks=pytest.mark.by_hand)])
def test_windows_hosts(machine, lab, dht, windows, kind):
    home = lab.home(kind, delay_ms=10)
    host = start_echo(machine, windows, home, "host")
    assert reach.verdict_of(host) == reach.VERDICTS[kind]
    assert [protocol for protocol, _ in home.router.mapped_ports()] == ["tcp", "udp"] * (kind == "upnp")
    bob = lab.home("cone", delay_ms=10).play("join", invite_of(host), "--name", "bob")
    assert reach.way_of(bob.relan) == reach.way_between(kind, "cone")
    assert_echoes_directly(machine, bob, home)
    bob.leave()


def test_windows_takes_over_a_room_and_saves_it(machine, lab, dht, windows):
    alice, home = reach.host(lab.home("cone"), "--room", "friday"), lab.home("cone")
    with home.entered():
        wine = Wine(machine, windows)
        game = wine.program("bench_udp"), "echo", "lan"
        guest = wine.relan("join", invite_of(alice.relan), "--name", "Jörg", "--", *game)
    guest.says("the room is saved", SLOW)
    guest.says(r"(?m)^ready\s*$", SLOW)
    alice.relan.popen.terminate()
    guest.says("you are the room's host now")
    bob = lab.home("cone").play("join", invite_of(alice.relan), "--name", "bob")
    flow = machine.keep(Flow(bob.udp(), ("10.0.0.2", ECHO_PORT), size=ECHO_SIZE))
    flow.carries_on()
    flow.stop()
    bob.relan.says(r"Jörg \(10\.0\.0\.2\) is here")
    bob.leave()
    with home.entered():
        wine.relan("rooms").says(r"friday: you are Jörg \(10\.0\.0\.2\)", SLOW)
