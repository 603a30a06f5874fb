"""Tests of what relan says when a game ends, and of its offer of another game on a terminal."""

import os
import signal

import pytest
from rig.members import Room
from rig.processes import descendants, is_alive, is_stopped
from rig.terminal import Terminal
from rig.traffic import assert_lan_works
from rig.waiting import wait_until

MENU = r"(?s)still in the room.*l  leave the room\r\n"
# Leaves the terminal raw and non-blocking, with unread keys that would answer the prompt.
CRASHES = """#!/usr/bin/python3 -IS
import os, select, signal, socket, tty
tty.setraw(0)
os.write(1, b"<at %s>" % socket.gethostbyname(socket.gethostname()).encode())
select.select([0], [], [])
os.set_blocking(0, False)
os.kill(os.getpid(), signal.SIGSEGV)
"""


def start_another(terminal, line):
    terminal.type("o\n")
    terminal.shows("type the command")
    terminal.type(line + "\n")


def assert_status(terminal, status):
    assert "still in the room" not in terminal.shows("prompt> ")
    terminal.type("echo status $?\n")
    terminal.shows(f"status {status}\r")


def test_a_crash_is_reported_without_a_terminal_too(machine, room):
    game = machine.write("doom", "#!/bin/sh\nkill -SEGV $$\n", 0o755)
    # Started through env, because the rig takes a relan that ends by SIGSEGV for a crash of relan.
    direct = machine.start("env", machine.binary, "join", room.url, "--quiet", "--", "env", "A=b", game)
    assert direct.wait() == -signal.SIGSEGV
    assert direct.stderr == "relan: doom crashed with a memory error (segmentation fault, SIGSEGV)\n"
    behind = room.start("sh", machine.write("start.sh", f"{game}\nexit $?\n"))
    assert behind.wait() == 139
    behind.says("start.sh ended with exit status 139, which usually means that the game crashed.*SIGSEGV")
    failed = room.start("false")
    assert failed.wait() == 1 and "crash" not in failed.stderr and "still in the room" not in failed.stderr


def test_an_evening_of_games_in_one_room(machine):
    terminal = Terminal(machine)
    terminal.type(f"relan host --lan --name alice -- {machine.write('doom', CRASHES, 0o755)}\n")
    room = Room(machine, terminal.shows(r"relan join '?[^\s']+(?=[\s'])").split()[-1].strip("'"))
    for answer in ("", "a\n"):
        terminal.type(answer)
        terminal.shows("<at 10.0.0.1>")
        terminal.type("l\nl\rl")
        terminal.shows("doom crashed with a memory error")
        assert "start doom again" in terminal.shows(MENU)

    # The room and the LAN go on while the prompt waits, and while the prompt is stopped.
    bob = room.join("bob")
    added = machine.play("run", "--room", descendants(terminal.shell.pid)[0])
    assert_lan_works(added, bob)
    terminal.type("\x1a")
    terminal.shows(r"(?s)Stopped.*prompt> ")
    assert_lan_works(bob, added)
    terminal.type("fg\n")
    wait_until(lambda: not any(map(is_stopped, descendants(terminal.shell.pid))), "the job to go on")

    for no_choice in ("\n", "wasd\n", "o\n\n"):
        terminal.type(no_choice)
        terminal.shows(MENU)
    machine.write("junk", "\0\1", 0o755)
    for line, output in [
        ("no-such-game", "game not found"),
        ("echo 'open", "incomplete"),
        ("./junk", "cannot run the game"),
        ("""printf '<%s>' "a  b" ~ $USER""", f"(?s)<a  b><{machine.home}><player>.*printf has ended\r"),
        ("cd /etc && grep -o bo. hosts", "bob"),
        ("N=6 sh -c 'exit $N'", "sh has ended with exit status 6"),
    ]:
        start_another(terminal, line)
        terminal.shows(output)
        terminal.shows(MENU)

    bob.leave()
    terminal.type("l\n")
    terminal.shows("you stay in the room until")
    added.leave()
    assert_status(terminal, 6)


def test_ctrl_c_ends_the_game_and_then_leaves(machine, room):
    """In a pipeline the games share relan's process group, and each one writes to the pipe."""
    terminal = Terminal(machine)
    game = "sh -c 'echo $((6 * 7)) games; exec cat'"
    terminal.type(f"relan join {room.url} -- {game} | env --ignore-signal=INT cat\n")
    for answer in ("", "a\n"):
        terminal.type(answer)
        terminal.shows("42 games")
        terminal.type("\x03")
        terminal.shows("sh was ended by Ctrl-C")
        terminal.shows(MENU)
    terminal.type("\x03")
    assert "still in the room" not in terminal.shows("prompt> ")


@pytest.mark.parametrize("way", ["\x04", "\x03", signal.SIGTERM, signal.SIGHUP, "hang up"], ids=repr)
def test_the_ways_to_leave_the_prompt(machine, room, way):
    terminal = Terminal(machine)
    terminal.type(f"relan join {room.url} -- sh -c 'exit 5'\n")
    terminal.shows(MENU)
    family = descendants(terminal.shell.pid)
    if way == "hang up":
        terminal.hang_up()
    else:
        terminal.type(way) if isinstance(way, str) else os.kill(family[0], way)
        assert_status(terminal, 5)
    wait_until(lambda: not any(map(is_alive, family)), "the job to end")


def test_when_there_is_no_prompt(machine, room):
    terminal = Terminal(machine)
    game = "-- sh -c 'exit 5'"
    for words in (f"--once {game}", f"{game} </dev/null", f"{game} 2>/dev/null", f"{game} & wait $!"):
        terminal.type(f"relan join {room.url} {words}\n")
        assert_status(terminal, 5)
    terminal.type(f"relan join {room.url} -- sh -c 'echo $((6 * 7)) games; exec cat'\n")
    terminal.shows("42 games")
    os.kill(descendants(terminal.shell.pid)[0], signal.SIGTERM)
    assert_status(terminal, 143)


def test_the_shell_says_that_it_is_on_the_lan(machine, room):
    terminal = Terminal(machine)
    terminal.type(f"SHELL=/bin/dash PS1='lan> ' relan join {room.url} --name bob\n")
    terminal.shows(r"(?s)you are bob \(10.0.0.1\).*on the room's LAN. Start your game.*exit to leave.*lan> ")
    terminal.type("exit 139\n")
    assert "relan:" not in terminal.shows("prompt> ")
