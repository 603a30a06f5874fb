"""Tests saved rooms, and a room whose host ends, on one LAN with no way to the DHT."""

import json
import shlex
import signal
import stat

import pytest
from rig.lab import rooms
from rig.members import Puppet, invite_of
from rig.traffic import assert_lan_works
from rig.waiting import wait_until


@pytest.fixture
def desks(lab):
    """Three computers in one home."""
    first = lab.home("no-udp")
    return first, lab.housemate(first), lab.housemate(first)


def saved_files(node):
    return list((node.folder / ".config/relan/rooms").glob("*.json"))


def output_of(node, *words, status=0):
    command = node.relan(*words)
    assert command.wait() == status, command.stderr
    return command.stdout + command.stderr


def mac_of(puppet):
    return next(each["address"] for name, each in puppet.adapters().items() if name != "lo")


def sees(puppet, other, name):
    wait_until(lambda: puppet.resolve(name) == other.address, f"{name} to be seen")


def test_players_keep_name_address_and_mac_whoever_comes_first(desks):
    alice = rooms.host(desks[0], "--lan", "--room", "friday night")
    bob, carol = rooms.join(desks[1], alice), rooms.join(desks[2], alice, name="carol")
    assert shlex.split(carol.relan.says("Next time, write: (.*)\n")[1]) == ["relan", "join", "friday night"]
    macs = [mac_of(each) for each in (alice, bob, carol)]
    for player in (carol, bob, alice):
        player.leave()
    assert [stat.S_IMODE(path.stat().st_mode) for desk in desks for path in saved_files(desk)] == [0o600] * 3

    carol = desks[2].play("join", "friday", "night")
    carol.relan.says("nobody else is in the room")
    again = desks[0].play("host", "--room", "Friday Night")
    bob = desks[1].play("join", invite_of(alice.relan))
    assert invite_of(again.relan) == invite_of(alice.relan)
    assert [each.address for each in (again, bob, carol)] == ["10.0.0.1", "10.0.0.2", "10.0.0.3"]
    assert [mac_of(each) for each in (again, bob, carol)] == macs
    sees(again, carol, "carol")
    sees(carol, bob, "bob")
    assert_lan_works(again, carol)


def test_two_who_open_a_room_at_once_end_up_together(machine, desks):
    alice = rooms.host(desks[0], "--lan", "--room", "friday")
    rooms.join(desks[1], alice).leave()
    alice.leave()
    players = Puppet(machine), Puppet(machine)
    started = [
        desk.relan("join", "friday", "--", *each.command) for desk, each in zip(desks, players, strict=False)
    ]
    alice, bob = (each.attach(relan) for each, relan in zip(players, started, strict=True))
    assert (alice.address, bob.address) == ("10.0.0.1", "10.0.0.2")
    sees(alice, bob, "bob")
    sees(bob, alice, "alice")
    assert_lan_works(alice, bob)


@pytest.mark.parametrize("death", [signal.SIGKILL, signal.SIGTERM])
def test_a_guest_takes_over_and_the_invite_still_works(machine, lab, desks, death):
    alice = rooms.host(desks[0], "--lan")
    bob, carol = rooms.join(desks[1], alice), rooms.join(desks[2], alice, name="carol")
    listener = carol.listen(7000)
    near, far = bob.connect(carol.address, 7000), carol.accept(listener)
    alice.relan.signal(death)
    alice.relan.wait()
    near.sendall(b"on")
    bob.relan.says("you are the room's host now")
    carol.relan.says("another player is the room's host now")
    assert far.recv(2) == b"on"
    dave = rooms.join(lab.housemate(desks[0]), alice, name="dave")
    assert dave.address not in (bob.address, carol.address)
    assert_lan_works(dave, carol)
    assert not [path for desk in desks for path in saved_files(desk)]


def test_rooms_lists_and_forgets(lab):
    node = lab.public()
    assert "no saved room" in output_of(node, "rooms")
    assert "neither an invite nor" in output_of(node, "join", "friday", status=2)
    assert "cannot be one" in output_of(node, "host", "--room", "../friday", status=2)
    host = node.relan("host", "--lan", "--room", "friday", "--name", "alice", "--", "true")
    assert host.wait() == 0
    assert output_of(node, "rooms") == "friday: you are alice (10.0.0.1)\n"
    assert invite_of(host) in output_of(node, "rooms", "--invites")
    assert "no external relay" in output_of(node, "host", "--room", "friday", "--relay", "ws://a", status=2)
    assert "no saved room 'monday'" in output_of(node, "rooms", "forget", "monday", status=1)
    assert "Forgot" in output_of(node, "rooms", "forget", "friday")
    assert saved_files(node) == []


def test_a_saved_room_on_a_relay_keeps_addresses_too(lab, server):
    homes = lab.home(), lab.home()
    alice = rooms.host(homes[0], "--room", "friday", *rooms.relay_option(server))
    rooms.join(homes[1], alice).leave()
    alice.leave()
    bob, alice = homes[1].play("join", "friday"), homes[0].play("host", "--room", "friday")
    assert (alice.address, bob.address) == ("10.0.0.1", "10.0.0.2")
    assert_lan_works(alice, bob)


def test_a_write_that_is_cut_off_leaves_the_saved_room_whole(machine):
    host = ["host", "--listen", "127.0.0.1:0", "--room", "friday"]
    assert machine.relan(*host, "--name", "alice", "--", "true").wait() == 0
    (path,) = (machine.home / ".config/relan/rooms").iterdir()
    before = path.read_bytes()
    # At this file size the kernel kills relan with SIGXFSZ, in the middle of the write.
    limit = f"--fsize={len(before) - 1}"
    crashed = machine.start("prlimit", limit, machine.binary, "join", "friday", "--name", "alice2", "--quiet")
    assert crashed.wait() == -signal.SIGXFSZ
    assert [len(each.read_bytes()) for each in path.parent.iterdir() if each != path] == [len(before) - 1]
    assert path.read_bytes() == before and json.loads(before)["version"] == 1
    listed = machine.relan("rooms")
    assert (listed.wait(), listed.stdout, listed.stderr) == (0, "friday: you are alice (10.0.0.1)\n", "")


def new_invite(machine, host):
    command = machine.relan("invite", "--new", "--room", host.relan.pid)
    assert command.wait() == 0
    return command


def test_a_friend_who_missed_a_new_invite_gets_name_and_address_back(machine, desks):
    alice = rooms.host(desks[0], "--lan", "--room", "friday")
    bob = rooms.join(desks[1], alice, name="Jörg")
    bob.relan.says("room is saved")
    bob.leave()
    bob = desks[1].play("join", invite_of(new_invite(machine, alice)))
    bob.relan.says("leave and write: relan join friday")
    bob.leave()
    desks[1].play("join", "friday").relan.says(r"you are Jörg \(10\.0\.0\.2\)")


def test_a_player_with_no_direct_neither_hosts_nor_follows_to_another_computer(machine, desks):
    alice = rooms.host(desks[0], "--lan")
    bob = rooms.join(desks[1], alice, "--no-direct")
    carol = rooms.join(desks[2], alice, name="carol")
    alice.end_game()
    bob.relan.says("alice .* left")
    refused = machine.relan("invite", "--new", "--room", bob.relan.pid)
    assert refused.wait() == 1 and "--no-direct is to hide" in refused.stderr
    bob.leave()
    rooms.join(desks[1], alice, "--no-direct", name="dave")
    carol.relan.says("dave .* joined")
    assert "need the line too: dave" in new_invite(machine, carol).stdout
