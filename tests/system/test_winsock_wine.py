"""The table in tests/winsock on Wine's WinSock, which is a second opinion on the values that it expects."""

import re
import subprocess
from pathlib import Path

import pytest
from rig import sandbox

pytestmark = pytest.mark.games

TABLE = Path(__file__).resolve().parents[1] / "winsock"
SLOW = 300  # seconds, for a step that takes about ten


def known_differences():
    lines = (TABLE / "wine_differences.txt").read_text().splitlines()
    return {line for line in lines if re.fullmatch(r"\w+", line)}


def build(program):
    sources = [TABLE / name for name in ("harness.c", "sockets.c", "on_windows.c")]
    sources += sorted(TABLE.glob("*_cases.c"))
    options = ["-std=c99", "-Wall", "-Wextra", "-Wshadow", "-Werror", "-o", program]
    command = ["x86_64-w64-mingw32-gcc-posix", *options, *sources, "-lws2_32", "-liphlpapi"]
    subprocess.run(command, check=True, timeout=SLOW)
    program.chmod(0o755)


def test_wine_agrees_with_the_table_but_for_its_known_differences(machine):
    machine.add_adapter("lan", "192.168.77.5/24")
    # With no DNS to ask, an unknown name is unknown at once, and not a temporary failure.
    machine.cover("/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n")
    Path("/proc/sys/net/ipv4/ping_group_range").write_text(f"{sandbox.GID} {sandbox.GID}")
    # Wine keeps its server's socket in /tmp, and would leave the folder behind.
    sandbox.replace_tmp([machine.tools, TABLE])
    environment = {
        "WINEPREFIX": str(machine.new_folder("wine")),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
    }
    program = machine.home / "table.exe"
    boot = machine.start("wineboot", "--init", environment=environment)
    build(program)
    assert boot.wait(SLOW) == 0

    table = machine.start("wine", program, environment=environment)
    status = table.wait(SLOW)

    output = table.stdout
    passed = re.findall(r"(?m)^ok (\w+)$", output)
    failed = dict(re.findall(r"(?m)^FAIL (\w+): (.*)$", output))
    known = known_differences()
    assert re.search(rf"(?m)^{len(passed)} passed, {len(failed)} failed, ", output), "the table did not finish"
    assert {name: why for name, why in failed.items() if name not in known} == {}
    assert known - set(failed) == set(), "these no longer differ"
    assert len(passed) >= 150
    assert status == (1 if failed else 0)
