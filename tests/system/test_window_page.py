"""Tests the page of `relan ui` in Chromium. With RELAN_SCREENSHOTS=FOLDER, saves each screen at two sizes."""

import os
import re
import signal
from pathlib import Path

import pytest
from rig import browser
from rig.desktop import play_doom
from rig.processes import is_alive
from rig.waiting import PATIENCE, holds_within, wait_until
from rig.window import Home, Window, hide_installed_games, two_friends, write

pytestmark = pytest.mark.slow

# Lists the controls that a screen reader could not name, and anything that makes the page scroll sideways.
FAULTS = """[
  ...[...document.querySelectorAll('button, input')]
    .filter((one) => one.checkVisibility())
    .filter((one) => !(one.ariaLabel || one.textContent.trim() || one.labels?.length))
    .map((one) => one.outerHTML),
  ...[document.documentElement, ...document.querySelectorAll('dialog[open], #side, #banners')]
    .filter((one) => one.scrollWidth > one.clientWidth)
    .map((one) => `${one.id || 'the page'} is too wide`),
]"""


def check_screen(page, name):
    for size, width, height, scheme in (("narrow", 360, 740, "light"), ("deck", 1280, 800, "dark")):
        for shade in ("light", "dark") if os.environ.get("RELAN_SCREENSHOTS") else [scheme]:
            page.resize(width, height, shade)
            page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
            assert page.evaluate(FAULTS) == []
            page.screenshot(f"window-{name}-{size}-{shade}")


def double_click(machine, computer, desk, name):
    """Starts relan as its desktop entry does, with the machine's own games. Returns a Home with a `.page`."""
    home = Home(machine, name)
    del home.environment["XDG_DATA_DIRS"]
    home.environment |= {
        key: desk.environment[key] for key in ("DISPLAY", "SDL_VIDEODRIVER", "SDL_AUDIODRIVER")
    }
    profile = machine.new_folder("chromium")
    home.use_chromium(profile)
    # These only make the games fit a machine without sound and graphics, and keep a record.
    write(home.folder / "x.cfg", "force_software_renderer 1\n")
    quiet = (
        "-nosound -nogui -nomouse -window -geometry 640x480 -nodraw -extraconfig x.cfg -record d -maxdemo 2"
    )
    home.program("chocolate-doom", f'exec stdbuf -oL /usr/games/chocolate-doom "$@" {quiet}')
    small = "'gfx_fullscreen 0;gfx_screen_width 320;gfx_screen_height 240;snd_enable 0;cl_show_welcome 0'"
    home.program("teeworlds", f'exec /usr/games/teeworlds {small} "$@"')
    with computer.entered():
        home.ui = Window(machine, home.relan("ui"))
        home.page = machine.keep(browser.Page(machine, None, profile))
    return home


class Log:
    """The output of a game that the window has started."""

    def __init__(self, home, name):
        self._file, self.stderr = home.files / "logs" / name, ""

    @property
    def stdout(self):
        return self._file.read_text(errors="replace") if self._file.exists() else ""


def test_two_homes_play_doom_and_then_teeworlds_in_four_clicks(machine, lab, dht, desks):
    computers = lab.home("cone", delay_ms=10), lab.home("cone", delay_ms=10)
    homes = alice, bob = [
        double_click(machine, *each) for each in zip(computers, desks, ("alice", "bob"), strict=True)
    ]
    alice.page.shows("Chocolate Doom")
    assert alice.page.evaluate("matchMedia('(display-mode: standalone)').matches"), "an app window"
    check_screen(alice.page, "first-start")
    assert alice.page.copied == ""
    alice.page.click("Host")
    alice.page.click("Copy invite")
    alice.page.shows("Copied")
    check_screen(alice.page, "alone")
    bob.page.shows("Paste your friend’s invite")
    bob.page.paste(alice.page.copied)
    bob.page.click("Join")
    alice.page.shows("ms · direct")

    alice.page.click("Host Chocolate Doom")
    bob.page.shows("alice is playing Chocolate Doom")
    if os.environ.get("RELAN_SCREENSHOTS"):
        for home, text in ((alice, "Deathmatch first, then Teeworlds?"), (bob, "Sure. On my way!")):
            home.page.fill("message", "")
            home.page.type_line(text)
            alice.page.shows(text)
    check_screen(bob.page, "friend-plays")
    bob.page.click("Join game: Chocolate Doom")
    logs = [Log(home, "game-1.log") for home in homes]
    wait_until(lambda: "player 1 of 2" in logs[0].stdout and "player 2 of 2" in logs[1].stdout, "the match")
    check_screen(alice.page, "playing")
    assert holds_within(2 * PATIENCE, lambda: play_doom(desks, logs))
    first, second = ((home.folder / "d.lmp").read_bytes()[13:1933] for home in homes)
    assert first == second and len(first) == 1920
    for home in homes:
        home.page.shows("Chocolate Doom has ended")

    alice.page.click("Host Teeworlds")
    bob.page.click("Join game: Teeworlds")
    server = Log(alice, "game-1-server.log")
    entered = r"entered the game.* addr=(10\.0\.0\.\d)"
    wait_until(
        lambda: len(set(re.findall(entered, server.stdout))) == 2, "both in Teeworlds", 3 * PATIENCE, 0.1
    )
    assert (alice.page.clicks, bob.page.clicks) == (4, 3)


def test_a_guests_evening_with_hostile_text_a_crash_and_an_ending(machine):
    markup = "<img src=x onerror=alert(1)>"

    def prepare(home):
        home.install("Racer", "echo $$ > ~/pid; exec sleep 600")
        home.install("Crasher", f"echo '{markup} in level 3'; kill -SEGV $$")
        home.install("Gone")
        if home.environment["USER"] == "alice":
            home.install(markup + "W" * 60, program="odd")

    alice, bob = two_friends(machine, prepare)
    page = bob.ui.open()
    page.shows("alice’s room")
    assert "#" not in page.evaluate("location.href")
    alice.client.play(markup + "W" * 60)
    alice.client.ask("chat", text=markup + " " + "long" * 100)
    page.shows(f"alice is playing {markup}")
    page.shows("This game is not in your library")
    page.shows(f"alice:{markup}")
    page.click("Start Crasher")
    page.click("What the game printed last")
    page.shows(f"{markup} in level 3")
    assert page.evaluate("document.querySelectorAll('img[src=x]').length") == 0
    assert (
        page.evaluate("try { document.body.innerHTML = '<b>'; } catch (error) { error.name }") == "TypeError"
    )
    check_screen(page, "crash")
    page.click("Dismiss")
    wait_until(lambda: "in level 3" not in page.text, "the banner to close, which moves the games")
    (bob.folder / "bin" / "gone").unlink()
    page.click("Start Gone")
    page.shows("Gone is missing")
    check_screen(page, "missing")

    page.click("Start Racer")
    page.shows("Racer is running")
    page.click("Stop Racer", count=2)  # the second half of a double click does nothing
    game = int(
        wait_until(lambda: (bob.folder / "pid").exists() and (bob.folder / "pid").read_text(), "Racer")
    )
    page.evaluate("window.isOld = true; location.reload()")
    wait_until(lambda: not page.evaluate("window.isOld") and "Racer is running" in page.text, "the reload")
    page.fill("message", "")
    page.type_line("back again")
    assert alice.client.said("back again")["name"] == "bob" and is_alive(game)
    page.click("Leave room")
    page.shows("This ends Racer")
    check_screen(page, "leave")
    page.press("Escape", 27)

    alice.client.ask("quit")
    page.shows("alice (10.0.0.1) left")
    page.shows("you, host")
    bob.ui.process.signal(signal.SIGKILL)
    page.shows("relan has ended")
    check_screen(page, "ended")
    assert is_alive(game)


def test_a_third_player_joins_the_right_host_and_learns_of_a_rival_and_of_a_removal(machine):
    def prepare(home):
        home.install("Racer")
        home.profiles({"id": "racer", "title": "Racer", "programs": ["racer"], "join": ["-to", "{host}"]})

    alice, bob = two_friends(machine, prepare)
    invite = alice.client.room()["invite"]
    machine.relan("join", invite, "--name", "carol", "--", alice.program("racer", "exec sleep 600"))
    dave = Home(machine, "dave")
    prepare(dave)
    page = bob.ui.open()
    page.shows("carol is playing Racer")
    host = dave.window().connect()
    host.join(invite)
    host.play("Racer")
    page.shows("carol and dave are playing Racer")
    page.click("Join game: Racer")
    assert bob.started("racer") == ["10.0.0.2", "-to", "10.0.0.4"]
    page.click("Stop Racer")
    bob.client.room(lambda room: not room["games"])
    bob.client.play("Racer")
    page.shows("dave hosts this game too")
    check_screen(page, "rival")

    alice.client.ask("remove", member="bob")
    page.shows("Your game goes on without the room")
    check_screen(page, "lost")
    page.click("Stop Racer")
    page.shows("You are out of the room")
    assert "Try again" not in page.text
    check_screen(page, "out")


def test_a_plain_room_a_different_copy_and_an_outage(machine):
    hide_installed_games()
    room = machine.serve(plain=True)
    clients = []
    for name in ("alice", "bob"):
        home = Home(machine, name)
        game = write(home.folder / "racer", Path("/bin/sleep").read_bytes() + name.encode(), 0o755)
        window = home.window()
        client = window.connect()
        client.ask("edit", game=client.ask("add", path=str(game))["game"], title="Racer", arguments="600")
        client.join(room.url)
        clients.append(client)
    clients[0].play("Racer")
    page = window.open()
    page.shows("Your copy differs from that of alice")
    page.shows("is off, because this room is not encrypted")
    check_screen(page, "differs")
    room.relay.signal(signal.SIGSTOP)
    page.shows("Reconnecting…")
    check_screen(page, "reconnecting")
    room.relay.signal(signal.SIGCONT)
    page.shows("Connected")


def test_links_failures_settings_and_the_hosts_buttons(machine):
    hide_installed_games()
    relay = machine.serve()
    home = Home(machine, "alice")
    write(home.files / "library.json", "{")
    window = home.window(relay.url)
    page = window.open()
    page.shows("You have opened an invite")
    page.shows("has kept the file")
    page.shows("relan has found no games")
    page.press("Enter", 13, text="\r")
    check_screen(page, "link")
    assert window.connect().state["room"] is None, "only a click joins"
    page.click("Dismiss")
    relay.relay.signal(signal.SIGSTOP)
    page.click("Join this room")
    page.shows("Joining…")
    check_screen(page, "joining")
    relay.relay.signal(signal.SIGKILL)
    page.shows("That did not work")
    check_screen(page, "failure")
    page.click("Back")
    page.fill("pasted", "relan://04002")
    page.click("Join")
    page.shows("That is not an invite")
    check_screen(page, "bad-invite")

    page.click("Settings")
    page.click("Host for this LAN only")
    check_screen(page, "settings")
    page.click("Save")
    wait_until(
        lambda: not page.evaluate("document.querySelector('dialog[open]') !== null"), "the dialog to close"
    )
    page.fill("name", "Zoë")
    page.fill("room-name", "Friday")
    page.press("Enter", 13, text="\r")
    page.shows("Zoë you, host")
    guests = [
        machine.play("join", page.evaluate("invite.value"), "--name", name) for name in ("bob", "carol")
    ]
    page.shows("3 players")
    page.click("Remove bob")
    check_screen(page, "remove")
    page.click("Remove")
    guests[0].relan.says("the host has removed you")
    page.shows("Removed bob")
    check_screen(page, "removed")
    page.click("Leave room")
    page.click("Leave")
    page.shows("Your saved rooms")
    check_screen(page, "saved")
    page.click("Quit")
    page.shows("You have quit relan")
    check_screen(page, "quit")
    assert window.process.wait() == 0

    page.open(home.window().url[:-1] + "x")
    page.shows("This window is out of date")
    check_screen(page, "out-of-date")


def test_a_game_is_added_by_browsing_and_edited_with_the_keyboard(machine):
    hide_installed_games()
    home = Home(machine, "alice", lan_only=True)
    dial = "import socket; socket.socket().connect_ex(('192.0.2.1', 80))"
    write(
        home.folder / "Games/Old Racer/racer.sh",
        f'#!/bin/sh\necho "$@" > ~/ran; exec python3 -c "{dial}"\n',
        0o755,
    )
    write(home.folder / "Games/Old Racer/broken.exe", "text")
    write(home.folder / "Games/Old Racer/data/level", "")
    manifest = '"AppState" { "appid" "70" "name" "Crowbar" "StateFlags" "4" "installdir" "C" }'
    write(home.folder / ".local/share/Steam/steamapps/appmanifest_70.acf", manifest)
    write(home.folder / ".local/share/Steam/steamapps/common/C/readme", "")
    page = home.window().open()
    page.click("Host")
    page.shows("Waiting for your friends")
    page.tap("Start Crowbar")
    page.shows("Launch Options")
    check_screen(page, "steam")
    page.click("Close")
    for label in ("Add a game", "Open the folder Games", "Open the folder Old Racer", "Add broken.exe"):
        page.click(label)
    wait_until(lambda: page.evaluate("document.getElementById('browser-error').textContent"), "the refusal")
    check_screen(page, "browse")
    page.click("Add racer.sh")
    page.shows("Working folder")
    page.fill("game-title", "Old Racer")
    page.press("Tab", 9)
    page.call("Input.insertText", text="-fast")
    check_screen(page, "edit")
    page.press("Enter", 13, text="\r")
    wait_until(lambda: "Working folder" not in page.text, "the editor to close")
    page.fill("filter", "RACER")
    wait_until(lambda: "Crowbar" not in page.text, "the search")
    for _ in range(2):
        page.press("Tab", 9)
    page.press("Enter", 13, text="\r")
    wait_until(
        lambda: (home.folder / "ran").exists() and (home.folder / "ran").read_text() == "-fast\n", "the game"
    )
    page.shows("turn on “Let games use the internet” in Settings")
    check_screen(page, "hint")
