"""Tests that each name by which a game's machine calls itself leads the other members to that machine."""

import os
import signal
import socket
import struct
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from rig import sandbox
from rig.machine import HOST_NAME
from rig.waiting import wait_until


def own_names(member):
    """Returns the names that a game can find for its machine."""
    name = member.call("socket.gethostname")
    return {
        name,
        name + ".local",
        member.call("socket.getfqdn"),
        member.call("os.getenv", "HOSTNAME"),
        member.run("hostname", "--fqdn").strip(),
        member.run("uname", "-n").strip(),
        member.call("read", "/proc/sys/kernel/hostname").strip(),
    }


def test_a_server_that_advertises_its_host_name_is_reached(alice, bob):
    """Freeciv's server answers a search of the LAN with the result of gethostname()."""
    listener, searcher = alice.listen(5556), bob.udp(4556)
    alice.udp().sendto(alice.call("socket.gethostname").encode(), ("255.255.255.255", 4556))
    address = bob.resolve(searcher.recv(99).decode())
    assert address == "10.0.0.1"
    with bob.connect(address, 5556), alice.accept(listener) as served:
        assert served.getpeername()[0] == "10.0.0.2"


@pytest.mark.parametrize("machine_name", ["steamdeck", "steamdeck.home.arpa"])
def test_machines_with_one_factory_name_and_one_login_find_each_other(machine, room, machine_name):
    socket.sethostname(machine_name)
    environment = {"USER": "deck", "HOSTNAME": machine_name}
    decks = [machine.play("join", room.url, environment=environment) for _ in range(2)]
    decks[0].relan.says("deck-2 .* joined")
    for deck, address in zip(decks, ("10.0.0.1", "10.0.0.2"), strict=True):
        for name in own_names(deck):
            for asker in decks:
                assert asker.call("socket.gethostbyname_ex", name)[2] == [address], name
    assert socket.gethostname() == machine_name


def test_the_file_with_the_host_name_agrees_and_the_machines_own_is_untouched(machine, room):
    etc = machine.new_folder("etc")
    (etc / "hosts").write_text("127.0.0.1 localhost\n")
    (etc / "hostname").write_text("a-long-factory-name\n")
    sandbox.bind(etc, "/etc")
    assert room.join("alice").call("read", "/etc/hostname") == "alice\n"
    assert (etc / "hostname").read_text() == "a-long-factory-name\n"


def x_cookie(host, secret):
    """Returns an entry of an X authority file, for every display of the local host `host`."""
    fields = (host.encode(), b"", b"MIT-MAGIC-COOKIE-1", secret)
    return struct.pack(">H", 256) + b"".join(struct.pack(">H", len(field)) + field for field in fields)


@pytest.fixture
def display(machine):
    """The name of a display that needs the cookie in ~/.Xauthority."""
    sandbox.replace_tmp(keep=[machine.tools])
    os.mkdir("/tmp/.X11-unix")
    os.chmod("/tmp/.X11-unix", 0o1777)
    cookie, accepted = x_cookie(HOST_NAME, os.urandom(16)), machine.write("accepted", "")
    accepted.write_bytes(cookie)
    # A shared home folder also has the cookies of other machines, and one may have the player's name.
    machine.write(".Xauthority", "", 0o600).write_bytes(x_cookie("alice", bytes(16)) + cookie)
    screen = machine.start("Xvfb", "-displayfd", "1", "-auth", accepted, "-noreset", "-nolisten", "tcp")
    return ":" + screen.says(r"(?m)^(\d+)\n")[1]


def opens_display(member, *variables):
    return member.call("run", "env", *variables, "xdotool", "getmouselocation")[0] == 0


@pytest.mark.parametrize("file", [".Xauthority", "named-by-a-variable"])
def test_the_display_still_accepts_the_game(machine, display, room, file):
    original = (machine.home / ".Xauthority").rename(machine.home / file)
    before = original.read_bytes()
    environment = {"DISPLAY": display} | ({} if file == ".Xauthority" else {"XAUTHORITY": str(original)})
    alice = machine.play("join", room.url, "--name", "alice", environment=environment)
    assert opens_display(alice)
    assert not opens_display(alice, f"XAUTHORITY={original}"), "the display must need a cookie"
    copy = Path(alice.call("os.getenv", "XAUTHORITY"))
    assert (copy.stat().st_mode & 0o077, copy.parent.stat().st_mode & 0o077) == (0, 0)
    assert original.read_bytes() == before


def test_a_rename_during_the_game_changes_the_host_name_and_keeps_the_display(machine, display, room):
    alice = machine.play("join", room.url, "--name", "alice", environment={"DISPLAY": display})
    alice.relan.signal(signal.SIGSTOP)
    room.relay.signal(signal.SIGKILL)
    room.relay.wait()
    machine.serve(port=urlsplit(room.base).port)
    namesake = room.join("alice")
    alice.relan.signal(signal.SIGCONT)
    wait_until(lambda: alice.call("socket.gethostname") == "alice-32", "the new host name")
    wait_until(lambda: namesake.resolve("alice-32") == "10.0.0.32", "the new name to resolve")
    assert opens_display(alice)
