"""Programs that a test runs, and what /proc says of them."""

import contextlib
import os
import re
import signal
from pathlib import Path

from .waiting import PATIENCE, wait_until

SANITIZED = os.environ.get("RELAN_SANITIZED") == "1"
MIB = 1 << 20


def status_of(pid):
    """The fields of /proc/PID/status. Empty once the process has been reaped."""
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
    """Parents come before their children."""
    pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]
    parents = {pid: int(status_of(pid).get("PPid", 0)) for pid in pids}
    found = [ancestor]
    for parent in found:
        found.extend(pid for pid in pids if parents[pid] == parent and pid not in found)
    return found[1:]


def kill_descendants():
    """We are a subreaper, so nothing that we started can get out from under us."""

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
    """A running program. Its standard output and error go to files, unless the test took them."""

    def __init__(self, popen, output, errors):
        self.popen = popen
        self.pid = popen.pid
        self._output = output
        self._errors = errors

    @property
    def stdout(self):
        return self._output.read_text(errors="replace")

    @property
    def stderr(self):
        return self._errors.read_text(errors="replace")

    @property
    def running(self):
        return self.popen.poll() is None

    def wait(self, patience=PATIENCE):
        """Gives the exit code, or minus the fatal signal."""
        wait_until(lambda: not self.running, f"{self.popen.args} to end", patience)
        return self.popen.returncode

    def signal(self, number):
        self.popen.send_signal(number)

    def says(self, pattern, patience=PATIENCE):
        """Waits for a match in either output, and gives it."""

        def look():
            running = self.running
            match = re.search(pattern, self.stderr + self.stdout)
            assert match or running, f"{self.popen.args} ended without saying {pattern!r}"
            return match

        return wait_until(look, repr(pattern), patience)

    @property
    def keeper(self):
        (pid,) = (pid for pid in descendants(self.pid) if status_of(pid).get("Name") == "lan-keeper")
        return pid

    @property
    def open_files(self):
        return len(os.listdir(f"/proc/{self.pid}/fd"))

    def assert_small(self):
        """At its peak so far. The tests that ask have offered it several times the limit."""
        peak = int(status_of(self.pid)["VmHWM"].split()[0]) * 1024
        assert peak < (96 if SANITIZED else 20) * MIB
