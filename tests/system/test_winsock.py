"""The table in tests/winsock on each of librelan's networks, and on Wine for a second opinion."""

import re
import subprocess

import pytest
from rig import sandbox
from rig.machine import HOST_NAME
from rig.ports import CHECKOUT, make_lan, run_guest

TABLE = CHECKOUT / "tests" / "winsock"
SLOW = 300  # seconds, for a step that takes about ten


def assert_agrees(table, platform=None):
    """Exactly those cases fail that differences.txt lists for the platform."""
    status = table.wait(SLOW)
    output = table.stdout
    passed = re.findall(r"(?m)^ok (\w+)$", output)
    failed = dict(re.findall(r"(?m)^FAIL (\w+): (.*)$", output))
    known = set(re.findall(rf"(?m)^{platform} (\w+)$", (TABLE / "differences.txt").read_text()))
    counts = re.search(rf"(?m)^{len(passed)} passed, {len(failed)} failed, .*", output)
    assert counts, "the table did not finish"
    print(counts[0])
    assert {name: why for name, why in failed.items() if name not in known} == {}
    assert known - set(failed) == set(), "these no longer differ"
    assert len(passed) >= 150
    assert status == (1 if failed else 0)


def test_in_a_simulated_room(machine, ports):
    assert_agrees(machine.start(ports / "winsock_table", "sim"))


def test_on_a_relay(machine, ports, room):
    assert_agrees(machine.start(ports / "winsock_table", "relay", room.url))


def test_on_real_sockets(machine, ports):
    make_lan(machine)
    assert_agrees(machine.start(ports / "winsock_table", "real"), "real")


def test_in_wasm_in_a_simulated_room(machine, ports):
    assert_agrees(run_guest(machine, ports, "winsock_table", {"mode": "sim"}))


@pytest.mark.slow
def test_in_wasm_on_a_relay(machine, ports, room):
    assert_agrees(run_guest(machine, ports, "winsock_table", {"mode": "relay", "url": room.url}))


def build_for_windows(program):
    sources = [TABLE / name for name in ("harness.c", "sockets.c", "on_windows.c")]
    sources += sorted(TABLE.glob("*_cases.c"))
    options = ["-std=c99", "-Wall", "-Wextra", "-Wshadow", "-Werror", "-DWIN32_LEAN_AND_MEAN", "-o", program]
    command = ["x86_64-w64-mingw32-gcc-posix", *options, *sources, "-lws2_32", "-liphlpapi"]
    subprocess.run(command, check=True, timeout=SLOW)
    program.chmod(0o755)


@pytest.mark.slow
def test_on_wine(machine):
    make_lan(machine)
    # Wine would give Debian's 127.0.1.1 for the machine's own name.
    machine.cover("/etc/hosts", f"127.0.0.1 localhost\n192.168.77.5 {HOST_NAME}\n")
    # Wine keeps its server's socket in /tmp, and would leave the folder behind.
    sandbox.replace_tmp([machine.tools, TABLE])
    environment = {
        "WINEPREFIX": str(machine.new_folder("wine")),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
    }
    program = machine.home / "table.exe"
    boot = machine.start("wineboot", "--init", environment=environment)
    build_for_windows(program)
    assert boot.wait(SLOW) == 0
    assert_agrees(machine.start("wine", program, environment=environment), "wine")
