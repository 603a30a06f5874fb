"""Tests `relan ui` through the messages of its page: rooms, chat, games, and its files."""

import json
import os
import signal
import socket
from pathlib import Path

import pytest
from rig.dosbox import await_ping
from rig.members import invite_of
from rig.processes import descendants, is_alive, status_of
from rig.waiting import wait_until
from rig.window import Home, Window, hide_installed_games, two_friends, write

RACER = {
    "id": "racer",
    "title": "Racer",
    "programs": ["racer"],
    "host": ["-serve", "{players}"],
    "join": ["-to", "{host}", "-as", "{name}"],
}


def with_racer(home):
    home.install("Racer", "echo $$ > ~/racer.pid; exec sleep 600")
    home.profiles(RACER)


def pid_of(home, name):
    file = home.folder / f"{name}.pid"
    return int(wait_until(lambda: file.exists() and file.read_text(), f"the pid of {name}"))


@pytest.fixture
def home(machine):
    hide_installed_games()
    return Home(machine, "alice", lan_only=True)


def test_a_friend_joins_the_hosts_game_with_the_profiles_arguments(machine):
    alice, bob = two_friends(machine, with_racer)
    alice.client.play("Racer")
    assert alice.started("racer") == ["10.0.0.1", "-serve", "2"]
    seen = bob.client.friends_game()
    assert seen == {
        "title": "Racer",
        "role": "host",
        "game": bob.client.game("Racer")["handle"],
        "differs": False,
    }
    assert "left the room" in bob.client.refusal("play", game=seen["game"], host="10.0.0.1 -evil")
    bob.client.play("Racer", host="10.0.0.1")
    assert bob.started("racer") == ["10.0.0.2", "-to", "10.0.0.1", "-as", "bob"]
    assert alice.client.friends_game()["role"] == "guest"
    assert "already running" in bob.client.refusal("play", game=seen["game"])

    alice.client.ask("stop", game=alice.client.game("Racer")["handle"])
    bob.client.room(lambda room: not room["members"][0]["games"])
    assert not is_alive(pid_of(alice, "racer")) and not alice.client.state["start"]["problems"]


def test_the_window_and_the_commands_share_one_room(machine, home):
    with_racer(home)
    window = home.window().connect()
    invite = window.host()
    bob = machine.relan("join", invite, "--name", "bob", "--", home.folder / "bin" / "racer")
    assert window.friends_game() == {
        "title": "Racer",
        "role": "unknown",
        "game": window.game("Racer")["handle"],
        "differs": False,
    }
    window.ask("chat", text="hello \x1b[2J\u202ebob")
    bob.says(r"relan: alice says: hello \[2J bob\n")
    status = home.relan("status", "--json")
    assert status.wait() == 0 and '"bob"' in status.stdout
    assert invite_of(home.relan("invite")) == invite
    window.room(lambda room: room["members"][0]["round_trip_us"] and room["members"][0]["path"] == "direct")
    bob.signal(signal.SIGTERM)


def test_a_newcomer_learns_of_a_game_that_is_running_and_of_a_different_copy(machine):
    hide_installed_games()
    homes = [Home(machine, name, lan_only=True) for name in ("alice", "bob", "carol")]
    clients = []
    for home, suffix in zip(homes, (b"", b"", b"patched"), strict=True):
        game = write(home.folder / "Old Game" / "nap", Path("/bin/sleep").read_bytes() + suffix, 0o755)
        clients.append(home.window().connect())
        handle = clients[-1].ask("add", path=str(game))["game"]
        clients[-1].ask("edit", game=handle, title=f"{home.folder.name}'s title", arguments="600", folder="")
    invite = clients[0].host()
    clients[0].ask("play", game=clients[0].state["library"][0]["handle"])
    for client, differs in zip(clients[1:], (False, True), strict=True):
        client.join(invite)
        assert client.friends_game()["differs"] == differs
        assert client.friends_game()["game"] == client.state["library"][0]["handle"]


def test_chat_is_encrypted_and_limited_and_off_in_a_plain_room(machine):
    alice, bob = two_friends(machine)
    alice.client.ask("chat", text="  grüß dich ❤️  ")
    assert {"name": "alice", "text": "grüß dich ❤️", "own": False}.items() <= bob.client.said("grüß").items()
    assert alice.client.said("grüß")["own"]
    assert "too long" in alice.client.refusal("chat", text="é" * 501)
    assert any("too fast" in alice.client.request("chat", text="x").get("error", "") for _ in range(100))
    alice.client.ask("join", invite=machine.serve(plain=True).url)
    alice.client.room(lambda room: not room["encrypted"])
    assert "no chat" in alice.client.refusal("chat", text="hello")


def test_a_friend_leaves_and_the_host_leaves_to_a_friend(machine):
    alice, bob = two_friends(machine, with_racer)
    invite = alice.client.room()["invite"]
    bob.client.play("Racer")
    alice.client.friends_game()
    game = pid_of(bob, "racer")
    bob.client.ask("leave")
    bob.client.sees(lambda state: state["room"] is None)
    assert not is_alive(game) and not bob.client.state["start"]["failure"]
    alice.client.room(lambda room: not room["members"])
    alice.client.said("bob (10.0.0.2) left")

    bob.client.join(invite)
    alice.client.ask("quit")
    assert alice.ui.process.wait() == 0
    bob.client.room(lambda room: room["host"] == room["address"] and not room["members"])


def test_only_the_host_removes_a_player_or_replaces_the_invite(machine):
    alice, bob = two_friends(machine)
    first = alice.client.room()["invite"]
    assert "only the host" in bob.client.refusal("remove", member="alice")
    alice.client.ask("new_invite")
    second = bob.client.room(lambda room: room["invite"] != first and room["invite"])
    alice.client.room(lambda room: room["invite"] == second)
    wait_until(
        lambda: "error" not in alice.client.request("remove", member="bob"), "the move to end", pause=0.2
    )
    alice.client.said("Removed bob")
    alice.client.room(lambda room: room["invite"] != second and not room["members"])
    assert "removed" in bob.client.sees(lambda state: state["start"]["failure"])["text"]


def test_a_game_that_crashes_or_is_missing_is_explained_and_the_room_goes_on(home):
    home.install("Crasher", "echo cannot load level 3; kill -SEGV $$")
    home.install("Quitter", "echo no data files >&2; exit 3")
    gone = home.install("Gone")
    window = home.window().connect()
    assert "host or join" in window.refusal("play", game=window.game("Gone")["handle"])
    window.host()
    window.play("Crasher")
    assert window.problem("Crasher crashed with a memory error")["output"] == "cannot load level 3"
    window.play("Quitter")
    assert window.problem("Quitter has ended with exit status 3")["output"] == "no data files"
    gone.rename(home.folder / "moved")
    assert f"Gone is missing: there is no program {gone}" in window.refusal(
        "play", game=window.game("Gone")["handle"]
    )
    (home.folder / "moved").rename(gone)
    window.play("Gone")
    assert home.started("gone") == ["10.0.0.1"]


def test_a_profiles_server_starts_first_and_ends_with_the_game(home):
    serve = "import os, socket, time; time.sleep(.5); s = socket.create_server(('', 4000)); time.sleep(600)"
    home.program("racerd", f'echo $$ > ~/racerd.pid; exec /usr/bin/python3 -c "{serve}"')
    connect = "import socket; socket.create_connection(('10.0.0.1', 4000))"
    home.install("Racer", f'/usr/bin/python3 -c "{connect}" && touch ~/connected')
    home.profiles(RACER | {"server": ["racerd"], "server_port": 4000})
    window = home.window().connect()
    window.host()
    window.play("Racer")
    server = pid_of(home, "racerd")
    window.room(lambda room: not room["games"])
    assert (home.folder / "connected").exists() and not is_alive(server)

    (home.folder / "bin" / "racerd").unlink()
    home.install("Racer")
    (home.folder / "racer.started").unlink()
    window.play("Racer")
    assert home.started("racer") == ["10.0.0.1"]
    assert "did not find the game's server, racerd" in window.room()["games"][0]["note"]


def test_a_game_that_a_launcher_has_left_running_keeps_its_server_and_can_be_stopped(home):
    home.program("racerd", "echo $$ > ~/racerd.pid; exec sleep 600")
    home.install("Racer", "echo $$ > ~/launcher.pid; (trap '' TERM; exec sleep 600) & echo $! > ~/racer.pid")
    home.profiles(RACER | {"server": ["nothing|racerd"]})
    window = home.window().connect()
    window.host()
    window.play("Racer")
    server, game, launcher = (pid_of(home, name) for name in ("racerd", "racer", "launcher"))
    wait_until(lambda: not status_of(launcher), "the launcher to be collected")
    window.ask("chat", text="a later turn")
    assert window.room()["games"][0]["state"] == "running" and is_alive(server)
    window.ask("stop", game=window.game("Racer")["handle"])
    window.room(lambda room: not room["games"])
    assert not is_alive(game) and not is_alive(server)


def test_a_game_that_would_start_outside_the_room_gets_a_hint(machine, home):
    machine.keep(socket.create_server(("127.0.0.1", 57343)))
    window = home.window().connect()
    window.host()
    window.ask("play", game=window.ask("add", path=str(home.program("steam", "true")))["game"])
    assert window.said("Steam is already running outside the room")["text"].startswith("hint: ")


def test_a_terminal_stays_outside_the_room_and_its_game_enters(home):
    home.program("x-terminal-emulator", 'hostname > ~/terminal; test "$1" = -e && shift && "$@"')
    home.install("Racer")
    home.profiles(RACER | {"terminal": True})
    window = home.window().connect()
    window.host()
    window.play("Racer")
    assert home.started("racer")[0] == "10.0.0.1" and (home.folder / "terminal").read_text() == "desk\n"


def test_closing_the_page_ends_no_game_and_quitting_ends_all(machine):
    alice, bob = two_friends(machine, with_racer)
    alice.client.play("Racer")
    game = pid_of(alice, "racer")
    alice.client.close()
    bob.client.ask("chat", text="still there?")
    again = alice.ui.connect()
    again.said("still there?")
    assert again.room()["games"][0]["state"] == "running" and is_alive(game)
    programs = descendants(alice.ui.process.pid)
    alice.ui.process.signal(signal.SIGTERM)
    assert alice.ui.process.wait() == 0
    assert not any(is_alive(pid) for pid in programs)


def test_a_game_outlives_a_window_that_is_killed(machine):
    alice, bob = two_friends(machine, with_racer)
    bob.client.play("Racer")
    game = pid_of(bob, "racer")
    alice.client.friends_game()
    bob.ui.process.signal(signal.SIGKILL)
    bob.ui.process.wait()
    alice.client.ask("chat", text="bob?")
    status = bob.relan("status", "--json")
    assert status.wait() == 0 and '"alice"' in status.stdout and is_alive(game)
    os.kill(game, signal.SIGTERM)
    alice.client.said("bob (10.0.0.2) left")


def test_a_room_that_cannot_be_joined_or_is_killed_says_what_to_do(machine, home):
    ui = home.window()
    window = ui.connect()
    relay = machine.serve()
    relay.relay.signal(signal.SIGKILL)
    relay.relay.wait()
    window.ask("join", invite=relay.url)
    assert "cannot reach" in window.sees(lambda state: state["start"]["failure"])["text"]
    window.host()
    (room,) = (pid for pid in descendants(ui.process.pid) if status_of(pid).get("Name") == "lan-relay")
    os.kill(room, signal.SIGKILL)
    assert "Host or join again" in window.sees(lambda state: state["start"]["failure"])["text"]
    window.ask("retry")
    window.room()


@pytest.mark.parametrize(
    "pasted",
    [
        "relan join {} -- GAME",
        "come on in: {}\nsee you!",
        " <{}> ",
        "{}/",
        "来吧：{}🙂",
        "[{0}]({0})",
        "{} --pcap x --no-direct=false",
    ],
)
def test_an_invite_is_found_in_what_is_pasted_and_nothing_else_is_used(home, room, pasted):
    window = home.window().connect()
    assert "not an invite" in window.refusal("join", invite=room.url[:-4] + " -- rm")
    window.join(pasted.format(room.url))
    assert window.room()["invite"] == room.url and not (home.folder / "x").exists()


def test_the_name_settings_rooms_and_games_are_remembered(home):
    game = write(home.folder / "Mes jeux" / "été.sh", '#!/bin/sh\nprintf "%s|" "$PWD" "$@" > ~/ran\n', 0o755)
    first = home.window()
    window = first.connect()
    window.ask("settings", settings=window.state["start"]["settings"] | {"name": " Zoë Lee "})
    assert "bad URL" in window.refusal("settings", settings={"relay": "relay.example.com"})
    listing = window.ask("browse", path=str(game.parent))
    assert listing["entries"] == [{"name": "été.sh", "path": str(game), "is_folder": False}]
    handle = window.ask("add", path=str(game))["game"]
    edit = {"game": handle, "title": "Summer", "folder": str(home.folder)}
    assert "quote" in window.refusal("edit", arguments="'open", **edit)
    window.ask("edit", arguments="-a 'b c' $HOME", **edit)
    invite = window.host(room="Friday night")
    window.ask("quit")
    assert first.process.wait() == 0

    window = home.window().connect()
    assert window.state["start"]["rooms"] == [{"name": "Friday night", "player": "Zoë-Lee"}]
    assert "saved room of that name" in window.refusal("host", room="friday night")
    window.ask("open", room="Friday night")
    assert (window.room()["invite"], window.room()["name"]) == (invite, "Zoë-Lee")
    window.play("Summer")
    window.room(lambda room: not room["games"])
    assert (home.folder / "ran").read_text() == f"{home.folder}|-a|b c|$HOME|"
    window.ask("forget_game", game=handle)
    assert window.state["library"] == [] and game.exists()
    assert [
        json.loads((home.files / f"{name}.json").read_text())["version"] for name in ("settings", "library")
    ] == [1, 1]


@pytest.mark.parametrize("name", ["settings.json", "library.json"])
def test_a_damaged_file_is_reported_and_kept_and_a_newer_one_is_left_alone(home, name):
    def change_both(window):
        window.ask("settings", settings={"name": "ann"})
        return window.request("add", path="/bin/sleep")

    write(home.files / name, '{"version": 1,\n "na')
    first = home.window()
    window = first.connect()
    assert "line 2" in window.problem(name)["text"]
    assert "error" not in change_both(window)
    (kept,) = home.files.glob(f"{name}.damaged-*")
    assert kept.read_text() == '{"version": 1,\n "na' and kept.name in window.problem(name)["text"]
    window.ask("quit")
    first.process.wait()

    write(home.files / name, '{"version": 2}')
    window = home.window().connect()
    assert "a newer relan" in window.problem(name)["text"]
    change_both(window)
    assert (home.files / name).read_text() == '{"version": 2}'


def test_a_bad_profile_is_reported_and_costs_no_other(home):
    with_racer(home)
    write(home.files / "profiles" / "bad.json", '{"version": 1, "games": [{"id": "x", "hots": []}]}')
    window = home.window().connect()
    assert '"hots" is no known key' in window.problem("bad.json")["text"]
    assert window.game("Racer")["has_profile"]


def test_a_second_start_shows_the_first_and_passes_on_its_invite(home, room):
    first = home.window()
    window = first.connect()
    second = home.window(room.url)
    assert second.process.wait() == 0 and second.url == first.url
    assert window.sees(lambda state: state["start"]["offer"]) == room.url
    first.process.signal(signal.SIGKILL)
    first.process.wait()
    assert home.window().connect().state["start"]["offer"] == ""


def test_the_menu_entry_and_an_invite_link_open_an_app_window(machine, home, room):
    home.program("chromium", 'echo "$@" >> ~/opened')
    first = home.relan("ui")
    window = Window(machine, first).connect()
    entry = home.folder / ".local/share/applications/relan.desktop"
    assert machine.start("desktop-file-validate", entry).wait() == 0
    wait_until((home.folder / ".config/mimeapps.list").exists, "the handler of links")
    click = machine.start("xdg-open", room.url, environment=home.environment | {"DISPLAY": ":0"})
    assert click.wait() == 0
    assert window.sees(lambda state: state["start"]["offer"]) == room.url
    opened = home.folder / "opened"
    wait_until(lambda: opened.read_text().count(f"--app={first.stdout.strip()} ") == 2, "two windows")
    assert room.url not in opened.read_text()
    window.ask("settings", settings={"links": False})
    assert not entry.exists()
    window.close()
    assert first.wait() == 0, "outside a room, relan ends after its last page"


def test_steam_starts_its_game_in_the_room(machine, home):
    steam = home.folder / ".local/share/Steam"
    manifest = '"AppState" { "appid" "70" "name" "Crowbar" "StateFlags" "4" "installdir" "C" "buildid" "5" }'
    write(steam / "steamapps/appmanifest_70.acf", manifest)
    write(steam / "steamapps/common/C/readme", "")
    home.install("Other")
    game = home.install("Engine", "echo $$ > ~/engine.pid; exec sleep 600")
    window = home.window().connect()
    assert not window.game("Crowbar")["has_steam_option"]
    command = window.state["start"]["steam_option"].replace("%command%", str(game))
    home.program("xdg-open", 'test "$1" = steam://rungameid/70 && echo "$1" > ~/asked')
    window.host()
    window.play("Crowbar")
    wait_until((home.folder / "asked").exists, "the request to Steam")
    window.play("Other")
    assert window.room(lambda room: room["running"] and room["games"])[0]["state"] == "starting"
    machine.start("sh", "-c", command, environment=home.environment | {"SteamAppId": "70"})
    assert home.started("engine") == ["10.0.0.1"]
    window.room(lambda room: room["games"][0]["state"] == "running")
    os.kill(pid_of(home, "engine"), signal.SIGTERM)
    window.room(lambda room: [game["title"] for game in room["games"]] == ["Other"])

    window.ask("leave")
    window.sees(lambda state: state["room"] is None)
    alone = home.relan("run", "--if-in-room", "--", "hostname")
    assert (alone.wait(), alone.stdout) == (0, "desk\n") and "real network" in alone.stderr


@pytest.mark.slow
def test_two_dos_programs_start_with_ipx_connected(machine):
    def prepare(home):
        home.environment |= {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
        write(home.folder / "Jeux d'été" / "OUT" / "README", "")
        write(home.folder / "Jeux d'été" / "PING.BAT", ":again\r\nipxnet ping >> %1.TXT\r\ngoto again\r\n")

    homes = two_friends(machine, prepare)
    for home in homes:
        folder = home.folder / "Jeux d'été"
        handle = home.client.ask("add", path=str(folder / "PING.BAT"))["game"]
        home.client.ask("edit", game=handle, title="Ping", arguments="OUT\\HEARD", folder=str(folder))
        home.client.play("Ping")
    for home, other in zip(homes, (2, 1), strict=True):
        await_ping(home.folder / "Jeux d'été" / "OUT" / "HEARD.TXT", other)
        assert home.client.friends_game()["title"] == "Ping" and len(home.client.room()["members"]) == 1
