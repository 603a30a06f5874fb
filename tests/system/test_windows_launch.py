"""Tests under Wine how Steam and other launchers start a game in a room, and what the game then reaches."""

import json
import re
import shutil
import socket
import subprocess
from subprocess import PIPE

import pytest
from rig.machine import RESOLVER
from rig.members import invite_of
from rig.servers import Canned, NameServer, Server
from rig.traffic import has_input
from rig.waiting import wait_until
from rig.wine import SLOW, output_of, windows_path

pytestmark = pytest.mark.slow

FAR = "203.0.113.5"  # an address of the test's own network namespace
STEAM_PORT = 57343


class Sender(Server):
    """Sends 300,000 bytes to each TCP client."""

    def __init__(self, address, port=0):
        super().__init__(socket.create_server((address, port)))

    _answer = bytes(300_000)
    serve = Canned.serve


class Echo(Server):
    def serve(self, source):
        source.sendto(*source.recvfrom(100))


def game_folder(machine, wine, *programs, bits=64):
    folder = machine.new_folder("Steam games")
    for name in programs:
        shutil.copy(wine.folder / str(bits) / name, folder)
    return folder


def open_room(wine, room, name="bob", *options):
    shell = wine.join(room.url, name, "cmd", options=options, stdin=PIPE)
    shell.says(f"you are {name}", SLOW)
    return shell


def status_of(wine):
    (room,) = json.loads(output_of(wine.relan("status", "--json")))["rooms"]
    return room


def round_trips(output):
    return [int(time) for time in re.search(r"round trips:(.*)", output)[1].split()]


def test_launch_options_put_steams_game_into_the_room(machine, wine, room, alice):
    client, service = (machine.keep(Sender("127.0.0.1", port)) for port in (STEAM_PORT, 0))
    folder = game_folder(machine, wine, "modern.exe")
    game = windows_path(folder / "modern.exe")
    steam = {"cwd": folder, "environment": {"SteamAppId": "70", "Steam3Master": f"127.0.0.1:{service.port}"}}
    commands = ["where", "about", "tcp", "127.0.0.1", client.port, "tcp", "localhost", service.port]

    def check(output, name):
        assert f"on {name}," in output and f"folder {windows_path(folder)}, app 70" in output
        assert output.count("sent 300000 bytes to 127.0.0.1") == 2

    check(output_of(wine.join(room.url, "bob", game, *commands, **steam)), "bob")
    outside = wine.relan("run", "--if-in-room", "--", game, "where", "exit", 7, **steam)
    assert "on desk," in output_of(outside, 7).lower() and "starts on your real network" in outside.stderr
    refused = wine.relan("run", "--", game, "where")
    assert (output_of(refused, 1), "you are in no room" in refused.stderr) == ("", True)

    shell = open_room(wine, room, "ben")
    added = wine.relan("run", "--if-in-room", "--", game, *commands, "stay", "exit", 42, stdin=PIPE, **steam)
    added.says(f"localhost:{service.port} sent", SLOW)
    assert status_of(wine)["running"] == ["cmd", "Steam game 70"]
    relan = wine.program("relan", 64)
    shell.popen.stdin.write(f'"{relan}" run -- "{game}" where\n'.encode())
    shell.popen.stdin.close()
    shell.says("on ben,", SLOW)
    shell.says("the LAN stays up")
    added.popen.stdin.close()
    check(output_of(added, 42), "ben")
    assert shell.wait(SLOW) == 0 and "warning" not in shell.stderr


def test_run_chooses_a_room_and_the_host_takes_commands(machine, wine, room):
    host = wine.relan("host", "--listen", "127.0.0.1:0", "--name", "ann", "--", "cmd", stdin=PIPE)
    host.says("you are ann", SLOW)
    invite = invite_of(host)
    guest = machine.play("join", invite, "--name", "lin")
    assert invite in output_of(wine.relan("invite"))
    assert "Removed lin" in output_of(wine.relan("remove", "lin"))
    guest.relan.says("the host has removed you")

    other = open_room(wine, room)
    unsure = wine.relan("run", "--if-in-room", "--", wine.program("modern"), "where")
    assert (output_of(unsure, 1), "you are in 2 rooms" in unsure.stderr) == ("", True)
    chosen = re.search(r"--room (\d+) +where you are bob", unsure.stderr)[1]
    game = wine.relan(
        "run", "--room", chosen, "--", wine.program("modern"), "where", "stay", "where", stdin=PIPE
    )
    game.says("on bob,", SLOW)
    other.popen.kill()
    game.says("the room has closed", SLOW)
    game.popen.stdin.close()
    assert "on no network," in output_of(game)


def test_a_game_is_hooked_after_an_overlay_and_without_system_root(machine, wine, room):
    relan = wine.program("relan", 64)
    overlay = "the overlay is in, root C:\\windows"
    for bits in (32, 64):
        line = f"join {room.url} --name bob{bits} -- {wine.program('modern', bits)} where"
        said = output_of(wine.start(wine.program("modern", 64), "start", "overlay", relan, line))
        assert said.splitlines() == [overlay, f"on bob{bits}, library 1", "overlay gave 0"]

    broken = game_folder(machine, wine, "relan.exe")
    (broken / "relan64.dll").write_bytes(b"MZ")
    steam = wine.start(
        wine.program("modern", 64), "start", "overlay", windows_path(broken / "relan.exe"), line
    )
    assert output_of(steam).splitlines() == [overlay, "overlay gave 1"]
    assert "Turn off overlays" in steam.stderr

    doubled = game_folder(machine, wine, "modern_winmm.exe") / "modern_winmm.exe"
    install(wine, doubled)
    line = f'join {room.url} -- "{windows_path(doubled)}" where'
    settings = {"environment": {"WINEDLLOVERRIDES": "winmm=n,b"}}
    steam = wine.start(wine.program("modern", 64), "start", "overlay", relan, line, **settings)
    assert output_of(steam).splitlines() == [overlay, "overlay gave 1"]
    assert "start the game without relan" in steam.stderr


def test_every_way_to_start_a_program_leads_to_the_room_or_is_refused(machine, wine, room, alice):
    ear = alice.udp(4000)
    ear.settimeout(SLOW)
    for bits in (32, 64):
        ways = ("user", "token", "open", "runas", "closed", "bare", "logon")
        child = (wine.program("modern", 96 - bits), "udp alice 4000 1 1")
        commands = [word for way in ways for word in ("start", way, *child)]
        parent = wine.join(room.url, "bob", wine.program("modern", bits), *commands)
        results = dict(re.findall(r"(\w+) gave (-?\d+)", output_of(parent)))
        assert results.pop("logon") == "-1" and "as another user" in parent.stderr
        if "as an administrator" in parent.stderr:  # Wine's user may or may not be one
            assert results.pop("runas") == "-1"
        assert set(results.values()) == {"0"}
        assert all(ear.recvfrom(100)[1][0].startswith("10.0.0.") for _ in results) and not has_input(ear)


def test_a_game_that_steam_starts_again_is_in_the_room_or_the_player_is_told(machine, wine, room):
    game = windows_path(game_folder(machine, wine, "modern.exe") / "modern.exe")
    client = windows_path(
        shutil.copy(wine.folder / "32" / "modern.exe", machine.new_folder("Steam") / "steam.exe")
    )

    def start(app):
        command = (game, "start", "plain", client, "where steam://run/70")
        return wine.join(room.url, "bob", *command, environment={"SteamAppId": app} if app else {})

    def ask_steam(app=None):
        first = start(app)
        first.says("waiting for Steam", SLOW)
        assert "on desk," in first.stdout.lower(), "Steam's client needs the real network"
        assert 'relan.exe" run --if-in-room -- %command%' in first.stderr
        return first

    first = ask_steam()
    assert "on bob," in output_of(wine.relan("run", "--if-in-room", "--", game, "where"))
    assert first.wait(SLOW) == 0 and "another program has started" not in first.stderr

    same = start("70")
    assert same.wait(SLOW) == 0 and "asked Steam" not in same.stderr

    first = ask_steam("7")
    wine.start(game, "stay", stdin=PIPE)
    assert first.wait(SLOW) == 0 and "has started modern.exe on your real network" in first.stderr


def test_a_launch_options_error_is_shown_in_a_box(machine, wine, desks):
    desktop = {"DISPLAY": desks[0].environment["DISPLAY"]}
    failed = wine.relan("run", "--", wine.program("modern"), environment=desktop | {"SteamAppId": "70"})
    assert "You are in no room" in output_of(wine.start(wine.program("modern"), "box", environment=desktop))
    assert failed.wait(SLOW) == 1


def test_internet_and_local_ports_are_closed_until_allowed(machine, wine, room, alice):
    machine.add_adapter("wan0", FAR + "/24")
    names = machine.keep(NameServer(RESOLVER, {"master.example.com": FAR}))
    far, local, other = (machine.keep(Sender(address)) for address in (FAR, "127.0.0.1", "127.0.0.1"))
    outside = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    outside.bind((FAR, 0))
    echo = machine.keep(Echo(outside))
    inside = machine.keep(Echo(alice.udp(4000)))
    commands = [
        *("tcp", "master.example.com", far.port, "tcp", FAR, far.port, "tcp", FAR, 9),
        *("tcp", "127.0.0.1", local.port, "tcp", "127.0.0.1", other.port),
        *("udp", FAR, echo.port, 3, 10_000, "udp", "alice", inside.port, 2, 10_000),
    ]

    closed = wine.join(room.url, "bob", wine.program("modern"), *commands[:-5], "flood", "stay", stdin=PIPE)
    closed.says("flooded", SLOW)
    assert re.findall(r"gave error (\d+)", closed.stdout) == [
        "11001",
        "10051",
        "10051",
        "10061",
        "10061",
        "10051",
    ]
    drops = status_of(wine)["drops"]
    assert drops["outside_lan"] >= 2 and drops["socket_overflow"] > 0 and names.asked == []
    assert "that the game did not read in time" in output_of(wine.relan("status"))
    closed.popen.stdin.close()
    closed.wait(SLOW)
    assert "add --internet if it needs that. It first looked up master.example.com" in closed.stderr
    assert f"--allow-local {local.port}" in closed.stderr and "dropped: socket_overflow=" in closed.stderr

    options = ["--internet", "--allow-local", local.port]
    lines = output_of(
        wine.join(room.url, "ben", wine.program("modern", 64), *commands, options=options)
    ).splitlines()
    own = lines[0].rpartition(" ")[2]
    assert own.startswith("10.0.0.") and lines[:5] == [
        f"master.example.com:{far.port} sent 300000 bytes to {own}",
        f"{FAR}:{far.port} sent 300000 bytes to {own}",
        f"{FAR}:9 gave error 10061",
        f"127.0.0.1:{local.port} sent 300000 bytes to 127.0.0.1",
        f"127.0.0.1:{other.port} gave error 10061",
    ]
    assert [len(round_trips(line)) for line in lines[5:]] == [3, 2]


def test_delay_jitter_and_loss_act_on_a_winsock_game(machine, wine, room, alice):
    machine.keep(Echo(alice.udp(4000)))

    def measure(count, timeout, *options):
        game = (wine.program("modern"), "udp", "10.0.0.1", 4000, count, timeout)
        return round_trips(output_of(wine.join(room.url, "bob", *game, options=options)))

    times = measure(12, 10_000, "--delay", 30, "--jitter", 40)
    assert len(times) == 12 and min(times) >= 59 and max(times) - min(times) >= 10
    assert measure(3, 200, "--loss", 100) == []


def install(wine, game, code=0):
    command = wine.relan("drop-in", windows_path(game))
    return output_of(command, code) + command.stderr


def test_the_drop_in_command_copies_what_each_game_loads(machine, wine, room):
    for bits, dll in ((32, "winmm"), (64, "winmm"), (32, "version"), (64, "dinput8")):
        game = game_folder(machine, wine, f"modern_{dll}.exe", bits=bits) / f"modern_{dll}.exe"
        assert f'WINEDLLOVERRIDES="{dll}=n,b"' in install(wine, game)
        (game.parent / "relan.ini").write_text(f"url = {room.url}\nname = {dll}{bits}\n")
        started = wine.start(game, "deny", "where", environment={"WINEDLLOVERRIDES": f"{dll}=n,b"})
        assert output_of(started).splitlines() == ["denied 1", f"on {dll}{bits}, library 1"]

    wait_until(
        lambda: wine.relan("drop-in", "--remove", windows_path(game)).wait(SLOW) == 0, "the broker's end"
    )
    assert sorted(game.parent.iterdir()) == [game, game.parent / "relan.ini"]
    (game.parent / "relan.ini").unlink()
    install(wine, game)
    output_of(wine.relan("drop-in", "--remove", windows_path(game)))
    assert list(game.parent.iterdir()) == [game]

    (game.parent / "relan.exe").write_bytes(b"the player's own copy")
    (game.parent / "dinput8.dll").write_bytes(b"a mod's")
    plain = shutil.copy(wine.folder / "64" / "modern.exe", game.parent)
    for unfit in (game, plain):
        assert "no drop-in fits" in install(wine, unfit, 1)
    output_of(wine.relan("drop-in", "--remove", windows_path(game)))
    assert sorted(file.name for file in game.parent.iterdir()) == [
        "dinput8.dll",
        "modern.exe",
        game.name,
        "relan.exe",
    ]

    old = game_folder(machine, wine, "dplay_peer.exe", bits=32)
    assert "dplayx.dll" in install(wine, old / "dplay_peer.exe") and (old / "relan32.dll").exists()


def test_a_drop_in_works_in_a_read_only_folder(machine, wine, room):
    local = machine.keep(Sender("127.0.0.1"))
    folder = game_folder(machine, wine, "modern.exe", "modern_winmm.exe", bits=32)
    install(wine, folder / "modern_winmm.exe")
    shutil.copy(wine.unpacked / "drop-in" / "wsock32.dll", folder)
    (folder / "relan.ini").write_text(f"url = {room.url}\nname = zoe\nallow-local = {local.port}\n")
    subprocess.run(["chmod", "a-w", folder], check=True)
    settings = {"environment": {"WINEDLLOVERRIDES": "winmm,wsock32=n,b"}}
    said = output_of(
        wine.start(folder / "modern.exe", "delayed", "ordinals", "tcp", "127.0.0.1", local.port, **settings)
    )
    subprocess.run(["chmod", "u+w", folder], check=True)
    assert said.lower().splitlines() == [
        "first desk, then zoe",
        "rcmd gave -1",
        f"127.0.0.1:{local.port} sent 300000 bytes to 127.0.0.1",
    ]
    (log,) = (wine.folder / "prefix").glob("drive_c/users/player/AppData/Local/relan/relan.log")
    wait_until(lambda: "asked for rcmd" in log.read_text(), "the log")

    wait_until(lambda: wine.relan("status").wait(SLOW) == 1, "the broker's end")
    shutil.rmtree(folder / "relan-drop-in")
    assert "on no network," in output_of(wine.start(folder / "modern_winmm.exe", "where", **settings))
    assert "cannot start relan.exe" in (folder / "relan.log").read_text()
