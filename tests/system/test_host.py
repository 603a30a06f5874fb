"""Tests `relan host`: the invitation that it prints, and its built-in relay."""

import os
import re
import signal
import socket
import subprocess

import pytest
from rig import sandbox
from rig.invites import OTHER_CODE, hosted_invite, keyed_invite
from rig.members import Room, invite_of
from rig.peers import wait_for_peer
from rig.refusals import GAME, assert_refuses
from rig.traffic import assert_lan_works


def host_and_room(machine, *options):
    host = machine.play("host", "--name", "alice", *options)
    return host, Room(machine, invite_of(host.relan))


def test_a_friend_joins_by_the_invite(machine):
    host, room = host_and_room(machine)
    assert re.fullmatch(r"relan://127\.0\.0\.1:9000/[0-9a-z]{38}", room.url)
    bob = room.join("bob")
    assert_lan_works(host, bob)
    assert host.relan.stdout == ""
    code = room.url.rsplit("/", 1)[1]
    assert host.relan.stderr.count(code) == 1
    assert code not in bob.relan.stderr + host.run("env") + bob.run("env")
    assert "not encrypted" not in host.relan.stderr + bob.relan.stderr


def test_a_plain_room_says_once_that_it_is_not_encrypted_even_if_quiet(machine):
    host, room = host_and_room(machine, "--plain")
    assert re.fullmatch(r"ws://127\.0\.0\.1:9000/[0-9a-z]{16}-[0-9a-z]{16}", room.url)
    bob = room.join("bob", "--quiet")
    assert_lan_works(host, bob)
    assert [member.relan.stderr.count("not encrypted") for member in (host, bob)] == [1, 1]


@pytest.mark.parametrize(
    ("option", "ports"), [("--lan", "TCP and UDP port 9000"), ("--plain", "TCP port 9000")]
)
def test_it_names_the_ports_for_the_firewall(machine, option, ports):
    machine.add_adapter("wlan0", "203.0.113.5/24")
    host_and_room(machine, option)[0].relan.says(f"if your firewall lets {ports} in")


def test_the_invite_has_the_address_on_the_default_route(machine):
    machine.add_adapter("docker0", "172.17.0.1/16")
    machine.add_adapter("wlan0", "192.168.1.5/24")
    sandbox.ip("route add default dev wlan0")
    host, room = host_and_room(machine)
    assert room.url == hosted_invite(("192.168.1.5", 9000), code=room.url.removeprefix("relan://")[:32])
    assert_lan_works(host, room.join("bob"))


@pytest.mark.parametrize(("value", "cause"), [("dht.example", "no port"), ("[::1]:1", "IPv4 only")])
def test_a_bad_list_of_dht_nodes_is_refused(machine, value, cause):
    machine.add_adapter("wlan0", "192.168.1.5/24")
    for words in (["host"], ["join", hosted_invite(("192.168.1.5", 9000))]):
        relan = machine.relan(*words, *GAME, environment={"RELAN_DHT": value})
        assert_refuses(relan, 1, "bad RELAN_DHT", cause)


def test_no_direct_says_what_it_cannot_hide(machine, room):
    host, made = host_and_room(machine, "--no-direct")
    host.relan.says("--no-direct cannot hide your IP address")
    made.join("bob", "--no-direct").relan.says("except whoever runs the relay at 127.0.0.1:9000")
    hidden, _ = host_and_room(machine, "--no-direct", "--relay", room.base)
    assert "cannot hide" not in hidden.relan.stderr


def test_a_second_host_on_the_machine_gets_another_port_and_room(machine):
    (_, first), (host, second) = host_and_room(machine), host_and_room(machine)
    assert set(first.url.split("/")[2:]).isdisjoint(second.url.split("/")[2:])
    assert_lan_works(host, second.join("bob"))


def test_the_built_in_relay_serves_no_other_room(machine):
    host_and_room(machine)
    for url in (
        keyed_invite("ws://127.0.0.1:9000", OTHER_CODE),
        "ws://127.0.0.1:9000/x",
        "ws://127.0.0.1:9000/lobby",
    ):
        stranger = machine.relan("join", url, "--", "echo", "started")
        assert stranger.wait() == 1
        assert "no such room" in stranger.stderr and stranger.stdout == ""


@pytest.mark.parametrize(
    ("address", "reach"),
    [(None, "this machine only"), ("192.168.1.5", "this LAN only"), ("203.0.113.5", "anyone")],
)
def test_it_says_whom_the_address_reaches(machine, address, reach):
    if address:
        machine.add_adapter("docker0", "172.17.0.1/16")
        machine.add_adapter("wlan0", address + "/24")
        sandbox.ip("route add default dev wlan0")
    host, room = host_and_room(machine, "--lan")
    assert room.url.startswith(f"relan://{address or '127.0.0.1'}:9000/")
    host.relan.says("That address reaches " + reach)
    assert_lan_works(host, room.join("bob"))


@pytest.mark.parametrize("shell", ["sh", "bash", "zsh", "fish"])
@pytest.mark.parametrize("place", ["[::1]", "a query"])
def test_the_invite_can_be_pasted_into_a_shell(machine, room, shell, place):
    relay = room.base + "/?a=1&b=$HOME;c='*'(x)!"
    host, _ = host_and_room(machine, *(["--listen", "[::1]:0"] if place == "[::1]" else ["--relay", relay]))
    line = host.relan.says(r"(?m)^ *relan join .*")[0]
    friend = machine.start(shell, "-c", line + " --name bob -- getent hosts alice")
    assert friend.wait() == 0
    assert friend.stdout.split() == ["10.0.0.1", "alice", "alice.local"]


def test_a_room_on_an_existing_relay_outlives_its_host(machine, room):
    host, made = host_and_room(machine, "--relay", room.base)
    assert made.url.startswith(room.base.replace("ws", "relan") + "/")
    bob, carol = made.join("bob"), made.join("carol")
    host.leave()
    assert_lan_works(bob, carol)
    assert made.url.rsplit("/", 1)[1] not in room.relay.stderr, "the relay must not learn the code"


def test_the_built_in_relay_stays_up_for_those_who_play_on(machine):
    host, room = host_and_room(machine)
    bob = room.join("bob")
    host.end_game()
    host.relan.says("The relay stays up")
    carol = room.join("carol")
    assert_lan_works(bob, carol)
    bob.leave()
    assert host.relan.running
    carol.leave()
    assert host.relan.wait() == 0


@pytest.mark.parametrize("ending", ["kill -HUP $relan; wait", "trap '' TERM; kill 0"])
def test_a_signal_that_was_for_the_game_alone_leaves_the_relay_up(machine, ending):
    script = f"trap 'exit 0' HUP; read relan; sleep 0.5 & {ending}"
    host = machine.relan("host", "--", "sh", "-c", script, stdin=subprocess.PIPE)
    Room(machine, invite_of(host)).join("bob")
    os.write(host.popen.stdin.fileno(), b"%d\n" % host.pid)
    host.says("The relay stays up")


def test_ctrl_c_closes_the_lingering_relay_and_the_others_games_go_on(machine):
    host, room = host_and_room(machine)
    bob = room.join("bob")
    host.end_game()
    host.relan.says("The relay stays up")
    host.relan.signal(signal.SIGINT)
    assert host.relan.wait() == 0
    bob.relan.says("you are the room's host now")
    assert bob.resolve("bob") == bob.address


def test_guests_on_a_direct_path_play_on_without_an_external_relay_and_are_told_so(machine, room):
    bob, carol = room.join("bob", "--hold", "5"), room.join("carol")
    for one, other in ((bob, "carol"), (carol, "bob")):
        wait_for_peer(machine, one, other, "direct")
    room.relay.signal(signal.SIGINT)
    assert room.relay.wait() == 0
    for guest in (bob, carol):
        guest.relan.says("the link to the relay is down; .*UDP and IPX go on while a direct path works")
    ear = carol.udp(5000)
    bob.udp().sendto(b"still here", (carol.address, 5000))
    assert ear.recv(99) == b"still here"
    assert "lost the relay" not in bob.relan.stderr
    carol.relan.signal(signal.SIGKILL)
    bob.relan.says("lost the relay")


def test_a_port_that_is_taken_is_an_error(machine):
    taken = machine.keep(socket.create_server(("127.0.0.1", 0)))
    host = machine.relan("host", "--listen", f"127.0.0.1:{taken.getsockname()[1]}", "--", "echo", "started")
    assert host.wait() == 1
    assert "cannot listen" in host.stderr and host.stdout == ""
