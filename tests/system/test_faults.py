"""Tests start-up failures: relan must print one message with a remedy, and must not start the game."""

import errno
import signal
import socket
from pathlib import Path

import pytest
from rig import sandbox
from rig.members import Room
from rig.processes import descendants
from rig.refusals import GAME, assert_refuses
from rig.servers import Canned
from rig.stock import WebSocketServer
from rig.traffic import assert_lan_works
from rig.waiting import wait_until


@pytest.mark.parametrize(
    "url", ["", "ftp://a/b", "ws://", "ws://a:0/b", "ws://a:65536/b", "ws://[::1/b", "ws://a\x1b[2J/b"]
)
def test_a_bad_url(machine, url):
    assert_refuses(machine.relan("join", url, *GAME), 2, "bad invite", "Copy the whole invite")
    assert_refuses(machine.relan("host", "--relay", url, *GAME), 2, "bad URL", "A URL looks like ws://")


@pytest.mark.parametrize(
    ("words", "phrase"),
    [
        ("join", "invite is missing"),
        ("join ws://a/b doom", "The game goes after two dashes"),
        ("join ws://a/b --colour", "unknown option"),
        ("join ws://a/b --name a.b", "Try --name"),
        ("join ws://a/b --alias lobby", "--alias lobby.example.com=alice"),
        ("join ws://a/b --alias 1.2.3.4=bob", "only names"),
        ("host --listen 127.0.0.1:0 --relay ws://a", "cannot be used together"),
        ("join ws://a/b --hold 0", "1 to 65535"),
        ("host --token a", "--relay"),
        ("jion", "unknown command"),
    ],
)
def test_a_mistake_on_the_command_line(machine, words, phrase):
    assert_refuses(machine.relan(*words.split(), *GAME), 2, phrase, "--help")


@pytest.mark.parametrize("place", ["127.0.0.1:9", "192.0.2.1:9000", "nowhere.invalid"])
def test_an_unreachable_relay(machine, place):
    assert_refuses(machine.relan("join", f"ws://{place}/room", *GAME), 1, "cannot reach the relay", "Check")


@pytest.mark.parametrize(
    "answer", [b"", b"SSH-2.0-OpenSSH\x1b[2J\r\n\r\n", b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi"]
)
def test_a_server_that_is_no_websocket_server(machine, answer):
    server = machine.keep(Canned(answer))
    assert_refuses(machine.relan("join", f"ws://127.0.0.1:{server.port}/room", *GAME), 1, "is not a relay")


@pytest.mark.parametrize("greeting", ["hello", b"\x99hello"])
def test_a_websocket_server_that_is_no_relay(machine, greeting):
    async def greet(client):
        await client.send(greeting)
        await client.wait_closed()

    server = machine.keep(WebSocketServer(greet))
    assert_refuses(machine.relan("join", server.url, *GAME), 1, "is not a relay")


def test_a_server_that_never_answers(machine):
    mute = machine.keep(socket.create_server(("127.0.0.1", 0)))
    assert_refuses(machine.relan("join", f"ws://127.0.0.1:{mute.getsockname()[1]}/room", *GAME), 1, "Check")


def test_a_full_room(machine):
    room = machine.serve("--max-peers", "1")
    alice = room.join("alice")
    assert_refuses(machine.relan("join", room.url, *GAME), 1, "the room is full", "--max-peers")
    assert "joined" not in alice.relan.stderr


def test_a_game_that_is_not_there_or_cannot_run(machine, room, alice):
    assert_refuses(room.start("no-such-game"), 127, "game not found", "no-such-game")
    assert_refuses(room.start("./no-such-game"), 127, "game not found")
    assert_refuses(room.start(machine.write("game.exe", "MZ")), 126, "game.exe")
    assert_refuses(machine.relan("host", "--", "no-such-game"), 127, "game not found")
    assert "joined" not in alice.relan.stderr


def test_a_program_for_another_system_is_not_taken_for_a_script(machine, room, alice):
    game = room.start(machine.write("game.exe", "MZ\0\0(", 0o755), options=["--quiet"])
    assert_refuses(game, 126, "such as wine")
    alice.relan.says("left")
    assert "away" not in room.relay.stderr


BLOCKED = ["user namespaces are blocked", "Ubuntu 24.04", "scripts/install-apparmor-profile"]


def test_the_namespace_call_is_refused(machine, room):
    # The kernel refuses to create a user namespace for a process whose own IDs are unmapped.
    assert_refuses(machine.start("unshare", "--user", machine.binary, "join", room.url, *GAME), 1, *BLOCKED)


def test_the_id_map_cannot_be_written(machine, room):
    """Imitates Ubuntu, where the user namespace is created but grants no capabilities."""
    inject = ["-f", "-o", "/dev/null", "-P", "uid_map", "-e", f"inject=openat:error={errno.EACCES}"]
    no_leak_check = {"ASAN_OPTIONS": "detect_leaks=0"}  # LeakSanitizer cannot run under strace
    command = ["strace", *inject, machine.binary, "join", room.url, *GAME]
    assert_refuses(machine.start(*command, environment=no_leak_check), 1, *BLOCKED)


@pytest.mark.parametrize("call", ["io_uring_setup", "io_uring_enter"])
def test_a_relay_works_where_io_uring_is_forbidden(machine, call):
    forbid = ["strace", "-f", "-e", f"trace={call}", "-e", f"inject={call}:error=EPERM"]
    relay = machine.start(*forbid, machine.binary, "serve", "127.0.0.1:0")
    room = Room(machine, relay.says(r"listening on (ws://\S+/)")[1] + "room")
    members = [room.join(name) for name in ("alice", "bob", "carol")]
    assert_lan_works(*members[:2])
    assert relay.stderr.count("INJECTED") <= 1, "the relay does not try io_uring again"


MOCK_WINESERVER = "#!/bin/sh\necho up\nsleep 600\n"


def listen_at(machine, path):
    listener = machine.keep(socket.socket(socket.AF_UNIX))
    listener.bind(str(path))
    listener.listen()
    path.chmod(0o777)


def start_mock_wineserver(machine, folder, **settings):
    mock = machine.write("wineserver", MOCK_WINESERVER, 0o755)
    process = machine.start(mock, cwd=folder, **settings)
    process.says("up")
    return process


def test_a_game_cannot_reach_a_wineserver_outside_the_room(machine, room):
    folder = machine.new_folder("server")
    listen_at(machine, folder / "socket")
    connect = [*machine.python, "-c", f"import socket as s; s.socket(s.AF_UNIX).connect('{folder}/socket')"]
    assert room.start(*connect).wait() == 0
    # The wineserver starts while relan is waiting for the relay.
    room.relay.signal(signal.SIGSTOP)
    game = room.start(*connect)
    wait_until(
        lambda: any(has_mount(pid, "/etc/hosts", "relan") for pid in descendants(game.pid)), "the namespace"
    )
    start_mock_wineserver(machine, folder)
    room.relay.signal(signal.SIGCONT)
    assert game.wait() == 1 and "ConnectionRefusedError" in game.stderr
    assert machine.start(*connect).wait() == 0


def test_a_wineserver_that_starts_later_is_hidden_unless_it_is_the_games(machine, room):
    ours, theirs = machine.new_folder("server"), machine.new_folder("server")
    for folder in (ours, theirs):
        listen_at(machine, folder / "socket")
    mock = machine.write("wineserver", MOCK_WINESERVER, 0o755)
    script = (
        f"(cd {ours} && exec {mock}) &\n"
        f"while [ -S {theirs}/socket ]; do sleep 0.02; done\n"
        f"[ -S {ours}/socket ] && echo only theirs\n"
    )
    game = room.start("sh", "-c", script)
    game.says("(?m)^up")
    machine.start(mock, cwd=theirs)
    game.says("only theirs")


def has_mount(pid, target, source):
    return f"{source} {target} " in Path(f"/proc/{pid}/mounts").read_text()


def test_a_wineserver_that_cannot_be_hidden_keeps_the_game_from_starting(machine, room):
    folder = machine.new_folder("server")
    sandbox.mount("tmpfs", folder, "tmpfs")  # or the games of other tests would not start either
    listen_at(machine, folder / "real")
    mock = start_mock_wineserver(machine, folder)
    # relan can follow this link, but a process in the game's user namespace cannot.
    (folder / "socket").symlink_to(f"/proc/{mock.pid}/cwd/real")
    relan = room.start(*GAME[1:])
    assert relan.wait() == 1 and relan.stdout == ""
    assert f"(process {mock.pid}) could not be hidden" in relan.stderr


def test_a_wineserver_of_the_games_prefix_gets_a_warning(machine, room):
    prefix, other = str(machine.new_folder("prefix")), str(machine.new_folder("prefix"))
    folder = machine.new_folder("server")
    start_mock_wineserver(machine, folder, environment={"WINEPREFIX": prefix})
    relan = room.start("true", environment={"WINEPREFIX": prefix})
    assert relan.wait() == 0 and "wineserver" not in relan.stderr, "nothing was hidden"
    listen_at(machine, folder / "socket")
    for game, environment, warned in [
        (["true"], {"WINEPREFIX": prefix + "/"}, True),
        (["env", f"WINEPREFIX={prefix}", "true"], {}, True),
        (["true"], {"WINEPREFIX": other}, False),
        (["true"], {}, False),
    ]:
        relan = room.start(*game, environment=environment)
        assert relan.wait() == 0
        assert ("wineserver -k" in relan.stderr) == warned
