"""Tests games that come with a runtime of their own: a real Flatpak, and bubblewrap as Steam uses it."""

import platform
import shutil
import socket
import subprocess

import pytest
from rig.members import hints_of
from rig.system_bus import name_the_player, replace_run, start_system_bus

ARCH = platform.machine()
RUNTIME = "[Runtime]\nname=org.example.Platform\n"
APP = f"""[Application]
name=org.example.Game
runtime=org.example.Platform/{ARCH}/master
command=busybox

[Context]
shared=network;
"""
# The game waits for a line, so that the member whom it calls can join after the game has started.
CALL_BOB = "echo ready; read line; busybox hostname | busybox nc bob 4000"


def assert_reaches_a_later_member(room, game):
    game.says("ready")
    bob = room.join("bob")
    listener = bob.listen(4000)
    game.says("bob .* joined")
    game.popen.stdin.write(b"\n")
    game.popen.stdin.flush()
    with bob.accept(listener) as stream:
        assert stream.recv(99) == b"alice\n"
    assert game.wait() == 0 and hints_of(game) == []


def install_flatpak_game(machine):
    """Builds and installs the smallest runtime and app, which hold only a static BusyBox."""
    steps = f"""
        mkdir -p runtime/usr/bin runtime/files app/files app/export
        cp {shutil.which("busybox")} runtime/usr/bin
        printf '{RUNTIME}' > runtime/metadata
        printf '{APP}' > app/metadata
        flatpak build-export --disable-sandbox --runtime repo runtime
        flatpak build-export --disable-sandbox repo app
        flatpak --user remote-add --no-gpg-verify local repo
        flatpak --user install --noninteractive local org.example.Game
    """
    assert machine.start("sh", "-ec", steps).wait() == 0


@pytest.mark.slow
def test_a_flatpak_game_knows_the_members_names(machine, room):
    replace_run()
    name_the_player(machine)
    start_system_bus(machine)
    # The desktop's session bus starts flatpak-session-helper, which gives apps the machine's /etc/hosts.
    bus = machine.start("dbus-daemon", "--session", "--nofork", "--print-address")
    machine.environment["DBUS_SESSION_BUS_ADDRESS"] = bus.says(r"unix:\S+")[0]
    install_flatpak_game(machine)
    flatpak = ["flatpak", "run", "org.example.Game"]
    outside = machine.start(*flatpak, "readlink", "/etc/hosts")
    assert outside.wait() == 0 and "/run/host/monitor" in outside.stdout
    game = room.start(*flatpak, "sh", "-c", CALL_BOB, options=["--name", "alice"], stdin=subprocess.PIPE)
    assert_reaches_a_later_member(room, game)


def test_a_game_in_a_container_like_steams_knows_the_members_names(room):
    container = ["bwrap", "--proc", "/proc", "--dev-bind", "/dev", "/dev"]
    for path in ("/etc/hosts", "/etc/resolv.conf"):
        container += ["--ro-bind", path, path]
    container += ["--ro-bind", shutil.which("busybox"), "/usr/bin/busybox", "busybox"]
    game = room.start(*container, "sh", "-c", CALL_BOB, options=["--name", "alice"], stdin=subprocess.PIPE)
    assert_reaches_a_later_member(room, game)


def test_an_appimage_is_told_to_unpack_itself(alice):
    assert alice.run("printenv", "APPIMAGE_EXTRACT_AND_RUN") == "1\n"


@pytest.mark.parametrize("command", ["join", "run"])
def test_what_cannot_run_in_the_room_gets_a_hint(machine, room, command):
    snap = machine.home / "snapped-game"
    snap.symlink_to(machine.write("snap", "#!/bin/sh\n", 0o755))
    appimage = machine.write("old.AppImage", "", 0o755)
    with open("/bin/true", "rb") as program:
        elf = program.read()
    appimage.write_bytes(elf[:8] + b"AI\x01" + elf[11:])
    steam = machine.write("steam", "#!/bin/sh\n", 0o755)
    machine.keep(socket.create_server(("127.0.0.1", 57343)))
    if command == "run":
        room.join("alice")
    for game, words in [(snap, "is a snap"), (appimage, "old format"), (steam, "Steam is already running")]:
        relan = room.start(game) if command == "join" else machine.relan("run", "--", game)
        relan.wait()
        (hint,) = hints_of(relan)
        assert words in hint
