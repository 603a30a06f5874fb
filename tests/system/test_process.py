"""Tests that a game under relan keeps its user, files, signals and exit status, as if run directly."""

import fcntl
import os
import signal
import subprocess
from pathlib import Path

import pytest
from rig import sandbox
from rig.members import Puppet
from rig.processes import descendants, is_alive
from rig.traffic import assert_lan_works, noise
from rig.waiting import PATIENCE, wait_until


def test_the_game_keeps_its_user_folder_environment_and_arguments(machine, room):
    script = 'id -u; id -g; pwd; echo "$COLOUR"; printf "<%s>" "$@"; : > save; grep CapEff /proc/$$/status'
    game = room.start("sh", "-c", script, "sh", "--quiet", "", "a b", "--", environment={"COLOUR": "red"})
    assert game.wait() == 0
    expected = [sandbox.UID, sandbox.GID, machine.home, "red", "<--quiet><><a b><-->CapEff:\t" + "0" * 16]
    assert game.stdout.splitlines() == [str(line) for line in expected]
    assert (machine.home / "save").stat().st_uid == sandbox.UID


def test_the_game_inherits_no_descriptor_signal_setting_or_limit_from_relan(machine, room):
    report = ["sh", "-c", "ls /proc/$$/fd; grep -E '^Sig(Blk|Ign)' /proc/self/status; ulimit -n"]
    plain, wrapped = machine.start(*report), room.start(*report)
    assert plain.wait() == wrapped.wait() == 0
    assert wrapped.stdout == plain.stdout


def test_standard_input_and_output_are_the_games(room):
    game = room.start("cat", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert game.popen.communicate(noise(300_000), timeout=PATIENCE)[0] == noise(300_000)


def test_with_no_game_it_opens_the_players_shell(machine, room):
    shell = machine.relan("join", room.url, environment={"SHELL": "/bin/bash"}, stdin=subprocess.PIPE)
    shell.popen.communicate(b'echo "${BASH:?}"; hostname -I; exit 9\n', timeout=PATIENCE)
    assert (shell.wait(), shell.stdout.split()) == (9, ["/bin/bash", "10.0.0.1"])


@pytest.mark.parametrize("command", ["host", "join"])
@pytest.mark.parametrize(("script", "status"), [("exit 0", 0), ("exit 255", 255), ("kill -KILL $$", -9)])
def test_the_exit_status_is_the_games(machine, room, command, script, status):
    words = ["host"] if command == "host" else ["join", room.url]
    assert machine.relan(*words, "--", "sh", "-c", script).wait() == status


@pytest.mark.parametrize("name", ["HUP", "INT", "QUIT", "TERM", "USR1", "USR2"])
def test_a_signal_to_relan_is_the_games_to_handle(room, name):
    game = room.start("sh", "-c", f"trap 'exit 7' {name}; echo ready; while sleep 0.05; do :; done")
    game.says("ready")
    game.signal(signal.Signals["SIG" + name])
    assert game.wait() == 7


def test_the_lan_lasts_until_what_a_launcher_started_has_ended(machine, room, alice):
    game = Puppet(machine)
    game.attach(room.start("sh", "-c", 'setsid "$@" & exit 3', "sh", *game.command))
    game.relan.says("the LAN stays up")
    assert_lan_works(game, alice)
    game.end_game()
    assert game.relan.wait() == 3
    alice.relan.says("left")


@pytest.mark.parametrize("victim", ["relan", "keeper"])
def test_nothing_is_left_behind_when_relan_is_killed(machine, room, alice, victim):
    script = "trap '' TERM HUP; (setsid sleep 600 &); sleep 600 & echo ready; wait"
    with open("/proc/thread-self/mounts") as mounts:
        before = mounts.read()
    game = room.start("sh", "-c", script)
    game.says("ready")
    family = descendants(game.pid)
    assert len(family) >= 4
    os.kill(game.pid if victim == "relan" else game.supervisor, signal.SIGKILL)
    assert game.wait() != 0
    wait_until(lambda: not any(map(is_alive, family)), "the game's processes to end")
    with open("/proc/thread-self/mounts") as mounts:
        assert mounts.read() == before
    assert sandbox.ip("-o link").count("\n") == 1


def test_a_stalled_stderr_does_not_stall_the_lan(machine, room, alice):
    reader, writer = os.pipe()
    os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)))
    member = machine.play("join", room.url, stderr=writer)
    assert_lan_works(member, room.join("bob"))
    os.close(reader)
    os.close(writer)
    assert_lan_works(member, room.join("carol"))


def test_killing_by_command_line_spares_the_keeper(room):
    game = room.start("sh", "-c", "echo ready; sleep 600")
    game.says("ready")
    with open(f"/proc/{game.supervisor}/cmdline") as line:
        assert line.read().rstrip("\0") == "lan-keeper"


def test_the_list_of_processes_shows_no_invite_or_token(machine, room):
    game = room.start("sh", "-c", "echo ready; sleep 600")
    game.says("ready")
    server = machine.relan("serve", "127.0.0.1:0", "--token", "hush-1", "--admin-token=hush-2")
    server.says("listening")
    shown = "".join(Path(f"/proc/{one.pid}/cmdline").read_text() for one in (game, server))
    assert "sleep 600" in shown and "127.0.0.1:0" in shown
    assert room.url.rsplit("/", 1)[1] not in shown and "hush" not in shown


def test_a_script_with_no_first_line_runs_in_the_shell(machine, room):
    assert room.start(machine.write("game", 'exit "$1"\n', 0o755), "6").wait() == 6
