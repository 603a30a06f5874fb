"""Tests that the terminal and job control work for a game under relan as if it were run directly."""

import os
import pty
import re
import termios

import pytest
from rig.processes import descendants, is_alive, is_stopped, status_of
from rig.traffic import has_input
from rig.waiting import wait_until


class Terminal:
    """A pseudo-terminal that runs `command`, or by default an interactive bash."""

    def __init__(self, machine, *command):
        master, slave = pty.openpty()
        self._master = machine.keep(open(master, "r+b", buffering=0))  # noqa: SIM115
        self._screen = ""
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), slave)
        environment = {"PS1": "prompt> ", "TERM": "dumb"}
        self.shell = machine.start(
            "setsid",
            "-c",
            *(command or ["bash", "--norc", "-i"]),
            environment=environment,
            start_new_session=False,
            **streams,
        )
        os.close(slave)
        if not command:
            self.shows("prompt> ")

    def type(self, text):
        self._master.write(text.encode())

    def shows(self, pattern):
        """Waits for output that matches `pattern`. Consumes and returns the output up to the match's end."""

        def look():
            if has_input(self._master):
                self._screen += self._master.read(4096).decode(errors="replace")
            return re.search(pattern, self._screen)

        end = wait_until(look, repr(pattern)).end()
        seen, self._screen = self._screen[:end], self._screen[end:]
        return seen

    @property
    def foreground(self):
        return os.tcgetpgrp(self._master.fileno())

    def resize(self, rows, columns):
        termios.tcsetwinsize(self._master, (rows, columns))

    def hang_up(self):
        self._master.close()


ECHOES = """
import os, signal
stop = lambda *_: os.kill(os.getpid(), signal.SIGSTOP)
signal.signal(signal.SIGINT, lambda *_: os.write(1, b"<interrupt>"))
signal.signal(signal.SIGWINCH, lambda *_: os.write(1, b"<%d columns>" % os.get_terminal_size().columns))
print("<ready>")
while (line := input()) != "quit":
    print(f"<{line}>")
raise SystemExit(5)
"""


GAMES = {
    "plain": ECHOES,
    "leads a group": "import os\nos.setpgid(0, 0)" + ECHOES,
    "stops itself": ECHOES.replace("print(", "signal.signal(signal.SIGTSTP, stop); print(", 1),
}


@pytest.fixture(params=GAMES)
def terminal(request, machine, room):
    """A terminal whose foreground job is a game that prints each line and signal that it receives."""
    terminal = Terminal(machine)
    game = machine.write("game.py", GAMES[request.param])
    terminal.type(f"relan join {room.url} -- {' '.join(machine.python)} {game}\n")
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


def test_a_job_brought_forward_while_running_gets_the_terminal(machine, room):
    terminal = Terminal(machine)
    script = "until [ -e go ]; do sleep 0.02; done; read line; echo got $line"
    terminal.type(f"relan join {room.url} -- sh -c '{script}' &\n")
    terminal.shows("you are")
    terminal.type("fg\n")
    wait_until(lambda: terminal.foreground != terminal.shell.pid, "fg")
    machine.write("go", "")
    terminal.type("this\n")
    terminal.shows("got this")


def test_ctrl_z_with_no_shell_to_return_to_does_not_hang(machine, room):
    game = machine.write("game.py", ECHOES)
    terminal = Terminal(machine, "relan", "join", room.url, "--", *machine.python, game)
    terminal.shows("<ready>")
    terminal.type("\x1a")
    terminal.shows(r"\^Z")
    terminal.type("hello\n")
    terminal.shows("<hello>")


@pytest.mark.parametrize("pipe", ["", " | env --ignore-signal=INT cat"])
@pytest.mark.parametrize("launcher", ["timeout 600 {}", "sh -c '{} &'", "setsid -f {}"])
def test_ctrl_c_reaches_a_game_behind_a_launcher(machine, room, launcher, pipe):
    game = machine.write("game.py", "import time\n" + ECHOES[: ECHOES.index("while")] + "time.sleep(600)")
    command = launcher.format(f"{' '.join(machine.python)} -u {game}")
    terminal = Terminal(machine)
    terminal.type(f"relan join {room.url} -- {command}{pipe}\n")
    terminal.shows("<ready>" if launcher.startswith("timeout") else "(?s)(?=.*<ready>)(?=.*stays up).*")
    terminal.type("\x03")
    terminal.shows("<interrupt>")


def test_a_launcher_can_kill_its_own_group(machine, room):
    terminal = Terminal(machine)
    terminal.type(f"relan join {room.url} -- bash -c 'sleep 600 & kill -- -$$'; echo status $?\n")
    terminal.shows("status 143")
