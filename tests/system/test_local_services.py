"""Tests the ways from the game to the machine's own services: Steam, --allow-local, display, bus and sound.

The services are the test's own, in the network namespace where relan starts. Steam's client is a mock.
"""

import os
import signal
import socket
import subprocess

import pytest
from rig import sandbox
from rig.members import hints_of
from rig.processes import is_stopped
from rig.system_bus import name_the_player
from rig.traffic import has_input, noise, port_of, read_to_end, transfer
from rig.waiting import wait_until

STEAM_PORT = 57343
FAR = "192.0.2.10"
COOKIE = "00112233445566778899aabbccddeeff"
# Both messages are queued before relan reads, because relan is stopped meanwhile.
SENDER = """
import socket, sys
stream = socket.socket(socket.AF_UNIX)
stream.connect("\\0/tmp/a,b")
input()
stream.send(b"plain")
socket.send_fds(stream, [b"file"], [sys.stdout.fileno()])
print("sent", flush=True)
input()
"""


def service_on(machine, port=0, address="127.0.0.1"):
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    return machine.keep(socket.create_server((address, port), family=family, backlog=1024))


def join_with(machine, room, environment, *options):
    return machine.play("join", room.url, *options, environment=environment)


def assert_reaches(machine, member, service):
    near = member.connect("127.0.0.1", port_of(service))
    far = machine.keep(service.accept()[0])
    transfer(near, far, noise(1_000_000))
    near.shutdown(socket.SHUT_WR)
    assert read_to_end(far) == b""
    transfer(far, near, noise(1_000_000))
    far.close()
    assert read_to_end(near) == b""


def assert_refused(member, address, port):
    with pytest.raises(ConnectionRefusedError):
        member.connect(address, port)


def test_a_game_that_steam_started_reaches_steam_and_no_member_does(machine, room, alice):
    steam, other, unrelated = service_on(machine, STEAM_PORT), service_on(machine), service_on(machine)
    deck = join_with(machine, room, {"SteamGameId": "480", "Steam3Master": f"127.0.0.1:{port_of(other)}"})
    for service in (steam, other):
        assert_reaches(machine, deck, service)
        assert_refused(alice, deck.address, port_of(service))
        assert not has_input(service)
    assert hints_of(deck.relan) == []
    assert_refused(deck, "127.0.0.1", port_of(unrelated))


def test_otherwise_steam_is_out_of_reach_and_a_hint_names_it(machine, alice):
    steam = service_on(machine, STEAM_PORT)
    for _ in range(2):
        assert_refused(alice, "127.0.0.1", STEAM_PORT)
    alice.relan.says(f"hint: the game tried to reach Steam's client.* --allow-local {STEAM_PORT}\n")
    status = machine.relan("status")
    assert status.wait() == 0 and "hint: the game tried to reach Steam" in status.stdout
    alice.leave()
    assert len(hints_of(alice.relan)) == 1 and not has_input(steam)


def test_a_refused_port_gets_a_hint_only_if_the_machine_listens_there(machine, alice):
    service = service_on(machine)
    for port in (9, STEAM_PORT):
        assert_refused(alice, "127.0.0.1", port)
    assert_refused(alice, "127.0.0.1", port_of(service))
    alice.relan.says(f"hint: .* --allow-local {port_of(service)}\n")
    assert len(hints_of(alice.relan)) == 1


def test_allow_local_opens_each_port_to_the_game_alone(machine, room, alice):
    services = service_on(machine), service_on(machine, address="::1")
    options = [word for service in (*services, services[0]) for word in ("--allow-local", port_of(service))]
    bob = room.join("bob", *options)
    for service in services:
        assert_reaches(machine, bob, service)
        assert_refused(alice, bob.address, port_of(service))
        assert not has_input(service)
    assert hints_of(bob.relan) == []


def test_an_allowed_service_that_is_down_gets_a_hint_and_may_start_later(machine, room):
    alice = room.join("alice", "--allow-local", 4000)
    with pytest.raises(ConnectionResetError):
        alice.connect("127.0.0.1", 4000).recv(1)
    alice.relan.says("hint: .* TCP port 4000 of this computer, but nothing answers")
    assert_reaches(machine, alice, service_on(machine, 4000))


def test_connections_above_the_limit_wait_and_every_socket_is_closed(machine, room):
    service = service_on(machine)
    alice = room.join("alice", "--allow-local", port_of(service))
    files = min(alice.relan.open_files for _ in range(20))  # relan also reads files in /proc, briefly
    clients = [alice.connect("127.0.0.1", port_of(service)) for _ in range(140)]
    servers = [machine.keep(service.accept()[0]) for _ in range(128)]
    wait_until(lambda: alice.relan.open_files == files + 2 * 128, "128 connections")
    for stream in clients + servers:
        stream.close()
    for _ in range(12):
        service.accept()[0].close()
    wait_until(lambda: alice.relan.open_files == files, "the sockets to close")


@pytest.mark.parametrize("port", ["0", "65536", "steam"])
def test_a_bad_port_is_a_usage_error(machine, port):
    relan = machine.relan("host", "--lan", "--allow-local", port, "--", "true")
    assert relan.wait() == 2 and "--allow-local" in relan.stderr


@pytest.mark.parametrize(
    ("listening", "display"),
    [
        ("-nolisten unix", ":10"),
        ("-nolisten local", ":10"),
        ("-nolisten unix -nolisten local -listen tcp", "localhost:10.0"),  # as under ssh -X
        ("-nolisten unix -nolisten local -listen tcp", FAR + ":10"),
    ],
    ids=["abstract", "file", "loopback", "other host"],
)
def test_the_x_display_opens_with_its_cookie(machine, room, alice, listening, display):
    sandbox.replace_tmp(keep=[machine.tools])
    os.mkdir("/tmp/.X11-unix")
    os.chmod("/tmp/.X11-unix", 0o1777)
    machine.add_adapter("lan0", FAR + "/24")
    assert machine.start("xauth", "add", display, ".", COOKIE).wait() == 0
    cookies = machine.home / ".Xauthority"
    machine.start("Xvfb", ":10", "-noreset", "-displayfd", "1", "-auth", cookies, *listening.split()).says(
        "10\n"
    )
    bob = join_with(machine, room, {"DISPLAY": display})
    assert "dimensions:" in bob.run("xdpyinfo")
    assert bob.call("run", "env", "XAUTHORITY=/dev/null", "xdpyinfo")[0] != 0
    assert_refused(alice, bob.address, 6010)
    assert hints_of(bob.relan) == []


def test_descriptors_cross_an_abstract_socket_with_their_own_bytes(machine, room):
    server = machine.keep(socket.socket(socket.AF_UNIX))
    server.bind("\0/tmp/a,b")
    server.listen()
    environment = {"DBUS_SESSION_BUS_ADDRESS": "unix:abstract=/tmp/a%2Cb,guid=00"}
    game = room.start(*machine.python, "-c", SENDER, environment=environment, stdin=subprocess.PIPE)
    stream = machine.keep(server.accept()[0])
    game.signal(signal.SIGSTOP)
    wait_until(lambda: is_stopped(game.pid), "relan to stop")
    os.write(game.popen.stdin.fileno(), b"\n")
    game.says("sent")
    game.signal(signal.SIGCONT)
    for byte in b"plain":
        assert socket.recv_fds(stream, 1, 1)[:2] == (bytes([byte]), [])
    first, (file,), _, _ = socket.recv_fds(stream, 1, 1)
    os.write(file, first + stream.recv(3) + b" arrived")
    os.close(file)
    game.says("file arrived")


@pytest.mark.parametrize("address", ["unix:abstract=/tmp/dbus-test", "tcp:host=localhost,port=0"])
def test_the_session_bus_answers(machine, room, address):
    name_the_player(machine)
    policy = '<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/></policy>'
    config = machine.write("session.conf", f"<busconfig><listen>{address}</listen>{policy}</busconfig>")
    daemon = machine.start("dbus-daemon", f"--config-file={config}", "--nofork", "--print-address")
    alice = join_with(machine, room, {"DBUS_SESSION_BUS_ADDRESS": daemon.says(r"(?m)^(\S+guid=\w+)\n")[1]})
    call = "dbus-send --session --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.GetId"
    assert "string" in alice.run(*call.split())


def test_a_sound_server_on_loopback_is_reached_and_one_elsewhere_gets_a_hint(machine, room):
    near = join_with(machine, room, {"PULSE_SERVER": "{other}unix:/nowhere tcp:localhost"})
    assert_reaches(machine, near, service_on(machine, 4713))
    assert hints_of(near.relan) == []
    far = join_with(machine, room, {"PULSE_SERVER": f"tcp:{FAR}:4713"})
    far.relan.says(f"hint: your sound server .* is on {FAR}, .* add --internet")


@pytest.mark.by_hand
def test_pulseaudio_answers_on_loopback(machine, room):
    name_the_player(machine)
    module = "module-native-protocol-tcp listen=127.0.0.1 port=4714"
    options = ["-n", "--exit-idle-time=-1", "--log-level=info", "--log-target=stderr", "-L", module]
    machine.start("pulseaudio", *options).says("Daemon startup complete")
    alice = join_with(machine, room, {"PULSE_SERVER": "tcp:127.0.0.1:4714"})
    assert "Server Name: pulseaudio" in alice.run("pactl", "info")


@pytest.mark.by_hand
def test_the_wayland_display_opens(machine, room):
    runtime = machine.environment["XDG_RUNTIME_DIR"]
    machine.start("weston", "--backend=headless-backend.so", "--socket=wayland-7")
    wait_until(lambda: os.path.exists(f"{runtime}/wayland-7"), "the compositor")
    alice = join_with(machine, room, {"WAYLAND_DISPLAY": "wayland-7"})
    assert "wl_compositor" in alice.run("wayland-info")


def test_a_game_starts_where_proc_is_that_of_another_pid_namespace(machine, room):
    relan = machine.start("unshare", "-Ucpf", machine.binary, "join", room.url, "--", "echo", "started")
    assert relan.wait() == 0 and relan.stdout == "started\n"
