"""Tests relan.exe and its DLLs under Wine."""

import hashlib
import shutil
import socket
import subprocess
from subprocess import PIPE

import pytest
from rig import sandbox
from rig.certificates import certify, serve_tls
from rig.lab.rooms import status
from rig.invites import CODE, readdress
from rig.members import invite_of
from rig.peers import assert_only_one_is_direct
from rig.ports import type_line
from rig.proxies import Proxy
from rig.traffic import noise, read_exactly
from rig.wine import BUILD, SLOW, output_of, start_player, windows_path

pytestmark = pytest.mark.slow


def read_all(stream):
    with stream.makefile("rb") as file:
        return file.read()


@pytest.mark.conda
def test_python_discovers_and_talks_with_a_linux_program(machine, wine, room, alice):
    python = machine.new_folder("python")
    sandbox.bind(BUILD / "windows-python", python)
    finder, listener = alice.udp(4000), alice.listen(4001)
    guest = wine.join(
        room.url,
        "bob",
        windows_path(python / "python.exe"),
        "-u",
        windows_path(wine.folder / "lan.py"),
        piped=True,
    )
    guest.says("(?i)win32 desk 10.0.0.2", SLOW)
    question, sender = finder.recvfrom(100)
    assert (question, sender[0]) == (b"who hosts?", "10.0.0.2")
    finder.sendto(b"a match", sender)
    with alice.accept(listener) as stream:
        stream.sendall(hashlib.sha1(read_all(stream)).hexdigest().encode())
    guest.says("blocking: " + hashlib.sha1(bytes(range(256)) * 4096).hexdigest())

    stream = alice.accept(listener)
    assert read_exactly(stream, 18) == b"ProactorEventLoop\n"
    stream.sendall(b"welcome\n")
    finder.sendto(b"ping", ("10.0.0.2", 4002))
    assert finder.recv(100) == b"PING"
    caller, data = alice.connect("10.0.0.2", 4003), noise(500_000)
    caller.sendall(data)
    caller.shutdown(socket.SHUT_WR)
    assert read_all(caller) == data[::-1]
    for line in ("a match at 10.0.0.1 alice", "refused: 1225", "asyncio: welcome"):
        assert line in output_of(guest)
    assert "Traceback" not in guest.stdout


def test_every_way_to_a_call_leads_to_the_room_also_in_children(wine, room):
    games = {bits: wine.program("game", bits) for bits in (32, 64)}
    for bits, other in ((32, 64), (64, 32)):
        join = lambda *words: output_of(wine.join(room.url, "bob", games[bits], *words))  # noqa: B023, E731
        assert f"{bits}-bit bob is 10.0.0.1, and joining gave 0" in join("where")
        assert join("late").splitlines() == ["the plugin is on bob", "looked up: bob bob"]
        assert f"{other}-bit bob is 10.0.0.1" in join("start", f"{games[other]} where")
        assert f"{other}-bit bob is 10.0.0.1" in join("shell", f"{games[other]} where")
    launcher = wine.join(room.url, "bob", games[32], "leave", f"{games[32]} where 2500")
    assert "bob is 10.0.0.1" in output_of(launcher)
    assert "the LAN stays up" in launcher.stderr
    assert "did not use the room" not in launcher.stderr
    assert "desk is" in output_of(wine.start(games[32], "where")).lower(), "without relan it must differ"


def test_paths_words_and_exit_codes_survive_and_what_is_no_game_is_refused(machine, wine, room):
    folder = machine.new_folder("Mes jeux \u00e9t\u00e9 \u65e5\u672c")
    game = shutil.copy(wine.folder / "32" / "game.exe", folder / "Der K\u00f6nig.exe")
    words = ["two words", 'a"b', "", "back\\", "c:\\a b\\", "--name", "--", "\u00fc\u65e5"]
    said = output_of(wine.join(room.url, "bob", windows_path(game), "words", *words))
    assert said.splitlines()[1:] == [f"word [{word}]" for word in words]
    brief = wine.join(room.url, "bob", "Der K\u00f6nig", "exit", 42, cwd=folder)
    assert (output_of(brief, 42), "did not use the room" in brief.stderr) == ("", True)

    whole = game.read_bytes()
    files = {"a.txt": b"hello", "dos.exe": b"MZ" + bytes(99), "cut.exe": whole[:300]}
    for name, content in files.items():
        (folder / name).write_bytes(content)
    refusals = {
        "gone.exe": (127, "cannot find 'gone.exe'"),
        "a.txt": (126, "is not a Windows program"),
        "dos.exe": (126, "Run it in DOSBox"),
        "cut.exe": (126, "is cut short"),
        windows_path(wine.folder / "32" / "plugin.dll"): (126, "is a DLL"),
    }
    for name, (code, text) in refusals.items():
        refused = wine.join(room.url, "bob", name, cwd=folder)
        assert (output_of(refused, code), text in refused.stderr) == ("", True)


def test_a_game_does_not_run_if_the_dll_does_not_take_hold(machine, wine, room):
    folder = machine.new_folder("broken")
    shutil.copy(wine.unpacked / "relan.exe", folder)
    for text in ("relan32.dll is missing", "so the game was not let run"):
        relan = wine.start(folder / "relan.exe", "join", room.url, "--", wine.program("game"), "where")
        assert (output_of(relan, 1), text in relan.stderr) == ("", True)
        (folder / "relan32.dll").write_bytes(b"MZ")


def test_host_has_a_relay_of_its_own_or_uses_one_with_a_token(machine, wine):
    host = wine.relan(
        "host",
        "--listen",
        "127.0.0.1:0",
        "--name",
        "win",
        "--",
        wine.program("dplay_peer"),
        "host",
        "x",
        stdin=PIPE,
    )
    host.says("playing", SLOW)
    assert invite_of(host).startswith("relan://")
    guest = machine.play("join", invite_of(host), "--name", "lin")
    assert guest.resolve("win") == "10.0.0.1"
    host.says(r"lin \(10.0.0.3\) joined")
    host.popen.stdin.close()
    host.says("The relay stays up")
    guest.leave()
    assert host.wait() == 0
    assert "no name" not in host.stderr + guest.relan.stderr
    assert "dropped" not in guest.relan.stderr

    room = machine.serve("--token", "secret")
    host = wine.relan("host", "--relay", room.base, "--token", "secret", "--", wine.program("game"), "where")
    assert "is 10.0.0.1" in output_of(host)
    refused = wine.join(room.url, "bob", wine.program("game"), "where")
    assert (output_of(refused, 1), "--token" in refused.stderr) == ("", True)


def test_wss_checks_the_certificate_and_a_session_survives_resets(machine, wine):
    authority, stranger, leaf = "ca.pem", "stranger.pem", "relay.pem"
    for name in ("ca", "stranger"):
        certify(machine, name, "basicConstraints=CA:TRUE")
    certify(machine, "relay", "subjectAltName=DNS:localhost,IP:127.0.0.1", "ca")
    room = serve_tls(machine, "relay", "0.0.0.0")

    def join(host, trusted):
        options = ["--ca", trusted] if trusted else []
        return wine.join(
            readdress(room.url, host=host), "bob", wine.program("game"), "where", options=options
        )

    for host, trusted in (("localhost", authority), ("127.0.0.1", authority), ("localhost", leaf)):
        assert "bob is 10.0.0.1" in output_of(join(host, trusted))
    for host, trusted in (
        ("localhost", None),
        ("localhost", stranger),
        ("127.0.0.2", leaf),
        ("desk", authority),
    ):
        refused = join(host, trusted)
        assert (output_of(refused, 1), "certificate" in refused.stderr) == ("", True)

    proxy = machine.keep_up(Proxy(readdress(room.url, host="127.0.0.1")))
    options = ["--ca", authority]
    ann, ben = (
        start_player(wine, proxy.url, how, name, options=options)
        for how, name in (("host", "ann"), ("join", "ben"))
    )
    for number in range(3):
        proxy.reset()
        type_line(ann, f"all line {number}")
        ben.says(f"ann: line {number}")
    assert "the link to the relay is back" in ben.stderr


# Unlike Windows, Wine prefers its built-in DLLs to those in the game's folder.
DROP_IN = {"environment": {"WINEDLLOVERRIDES": "wsock32,dplayx=n,b"}}


def folder_with_drop_in(machine, wine):
    folder = machine.new_folder("Spiele \u00e4")
    for file in [*(wine.unpacked / "drop-in").iterdir(), *(wine.folder / "32").iterdir()]:
        if not (folder / file.name).exists():
            shutil.copy(file, folder)
    subprocess.run(["chown", "-R", str(sandbox.UID), folder], check=True)
    return folder


def test_drop_in_dlls_start_their_own_broker(machine, wine, room):
    folder, settings = folder_with_drop_in(machine, wine), DROP_IN
    assert "no network" in wine.start(folder / "game.exe", "where", **settings).says(".+", SLOW)[0]
    assert "relan.ini names no room" in (folder / "relan.log").read_text()
    ini = f'[Relan]\r\n URL = "relan join {room.url}" \r\nName=Zoe ; that is me\r\n'
    (folder / "relan.ini").write_text(ini, "utf-16", newline="")
    assert "Zoe is 10.0.0.1, and joining gave 0" in output_of(
        wine.start(folder / "game.exe", "where", **settings)
    )
    assert "Zoe is 10.0.0." in output_of(
        wine.start(folder / "game.exe", "start", f"{wine.program('game', 64)} where", **settings)
    )
    assert ", 0 failed" in output_of(wine.start(folder / "dplay_methods.exe", **settings))
    assert CODE not in (folder / "relan.log").read_text()


def test_no_direct_in_relan_ini_keeps_the_drop_in_on_the_relay(machine, wine, room, alice):
    folder = folder_with_drop_in(machine, wine)
    ini = (folder / "relan.ini").read_text()
    for key, value in (("url", room.url), ("name", "hidden"), ("no-direct", "yes")):
        ini = ini.replace(f"\n{key} =", f"\n{key} = {value}")
    (folder / "relan.ini").write_text(ini)
    wine.start(folder / "dplay_peer.exe", "host", "x", stdin=PIPE, **DROP_IN).says("playing", SLOW)
    assert_only_one_is_direct(
        machine, alice, "hidden", lambda name: start_player(wine, room.url, "host", name)
    )
    # The DirectPlay object is a member too, and has no name.
    direct = [member for member in status(machine, alice.relan)["members"] if member["path"] == "direct"]
    assert {member["address"] for member in direct} <= {"10.0.0.4", "10.0.0.5"}
