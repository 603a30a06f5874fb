"""Runs Wine's conformance tests under relan.exe, a function at a time. Use it through scripts/check-wine.

The exit status is 1 if a function crashes or hangs, or if the functions that fail are not those of
tests/windows/wine_failures.
"""

import argparse
import collections
import contextlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from rig import sandbox
from rig.desktop import Desk
from rig.machine import copied_tools, fresh_machine
from rig.ports import CHECKOUT
from rig.wine import Wine, copy_windows, windows_path

SUITES = ("sock", "protocol", "dplayx")
# These name hosts on the internet.
LEFT_OUT = {
    "sock": {"WSAConnectByName", "connecting_socket", "bind"},
    "protocol": {"GetAddrInfoW", "GetAddrInfoExW", "getaddrinfo", "dns", "gethostbyname_hack"},
}
# "Interactive" turns on a function's slow checks. Those of this one wait for somebody to pull a cable.
NEEDS_A_PERSON = {"sock/sioAddressListChange"}
TIMEOUT = {"sock": 60, "protocol": 60, "dplayx": 240}  # seconds for one function
OUTCOMES = ("clean", "fails", "crashes", "hangs")


def parse_arguments():
    parser = argparse.ArgumentParser(prog="scripts/check-wine")
    parser.add_argument("cache", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--on-wine", action="store_true")
    parser.add_argument("--bits", type=int, choices=(32, 64))
    parser.add_argument("--verbose", action="store_true")
    parser.add_argument("chosen", nargs="*", metavar="SUITE[/FUNCTION]")
    options = parser.parse_intermixed_args()
    every = [
        f"{suite}/{function}"
        for suite in SUITES
        for function in (options.cache / f"{suite}.txt").read_text().split()
        if function not in LEFT_OUT.get(suite, ())
    ]
    if unknown := set(options.chosen) - {*every, *SUITES}:
        parser.error(f"there is no {' or '.join(sorted(unknown))}")
    chosen = options.chosen or SUITES
    options.functions = [name for name in every if name in chosen or name.split("/")[0] in chosen]
    return options


def known_failures(bits):
    """A line starts with "FUNCTION:", or with "FUNCTION (64-bit):" if only that width fails."""
    lists = {
        suite: (CHECKOUT / "tests/windows/wine_failures" / f"{suite}.txt").read_text() for suite in SUITES
    }
    pattern = rf"(?m)^(\w+)(?: \({bits}-bit\))?:"
    return {f"{suite}/{name}" for suite, text in lists.items() for name in re.findall(pattern, text)}


def judge(process, timeout):
    """Returns the outcome of one function's process, and its lines that report failures."""
    try:
        process.popen.wait(timeout)
    except subprocess.TimeoutExpired:
        process.popen.kill()
    failures = re.findall(
        r"(?m)^.*(?:Test failed|Test succeeded inside|unhandled exception).*", process.stdout
    )
    if process.popen.returncode is None:
        return "hangs", failures
    if not re.search(r"\d+ tests executed", process.stdout):
        return "crashes", failures
    return "fails" if failures else "clean", failures


@contextlib.contextmanager
def started_wine(tools, windows):
    with fresh_machine(tools) as machine:
        sandbox.replace_tmp([machine.tools])
        machine.environment["DISPLAY"] = Desk(machine).environment["DISPLAY"]
        wine = Wine(machine, windows)
        # Without this, Wine's tests excuse the checks that Wine itself fails.
        wine.environment |= {"WINETEST_PLATFORM": "windows"}
        yield wine, machine.serve()


def run_functions(options, bits, tools, windows):
    """Yields each function's name and outcome. A function that hangs gets a new Wine after it."""
    waiting = collections.deque(options.functions)
    while waiting:
        with started_wine(tools, windows) as (wine, room):
            outcome = None
            while waiting and outcome != "hangs":
                name = waiting.popleft()
                suite, function = name.split("/")
                command = [windows_path(windows / f"{suite}{bits}.exe"), suite, function]
                environment = {"WINETEST_INTERACTIVE": "0" if name in NEEDS_A_PERSON else "1"}
                if options.on_wine:
                    process = wine.start(*command, environment=environment | {"WINETEST_PLATFORM": "wine"})
                else:
                    process = wine.join(room.url, "alice", *command, environment=environment)
                outcome, failures = judge(process, TIMEOUT[suite])
                if outcome != "clean":
                    print(f"{bits}-bit {name} {outcome}: {len(failures)} failed checks", flush=True)
                    if options.verbose:
                        print(*(f"    {line}" for line in failures + process.stderr.splitlines()), sep="\n")
                yield name, outcome


def main():
    options = parse_arguments()
    sandbox.enter()
    os.umask(0o022)
    counts, surprises = collections.defaultdict(collections.Counter), []
    with copied_tools(os.environ.get("RELAN", CHECKOUT / "build" / "relan")) as tools:
        windows = copy_windows(tools)
        for program in options.cache.glob("*.exe"):
            shutil.copy(program, windows)
        for bits in [options.bits] if options.bits else [32, 64]:
            for name, outcome in run_functions(options, bits, tools, windows):
                counts[name.split("/")[0], bits][outcome] += 1
                if outcome != ("fails" if name in known_failures(bits) else "clean"):
                    surprises.append(f"{bits}-bit {name} {'is clean' if outcome == 'clean' else outcome}")
    print("\n| Suite | Bits | Functions | Clean | Fail | Crash | Hang |\n|---|---|---|---|---|---|---|")
    for (suite, bits), count in sorted(counts.items()):
        cells = [f"`{suite}.c`", bits, count.total(), *(count[outcome] for outcome in OUTCOMES)]
        print("|", " | ".join(map(str, cells)), "|")
    if surprises and not options.on_wine:
        sys.exit("Not as tests/windows/wine_failures says: " + ", ".join(surprises))


if __name__ == "__main__":
    main()
