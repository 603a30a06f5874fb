"""Tests that the terminal and job control work for a game under relan as if it were run directly."""

import os
import re
import signal
import time

import pytest
from rig.members import Room
from rig.processes import descendants, is_alive, is_stopped, status_of
from rig.terminal import Terminal
from rig.traffic import assert_lan_works
from rig.waiting import wait_until

# Python runs a handler between bytecodes, so a signal that arrives just before read() waits for its return.
# The timer interrupts read().
ECHOES = """
import os, signal
signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, 0.1, 0.1)
stop = lambda *_: os.kill(os.getpid(), signal.SIGSTOP)
signal.signal(signal.SIGINT, lambda *_: os.write(1, b"<interrupt>"))
signal.signal(signal.SIGWINCH, lambda *_: os.write(1, b"<%d columns>" % os.get_terminal_size().columns))
print("<ready>")
while (line := input()) != "quit":
    print(f"<{line}>")
os._exit(5)  # a normal exit would remove the handler while the timer runs
"""


GAMES = {
    "plain": ECHOES,
    "leads a group": "import os\nos.setpgid(0, 0)" + ECHOES,
    "stops itself": ECHOES.replace("print(", "signal.signal(signal.SIGTSTP, stop); print(", 1),
}


def start_job(terminal, machine, words, game):
    """Runs `game` under "relan WORDS". Returns the output so far."""
    terminal.type(f"relan {words} -- {' '.join(machine.python)} {machine.write('game.py', game)}\n")
    seen = terminal.shows("<ready>")
    terminal.family = descendants(terminal.shell.pid)
    terminal.job = [pid for pid in terminal.family if not status_of(pid)["Name"].startswith("lan-")]
    return seen


@pytest.fixture(params=["join", "host"])
def words(request):
    """The arguments of relan, with and without a built-in relay."""
    command = "host --lan" if request.param == "host" else f"join {request.getfixturevalue('room').url}"
    return command + " --once"


@pytest.fixture(params=GAMES)
def terminal(request, machine, words):
    """A terminal whose foreground job is a game that prints each line and signal that it receives."""
    terminal = Terminal(machine)
    start_job(terminal, machine, words, GAMES[request.param])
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


def test_fg_continues_the_game_once(machine, words):
    """A second SIGCONT would undo a Ctrl-Z that follows the first."""
    game = (
        "import signal as s\n"
        "both = [s.SIGCONT, s.SIGWINCH]\n"
        "s.pthread_sigmask(s.SIG_BLOCK, both)\n"
        "print('<ready>')\n"
        "while True: print(f'<{s.sigwait(both).name}>')"
    )
    terminal = Terminal(machine)
    start_job(terminal, machine, words, game)
    for _ in range(30):
        terminal.type("\x1a")
        assert "<SIGCONT>" not in terminal.shows(r"(?s)Stopped.*prompt> ")
        terminal.type("fg\n")
        terminal.shows("<SIGCONT>")
        # This signal takes the same way as SIGCONT, and arrives after it.
        os.kill(terminal.job[0], signal.SIGWINCH)
        assert "<SIGCONT>" not in terminal.shows("<SIGWINCH>")


def test_closing_the_terminal_ends_the_game(terminal):
    terminal.hang_up()
    wait_until(lambda: not any(map(is_alive, terminal.family)), "the job to end")


def test_the_room_goes_on_while_the_hosts_game_is_stopped(machine):
    terminal = Terminal(machine)
    seen = start_job(terminal, machine, "host --lan --once --name alice", ECHOES)
    room = Room(machine, re.search(r"relan join '?([^\s']+)", seen)[1])
    bob = room.join("bob", "--no-direct")
    terminal.type("\x1a")
    terminal.shows(r"(?s)Stopped.*prompt> ")
    carol = room.join("carol", "--no-direct")
    assert_lan_works(bob, carol)
    assert carol.resolve("alice") == "10.0.0.1" and all(map(is_stopped, terminal.job))
    terminal.type("echo $((6 * 7))\n")
    assert "carol" not in terminal.shows("42")

    # In the background, the game stops again as soon as it reads from the terminal.
    terminal.type("set -b; bg\n")
    terminal.shows("(?s)(?=.*carol)(?=.*Stopped).*")
    assert_lan_works(carol, bob)
    terminal.type("fg\n")
    wait_until(lambda: not any(map(is_stopped, terminal.job)), "the job to go on")
    terminal.type("quit\n")
    terminal.shows("The relay stays up")
    terminal.type("\x1a")
    terminal.shows(r"(?s)Stopped.*prompt> ")
    assert_lan_works(bob, room.join("dave", "--no-direct"))
    terminal.type("kill %1\n")
    wait_until(lambda: not any(map(is_alive, terminal.family)), "the job to end")


@pytest.mark.parametrize("victim", ["relan", "lan-relay"])
def test_a_host_that_is_killed_while_stopped_leaves_nothing_behind(machine, victim):
    terminal = Terminal(machine)
    start_job(terminal, machine, "host --lan", ECHOES)
    terminal.type("\x1a")
    terminal.shows(r"(?s)Stopped.*prompt> ")
    os.kill(next(pid for pid in terminal.family if status_of(pid)["Name"] == victim), signal.SIGKILL)
    terminal.type("fg\n")
    wait_until(lambda: not any(map(is_alive, terminal.family)), "the job to end")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_signal_to_the_relays_process_reaches_the_game(machine, number):
    game = f"trap 'echo caught' {number:d}; echo ready; for i in $(seq 600); do sleep 0.1; done"
    relan = machine.relan("host", "--lan", "--", "sh", "-c", game)
    relan.says("(?m)^ready")
    assert relan.worker != relan.pid
    os.kill(relan.worker, number)
    relan.says("(?m)^caught")


def test_a_signal_to_both_of_a_hosts_processes_counts_once(machine):
    game = (
        "import signal as s\n"
        "both = [s.SIGTERM, s.SIGWINCH]\n"
        "s.pthread_sigmask(s.SIG_BLOCK, both)\n"
        "print('<ready>', flush=True)\n"
        "for _ in range(3): print(f'<{s.sigwait(both).name}>', flush=True)"
    )
    relan = machine.relan("host", "--lan", "--", *machine.python, "-c", game)
    relan.says("<ready>")
    start = time.monotonic()
    os.kill(relan.worker, signal.SIGTERM)
    relan.says("<SIGTERM>")
    relan.signal(signal.SIGTERM)
    relan.signal(signal.SIGWINCH)
    relan.says("<SIGWINCH>")
    # A second later, the same signal is a new request.
    assert relan.stdout.count("<SIGTERM>") == 1 or time.monotonic() - start > 1


def test_continuing_only_the_game_continues_the_job(machine, words):
    terminal = Terminal(machine)
    start_job(terminal, machine, words, "import time\nprint('<ready>')\ntime.sleep(600)")
    terminal.type("\x1a")
    terminal.shows(r"(?s)Stopped.*prompt> ")
    os.kill(terminal.job[-1], signal.SIGCONT)
    wait_until(lambda: not any(map(is_stopped, terminal.job)), "the job to go on")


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


def test_a_job_brought_forward_while_running_gets_the_terminal(machine, words):
    terminal = Terminal(machine)
    script = "until [ -e go ]; do sleep 0.02; done; read line; echo got $line"
    terminal.type(f"relan {words} -- sh -c '{script}' &\n")
    terminal.shows("you are")
    terminal.type("fg\n")
    wait_until(lambda: terminal.foreground != terminal.shell.pid, "fg")
    machine.write("go", "")
    terminal.type("this\n")
    terminal.shows("got this")


def test_ctrl_z_with_no_shell_to_return_to_does_not_hang(machine, words):
    game = machine.write("game.py", ECHOES)
    terminal = Terminal(machine, "relan", *words.split(), "--", *machine.python, game)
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
    terminal.type(f"relan join {room.url} --once -- bash -c 'sleep 600 & kill -- -$$'; echo status $?\n")
    terminal.shows("status 143")
