"""Tests `relan.exe ui` under Wine, with its page in Chromium."""

import re
import shutil

import pytest
import websocket
from rig import sandbox
from rig.dosbox import await_ping
from rig.waiting import wait_until
from rig.window import Client, Home, Window, write
from rig.wine import SLOW, windows_path

pytestmark = pytest.mark.slow


@pytest.fixture
def files(wine):
    """The window's folder, which is empty at first."""
    (folder,) = (wine.folder / "prefix").glob("drive_c/users/player/AppData/Roaming")
    shutil.rmtree(folder / "relan", ignore_errors=True)
    return folder / "relan"


def test_the_page_starts_a_windows_program_in_a_room(machine, wine, files, room, alice):
    window = Window(machine, wine.relan("ui", "--no-browser"), SLOW)
    if sandbox.STARTED_AS_ROOT:
        with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
            Client(window, user=sandbox.UID + 1)
    page = window.open()
    page.shows("Paste your friend’s invite")
    page.fill("name", "bob")
    page.fill("pasted", room.url)
    page.click("Join")
    page.shows("2 players")
    page.fill("message", "")
    page.type_line("hello from Windows")
    alice.relan.says("bob says: hello from Windows")

    folder = machine.new_folder("Mes jeux été")
    game = shutil.copy(wine.folder / "32" / "game.exe", folder / "Der König.exe")
    page.click("Add a game")
    page.shows("Home")
    page.fill("path", windows_path(folder))
    page.click("Go")
    page.click("Add Der König.exe")
    page.shows("Working folder")
    page.fill("game-title", "King")
    page.fill("game-arguments", "call 4000")
    page.click("Save")
    listener = alice.udp(4000)
    page.click("Start King")
    listener.settimeout(SLOW)
    greeting, sender = listener.recvfrom(100)
    assert (greeting, sender[0]) == (b"bob", "10.0.0.2")
    page.shows("King is running")
    wait_until(lambda: "Der König.exe" in machine.relan("status").says("(?s)bob.*")[0], "the game's name")
    listener.sendto(b"crash", sender)
    page.shows("King crashed with a memory error")
    page.screenshot("window-wine")

    page.click("Start King")
    listener.recvfrom(100)
    page.click("Stop King")
    wait_until(lambda: "King is" not in page.text, "the game to end")
    game.unlink()
    page.click("Start King")
    page.shows("King is missing")
    second = Window(machine, wine.relan("ui", "--no-browser"), SLOW)
    assert (second.process.wait(SLOW), second.url) == (0, window.url)
    page.click("Quit")
    page.click("Quit")
    assert window.process.wait(SLOW) == 0
    alice.relan.says("bob .* left")
    assert (files / "library.json").exists()


def test_steam_starts_its_game_in_the_windows_room(machine, wine, files, room, alice):
    steam = machine.new_folder("Steam")
    manifest = '"AppState" { "appid" "70" "name" "Crowbar" "StateFlags" "4" "installdir" "C" }'
    write(steam / "steamapps/appmanifest_70.acf", manifest)
    write(steam / "steamapps/common/C/readme", "")
    # The handler of steam:// links stands for Steam, and runs the launch option.
    relan, game = wine.program("relan", 64), wine.program("game", 64)
    command = f'cmd /c "set SteamAppId=70&& {relan} run -- {game} call 4000"'
    values = [
        (r"HKCU\Software\Valve\Steam", "/v", "SteamPath", "/d", windows_path(steam)),
        (r"HKCR\steam", "/v", "URL Protocol", "/d", ""),
        (r"HKCR\steam\shell\open\command", "/ve", "/d", command),
    ]
    for value in values:
        assert wine.start("reg", "add", *value, "/f").wait(SLOW) == 0
    window = Window(machine, wine.relan("ui", "--no-browser"), SLOW)
    client, listener = window.connect(), alice.udp(4000)
    assert re.fullmatch(
        r'"Z:.*relan.exe" run --if-in-room -- %command%', client.state["start"]["steam_option"]
    )
    client.ask("settings", settings={"name": "bob"})
    client.join(room.url)
    page = window.open()
    page.click("Start Crowbar")
    page.shows("Launch Options")
    assert "Flatpak" not in page.text
    page.click("Done. Start the game")
    listener.settimeout(SLOW)
    greeting, sender = listener.recvfrom(100)
    assert greeting == b"bob"
    page.shows("Crowbar is running")
    listener.sendto(b"end", sender)
    wait_until(lambda: "Crowbar is" not in page.text, "the game to end")
    for key in (r"HKCU\Software\Valve", r"HKCR\steam"):
        assert wine.start("reg", "delete", key, "/f").wait(SLOW) == 0


def test_a_windows_host_removes_a_player(machine, wine, files):
    client = Window(machine, wine.relan("ui", "--no-browser"), SLOW).connect()
    client.ask("settings", settings={"name": "alice", "lan_only": True})
    client.ask("host")
    invite = client.room(patience=SLOW)["invite"]
    bob, carol = (machine.play("join", invite, "--name", name) for name in ("bob", "carol"))
    client.room(lambda room: [member["name"] for member in room["members"]] == ["bob", "carol"])
    client.ask("remove", member="bob")
    bob.relan.says("the host has removed you")
    carol.relan.says("the host has changed the invite")
    client.room(lambda room: room["invite"] != invite and len(room["members"]) == 1)
    client.ask("chat", text="just us")
    carol.relan.says("alice says: just us")
    carol.leave()


def test_a_dos_program_reaches_a_linux_players_through_relan_exe(machine, wine, files, room):
    home = Home(machine, "alice")
    home.environment |= {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
    alice, bob = home.window().connect(), Window(machine, wine.relan("ui", "--no-browser"), SLOW).connect()
    bob.ask("settings", settings={"dosbox": wine.program("game")})
    folders = machine.new_folder("dos"), machine.new_folder("dos")
    for client, folder, spell in zip((alice, bob), folders, (str, windows_path), strict=True):
        client.join(room.url)
        program = write(folder / "PING.BAT", ":again\r\nipxnet ping >> HEARD.TXT\r\ngoto again\r\n")
        client.ask("play", game=client.ask("add", path=spell(program))["game"])
    # Debian has no DOSBox for Windows. So a stand-in is started, and Linux's DOSBox gets the same settings.
    settings = [files / "logs" / f"game-1-{name}.conf" for name in ("connect", "start")]
    wait_until(settings[1].exists, "DOSBox's settings")
    machine.start(
        "dosbox", "-conf", settings[0], "-conf", settings[1], cwd=folders[1], environment=home.environment
    )
    for folder, other in zip(folders, (2, 1), strict=True):
        await_ping(folder / "HEARD.TXT", other)


def test_a_double_click_opens_the_window_and_registers_invite_links(machine, desks, wine, files, room):
    opened = machine.home / "opened"
    machine.write("xdg-open", f'#!/bin/sh\necho "$1" >> {opened}\n', 0o755)
    desktop = {
        "PATH": f"{machine.home}:{machine.environment['PATH']}",
        "DISPLAY": desks[0].environment["DISPLAY"],
    }
    assert wine.start("start", windows_path(wine.unpacked / "relan.exe"), environment=desktop).wait(SLOW) == 0
    url = wait_until(lambda: opened.exists() and opened.read_text(), "the browser", SLOW)
    window = Window(machine, machine.start("echo", url))
    client = window.connect()
    # Wine does not look up links among the user's own classes, so the test does what Windows would do.
    handler = wine.start("reg", "query", r"HKCU\Software\Classes\relan\shell\open\command")
    handler.says(r'REG_SZ +"Z:.*\\relan.exe" ui "%1"', SLOW)
    assert wine.relan("ui", room.url, environment=desktop).wait(SLOW) == 0
    assert client.sees(lambda state: state["start"]["offer"], SLOW) == room.url and not client.state["room"]
    client.ask("settings", settings={"links": False})
    assert wine.start("reg", "query", r"HKCU\Software\Classes\relan").wait(SLOW) == 1
    client.ask("quit")
