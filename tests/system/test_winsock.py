"""Runs the WinSock conformance table (tests/winsock) on each librelan network, and on Wine as a reference."""

import re

import pytest
from rig.machine import HOST_NAME
from rig.invites import CODE, OTHER_CODE, keyed_invite
from rig.ipv6 import icmp6, on_lan, tcp6
from rig.members import in_rooms
from rig.ports import CHECKOUT, make_lan, run_guest

TABLE = CHECKOUT / "tests" / "winsock"
ECHO_REQUEST = b"\x80\0\0\0\0\0\0\1hello"
SLOW = 300  # timeout in seconds, for steps that normally take about ten


def assert_agrees(table, platform=None):
    """Asserts that the failing cases are exactly those that differences.txt lists for `platform`."""
    status = table.wait(SLOW)
    output = table.stdout
    passed = re.findall(r"(?m)^ok (\w+)$", output)
    failed = dict(re.findall(r"(?m)^FAIL (\w+): (.*)$", output))
    known = set(re.findall(rf"(?m)^{platform} (\w+)$", (TABLE / "differences.txt").read_text()))
    counts = re.search(rf"(?m)^{len(passed)} passed, {len(failed)} failed, .*", output)
    assert counts, "the table did not finish"
    print(counts[0])
    assert {name: why for name, why in failed.items() if name not in known} == {}
    assert known - set(failed) == set(), "these no longer differ"
    assert len(passed) >= 150
    assert status == (1 if failed else 0)


def test_in_a_simulated_room(machine, ports):
    assert_agrees(machine.start(ports / "winsock_table", "sim"))


@in_rooms("keyed", "plain")
def test_on_a_relay(machine, ports, room):
    assert_agrees(machine.start(ports / "winsock_table", "relay", room.url))


def test_on_real_sockets(machine, ports):
    make_lan(machine)
    assert_agrees(machine.start(ports / "winsock_table", "real"), "real")


def test_in_wasm_in_a_simulated_room(machine, ports):
    assert_agrees(run_guest(machine, ports, "winsock_table", {"mode": "sim"}))


@pytest.mark.slow
def test_in_wasm_on_a_relay(machine, ports, room):
    assert_agrees(run_guest(machine, ports, "winsock_table", {"mode": "relay", "url": room.url}))


@pytest.mark.slow
def test_on_wine(machine, request):
    make_lan(machine)
    # With Debian's hosts file, Wine would resolve the machine's own name to 127.0.1.1.
    machine.cover("/etc/hosts", f"127.0.0.1 localhost\n192.168.77.5 {HOST_NAME}\n")
    wine = request.getfixturevalue("wine")
    assert_agrees(wine.start(wine.program("table", 64), "system"), "wine")


@pytest.mark.slow
def test_through_the_dll_of_each_width(wine, room):
    for bits, code in ((32, CODE), (64, OTHER_CODE)):
        table = wine.join(keyed_invite(room.base, code), "alice", wine.program("table", bits), "relan")
        assert_agrees(table)
        assert int(table.says(r"relan answered (\d+) calls")[1]) > 5000
        for refused in ("WSASetServiceA", "the socket option SO_SNDLOWAT", "the I/O control SIO_FLUSH"):
            assert table.stderr.count(f"the game asked for {refused}, which relan does not offer") == 1


@pytest.mark.slow
def test_children_of_the_other_width_take_over_ipv6_connections_from_a_linux_game(wine, room, alice):
    parent = wine.join(room.url, "bob", wine.program("socket_heir", 32), wine.program("socket_heir", 64))
    parent.says("listening", SLOW)
    bob = "fe80::aff:fe00:2"
    pinger = icmp6(alice)
    pinger.sendto(ECHO_REQUEST, on_lan(alice, bob, 0))
    assert pinger.recv(99)[6:] == ECHO_REQUEST[6:]
    for way in ("inherited", "shared", "duplicated"):
        stream = tcp6(alice)
        stream.connect(on_lan(alice, bob, 4000))
        stream.sendall(b" socket")
        with stream.makefile("rb") as answer:
            assert answer.read() == f"{way} socket".encode()
    assert parent.wait(SLOW) == 0
