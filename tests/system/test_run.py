"""Tests of `relan run`, which starts a game in a room that the player is already in."""

import os
import re
import signal
import subprocess

import pytest
from rig import sandbox
from rig.members import Puppet
from rig.processes import descendants, is_alive, is_stopped
from rig.terminal import Terminal
from rig.traffic import assert_lan_works, noise, read_to_end
from rig.waiting import PATIENCE, wait_until

WAITS = "you stay in the room until"


def test_the_game_runs_as_if_directly_but_at_the_players_address(machine, alice):
    folder = machine.new_folder("game")
    report = (
        'id -u; id -g; pwd -P; echo "$COLOUR"; printf "<%s>" "$@"; cat; ls /proc/$$/fd; ulimit -n; '
        "grep -E '^(Sig(Blk|Ign)|CapEff)' /proc/self/status; exit 7"
    )
    game = ["sh", "-c", report, "sh", "--room", "", "a b", "--"]
    settings = {"cwd": folder, "environment": {"COLOUR": "red"}, "stdin": subprocess.PIPE}
    plain, added = machine.start(*game, **settings), machine.relan("run", "--", *game, **settings)
    for one in (plain, added):
        one.popen.communicate(b"typed\n", timeout=PATIENCE)
    assert (added.wait(), added.stdout, added.stderr) == (7, plain.stdout, "")

    # A relative path leads to the room's files too.
    on_lan = machine.relan("run", "--", "sh", "-c", "hostname -I; grep -c alice hosts; kill $$", cwd="/etc")
    assert (on_lan.wait(), on_lan.stdout.split()[0]) == (-signal.SIGTERM, "10.0.0.1")
    assert int(on_lan.stdout.split()[-1]) > 0
    assert alice.run("relan", "run", "--", "hostname", "-I").split()[0] == "10.0.0.1"

    missing = machine.relan("run", "--", "no-such-game")
    assert missing.wait() == 127 and "game not found" in missing.stderr
    assert machine.relan("run", "--", machine.write("junk", "\0\1", 0o755)).wait() == 126
    stray = machine.relan("run", "openttd")
    assert stray.wait() == 2 and "-- openttd" in stray.stderr
    alice.leave()


def test_the_terminal_and_job_control_are_the_games(machine, alice):
    terminal = Terminal(machine)
    terminal.type("SHELL=/bin/dash PS1='lan> ' relan run\n")
    seen = terminal.shows(r"(?s)you are alice \(10.0.0.1\).*on the room's LAN.*Type exit.*lan> ")
    assert "job control" not in seen
    terminal.type("exit\n")
    terminal.shows("prompt> ")
    terminal.type("relan run -- sh -c 'hostname -I; exec cat'\n")
    terminal.shows(r"10\.0\.0\.1")
    game = terminal.foreground
    terminal.type("\x1a")
    terminal.shows(r"(?s)Stopped.*prompt> ")
    terminal.type("fg\n")
    wait_until(lambda: not is_stopped(game), "the game to go on")
    terminal.type("\x03")
    terminal.shows("prompt> ")
    terminal.type("echo status $?\n")
    terminal.shows("status 130")


def test_the_player_stays_until_the_added_game_has_ended_and_its_data_has_arrived(machine, alice, bob):
    game = Puppet(machine)
    launcher = machine.write("launcher", '#!/bin/sh\nsetsid "$@" &\nread line\nexit 3\n', 0o755)
    words = ["run", "--room", bob.relan.pid, "--", "env", "A=b", launcher, *game.command]
    game.attach(machine.relan(*words, stdin=subprocess.PIPE))
    game.relan.popen.stdin.close()
    assert game.relan.wait() == 3
    bob.end_game()
    bob.relan.says(WAITS + r" .*: launcher\.")
    assert game.address == bob.address
    assert_lan_works(game, alice)

    listener = alice.listen(7000)
    with game.connect(alice.address, 7000) as stream:
        stream.sendall(noise(100_000))
    game.end_game()
    assert read_to_end(alice.accept(listener)) == noise(100_000)
    assert bob.relan.wait() == 0
    alice.relan.says("bob .*left")


@pytest.mark.parametrize("ending", ["relan is killed", "the keeper is killed", "SIGTERM", "Ctrl-C"])
def test_added_games_end_with_relan(machine, room, ending):
    relan = room.start("sh", "-c", "echo ready; read line", stdin=subprocess.PIPE)
    relan.says("ready")
    outside = machine.start("sleep", "600")
    script = "(setsid sleep 600 & echo $!); unshare -U sh -c 'echo ready; exec sleep 600' & wait"
    game = machine.relan("run", "--", "sh", "-c", script)
    family = [game.pid, int(game.says(r"(\d+)\nready")[1]), *descendants(game.pid)]
    if ending == "Ctrl-C":
        relan.popen.stdin.close()
        relan.says(WAITS)
        relan.signal(signal.SIGINT)
    elif ending == "SIGTERM":
        relan.signal(signal.SIGTERM)
    else:
        os.kill(relan.pid if ending == "relan is killed" else relan.supervisor, signal.SIGKILL)
    relan.wait()
    wait_until(lambda: not any(map(is_alive, family)), "the game's processes to end")
    assert game.wait() == (-signal.SIGKILL if "killed" in ending else -signal.SIGTERM)
    assert outside.running


def test_an_added_game_outlasts_ctrl_z_and_the_closing_of_relans_terminal(machine, room, alice):
    terminal = Terminal(machine)
    terminal.type(f"relan join {room.url} -- sh -c 'echo $((6 * 7)) games; exec cat'\n")
    terminal.shows("42 games")
    family = descendants(terminal.shell.pid)
    game = machine.play("run", "--room", family[0])
    terminal.type("\x1a")
    terminal.shows(r"(?s)Stopped.*prompt> ")
    assert_lan_works(game, alice)
    terminal.type("fg\n")
    wait_until(lambda: not any(map(is_stopped, family)), "the job to go on")
    terminal.hang_up()
    wait_until(lambda: not is_alive(family[-1]), "the first game to end")
    assert_lan_works(game, alice)
    game.leave()
    wait_until(lambda: not any(map(is_alive, family)), "relan to end")


def test_with_no_room_or_several_it_says_what_to_do(machine, room):
    def refusal(*options):
        relan = machine.relan("run", *options, "--", "echo", "started")
        assert (relan.wait(), relan.stdout) == (1, "")
        return relan.stderr

    assert "you are in no room" in refusal() and "relan join" in refusal()
    first = machine.play("host", "--lan", "--name", "alice")
    second = machine.play("host", "--lan", "--name", "bob")
    assert "relan run" not in first.relan.stderr
    second.relan.says(rf"room open \(process {first.relan.pid}\).*relan run")
    for text, problem in [(refusal(), "in 2 rooms"), (refusal("--room", "friday"), "no room 'friday'")]:
        assert problem in text
        assert re.search(rf"--room {first.relan.pid} .*alice", text)
        assert re.search(rf"--room {second.relan.pid} .*bob", text)

    # A program that is in a room means that room, and cannot change to another.
    assert "bob" in second.run("relan", "run", "--", "cat", "/etc/hosts")
    status, output = second.call("run", "relan", "run", "--room", str(first.relan.pid), "--", "true")
    assert status == 1 and "ordinary terminal" in output

    worker = first.relan.worker
    first.relan.signal(signal.SIGKILL)
    wait_until(lambda: not is_alive(worker), "the first room to end")
    assert machine.relan("run", "--", "true").wait() == 0


# Sends a command as request_socket.h describes, and prints the answer.
COMMANDS = """
import os, socket, sys
room = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
room.connect(f"{os.environ['XDG_RUNTIME_DIR']}/relan-{os.getuid()}/{sys.argv[1]}.requests")
room.recv(4096)
room.send(bytes.fromhex(sys.argv[2]))
print(room.recv(4096)[5:].decode())
"""


def test_no_game_may_give_a_command_and_a_bad_request_does_no_harm(machine, alice, bob):
    client = [*machine.python, "-c", COMMANDS, str(alice.relan.pid)]
    command = "0000000002" + b"no-such-command\0".hex()
    for game in (alice, bob):
        assert "may not manage a room" in game.run(*client, command)
    for request in (command, "00", "0000000002", "0000000009", "0000000000" + "ff" * 3000):
        outside = machine.start(*client, request)
        assert outside.wait() == 0 and "does not know this" in outside.stdout
    assert_lan_works(alice, bob)
    alice.leave()


def test_an_added_game_gets_only_the_rooms_own_wineserver(machine, room):
    ours, theirs, prefix = (machine.new_folder(kind) for kind in ("server", "server", "prefix"))
    for folder in (ours, theirs):
        sandbox.mount("tmpfs", folder, "tmpfs")  # the games of other tests need not hide these
    room.start("sh", "-c", "echo ready; exec sleep 600").says("ready")
    mock = machine.write("wineserver", "#!/bin/sh\necho up\nsleep 600\n", 0o755)
    bind = "import socket as s; s.socket(s.AF_UNIX).bind('socket')"
    wine = {"environment": {"WINEPREFIX": str(prefix)}}
    for folder in (ours, theirs):
        assert machine.start(*machine.python, "-c", bind, cwd=folder).wait() == 0
    machine.relan("run", "--", mock, cwd=ours).says("up")
    outside = machine.start(mock, cwd=theirs, **wine)
    outside.says("up")
    for _ in range(2):
        game = machine.relan("run", "--", "sh", "-c", f"[ -S {ours}/socket -a ! -S {theirs}/socket ]", **wine)
        assert game.wait() == 0 and f"outside the room (process {outside.pid})" in game.stderr
