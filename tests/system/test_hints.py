"""Tests that a game which works gets no hint. test_inspection.py has the hints that must appear."""

import json
import subprocess

from rig.members import hints_of
from rig.waiting import wait_until

EVERYONE = "255.255.255.255"


def test_a_game_that_searches_and_then_serves_gets_no_hint(alice, bob, carol):
    """Frozen Bubble and Blobby Volley search the LAN before they host. Any member may host."""
    hosts = {alice: 1511, bob: 1234}
    for host, port in hosts.items():
        host.udp().sendto(b"any server?", (EVERYONE, port))
        host.udp(port)
    bystanders = [host.udp(5000) for host in hosts]
    carol.udp().sendto(b"any server?", (EVERYONE, 2342))
    carol.relan.says("hint: the game searched on UDP 2342")
    # The hosts' searches are older than carol's, so a relan that delivers this has judged its own.
    carol.udp().sendto(b"later", (EVERYONE, 5000))
    assert [bystander.recv(100) for bystander in bystanders] == [b"later", b"later"]
    for host in hosts:
        host.leave()
    assert hints_of(alice.relan, bob.relan) == []


def test_looking_up_a_member_gets_no_hint(room, alice):
    relan = room.start("getent", "hosts", "alice")
    assert (relan.wait(), "alice" in relan.stdout.split()) == (0, True)
    assert hints_of(relan) == []


def test_a_guest_whose_server_announces_itself_gets_no_hint_while_it_runs(alice, bob, carol):
    """carol's listener is on her loopback, so she serves nobody."""
    bob.listen(25565)
    local = carol.tcp()
    local.bind(("127.0.0.1", 25565))
    local.listen()
    bystander = bob.udp(5000)
    for member in (bob, carol):
        member.udp().sendto(b"my game", (EVERYONE, 4445))
    carol.relan.says("hint: the game searched on UDP 4445")
    carol.udp().sendto(b"later", (EVERYONE, 5000))
    assert bystander.recv(100) == b"later" and hints_of(bob.relan) == []


def test_each_game_of_relan_run_is_judged_by_itself(machine, room, alice):
    alice.listen(7000)
    bob = machine.relan("join", room.url, "--name", "bob", stdin=subprocess.PIPE)  # a shell
    bob.says("this shell is on")

    def run(script):
        machine.relan("run", "--room", bob.pid, "--", *machine.python, "-c", "import socket;" + script).wait()

    run("socket.create_connection(('alice', 7000))")
    wait_until(lambda: not running_of(machine, "bob"), "the end of the first game")
    run("socket.create_connection(('alice', 7001))")
    bob.says("hint: 10.0.0.1 refused TCP 7001")


def running_of(machine, name):
    status = machine.relan("status", "--json")
    assert status.wait() == 0
    return next(each["running"] for each in json.loads(status.stdout)["rooms"] if each["name"] == name)
