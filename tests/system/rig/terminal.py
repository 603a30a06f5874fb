"""A pseudo-terminal, on which a test types as the player does."""

import os
import pty
import re
import termios

from .traffic import has_input
from .waiting import wait_until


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
