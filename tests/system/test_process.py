"""The game is the command: its user, files, terminal, signals and exit status."""

import fcntl
import os
import pty
import re
import signal
import subprocess
import termios

import pytest
from rig import sandbox
from rig.members import Puppet
from rig.processes import descendants, is_alive, is_stopped, status_of
from rig.traffic import assert_lan_works, has_input, noise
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
    os.kill(game.pid if victim == "relan" else game.keeper, signal.SIGKILL)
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


class Terminal:
    """An interactive bash, as a player has it."""

    def __init__(self, machine):
        master, slave = pty.openpty()
        self._master = machine.keep(open(master, "r+b", buffering=0))  # noqa: SIM115
        self._screen = ""
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), slave)
        environment = {"PS1": "prompt> ", "TERM": "dumb"}
        self.shell = machine.start(
            "setsid",
            "-c",
            "bash",
            "--norc",
            "-i",
            environment=environment,
            start_new_session=False,
            **streams,
        )
        os.close(slave)
        self.shows("prompt> ")

    def type(self, text):
        self._master.write(text.encode())

    def shows(self, pattern):
        """Waits for it, and gives all that came up to it."""

        def look():
            if has_input(self._master):
                self._screen += self._master.read(4096).decode(errors="replace")
            return re.search(pattern, self._screen)

        end = wait_until(look, repr(pattern)).end()
        seen, self._screen = self._screen[:end], self._screen[end:]
        return seen

    def resize(self, rows, columns):
        termios.tcsetwinsize(self._master, (rows, columns))

    def hang_up(self):
        self._master.close()


ECHOES = """
import os, signal
signal.signal(signal.SIGINT, lambda *_: os.write(1, b"<interrupt>"))
signal.signal(signal.SIGWINCH, lambda *_: os.write(1, b"<%d columns>" % os.get_terminal_size().columns))
print("<ready>")
while (line := input()) != "quit":
    print(f"<{line}>")
raise SystemExit(5)
"""


@pytest.fixture
def terminal(machine, room):
    """With a game in the foreground that echoes what happens to it."""
    terminal = Terminal(machine)
    terminal.type(f"relan join {room.url} -- {' '.join(machine.python)} {machine.write('game.py', ECHOES)}\n")
    terminal.shows("<ready>")
    terminal.job = [pid for pid in descendants(terminal.shell.pid) if status_of(pid)["Name"] != "lan-keeper"]
    return terminal


def test_the_terminals_keys_and_size_reach_the_game_once(terminal):
    terminal.type("\x03")
    terminal.shows("<interrupt>")
    terminal.resize(40, 123)
    seen = terminal.shows("<123 columns>")
    terminal.type("quit\n")
    seen += terminal.shows("prompt> ")
    assert "<interrupt>" not in seen and seen.count("columns>") == 1
    terminal.type("echo status $?\n")
    terminal.shows("status 5")


def test_ctrl_z_stops_the_job_and_fg_resumes_it(terminal):
    for line in ("one", "two"):
        terminal.type("\x1a")
        terminal.shows(r"(?s)Stopped.*prompt> ")
        assert all(map(is_stopped, terminal.job))
        terminal.type("fg\n")
        wait_until(lambda: not any(map(is_stopped, terminal.job)), "the job to go on")
        terminal.type(line + "\n")
        terminal.shows(f"<{line}>")


def test_closing_the_terminal_ends_the_game(terminal):
    terminal.hang_up()
    wait_until(lambda: not any(map(is_alive, terminal.job)), "the job to end")


def test_the_shell_on_the_lan_has_job_control(machine, room):
    terminal = Terminal(machine)
    terminal.type(f"SHELL=/bin/dash PS1='lan> ' relan join {room.url}\n")
    assert "job control" not in terminal.shows(r"(?s)you are.*lan> ")
    terminal.type("sh -c 'hostname -I; exec sleep 600'\n")
    terminal.shows(r"10\.0\.0\.1")
    terminal.type("\x03")
    terminal.shows("lan> ")
    terminal.type("exit 4\n")
    terminal.shows("prompt> ")
    terminal.type("echo status $?\n")
    terminal.shows("status 4")
