"""Wraps the processes that a test starts, and reads their state from /proc."""

import contextlib
import os
import re
import signal
from pathlib import Path

from .waiting import PATIENCE, wait_until

SANITIZED = os.environ.get("RELAN_SANITIZED") == "1"
MIB = 1 << 20


def status_of(pid):
    """Returns the fields of /proc/PID/status, or {} if the process has been reaped."""
    try:
        lines = Path(f"/proc/{pid}/status").read_text(errors="replace").splitlines()
    except (FileNotFoundError, ProcessLookupError, PermissionError):
        return {}
    return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}


def is_alive(pid):
    return status_of(pid).get("State", "X")[0] not in "ZX"


def is_stopped(pid):
    return status_of(pid)["State"][0] == "T"


def descendants(ancestor):
    """Returns the PIDs of all descendants, parents before their children."""
    pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]
    parents = {pid: int(status_of(pid).get("PPid", 0)) for pid in pids}
    found = [ancestor]
    for parent in found:
        found.extend(pid for pid in pids if parents[pid] == parent and pid not in found)
    return found[1:]


def kill_descendants():
    """Kills and reaps all descendants. The test process is a subreaper, so this includes orphans."""

    def none_left():
        try:
            os.waitpid(-1, os.WNOHANG)
        except ChildProcessError:
            return True
        for pid in descendants(os.getpid()):
            with contextlib.suppress(ProcessLookupError, ChildProcessError):
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, os.WNOHANG)
        return False

    wait_until(none_left, "the test's processes to die")


class Process:
    """A started program. Its stdout and stderr go to files, unless the test redirected them."""

    def __init__(self, popen, output, errors):
        self.popen = popen
        self.pid = popen.pid
        self._output = output
        self._errors = errors

    @property
    def stdout(self):
        return self._output.read_text(errors="replace")

    @property
    def stdout_bytes(self):
        return self._output.read_bytes()

    @property
    def stderr(self):
        return self._errors.read_text(errors="replace")

    @property
    def running(self):
        return self.popen.poll() is None

    def wait(self, patience=PATIENCE):
        """Waits for the exit. Returns the exit code, or the negated number of the fatal signal."""
        wait_until(lambda: not self.running, f"{self.popen.args} to end", patience)
        return self.popen.returncode

    def signal(self, number):
        self.popen.send_signal(number)

    def says(self, pattern, patience=PATIENCE):
        """Waits until the regular expression matches stderr or stdout, and returns the match."""

        def look():
            running = self.running
            match = re.search(pattern, self.stderr + self.stdout)
            assert match or running, f"{self.popen.args} ended without saying {pattern!r}"
            return match

        return wait_until(look, repr(pattern), patience)

    @property
    def supervisor(self):
        """The PID of the supervisor, the process between relan and the game."""
        (pid,) = (pid for pid in descendants(self.pid) if status_of(pid).get("Name") == "lan-keeper")
        return pid

    @property
    def worker(self):
        """The PID of the process that does the work: with a built-in relay, a child of relan."""
        children = (pid for pid in descendants(self.pid) if status_of(pid).get("Name") == "lan-relay")
        return next(children, self.pid)

    @property
    def open_files(self):
        return len(os.listdir(f"/proc/{self.worker}/fd"))

    def assert_small(self):
        """Asserts a bound on peak resident memory. Callers first send several times that much data."""
        peak = int(status_of(self.worker)["VmHWM"].split()[0]) * 1024
        assert peak < (96 if SANITIZED else 20) * MIB
