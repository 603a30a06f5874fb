"""System tests: the relan binary named by RELAN (default: build/relan), on real sockets and processes."""

import os
import resource
import socket
from pathlib import Path

import pytest

pytest.register_assert_rewrite("rig")

from rig import sandbox  # noqa: E402
from rig.lab.network import Lab  # noqa: E402
from rig.lab.rooms import serve  # noqa: E402
from rig.desktop import two_desks  # noqa: E402
from rig.machine import copied_tools, fresh_machine  # noqa: E402
from rig.ports import copy_ports  # noqa: E402
from rig.waiting import PATIENCE  # noqa: E402
from rig.wine import Wine, copy_windows  # noqa: E402

HERE = Path(__file__).resolve().parent


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: a game, a browser, Wine or a build; never sanitized")
    config.addinivalue_line("markers", "by_hand: takes minutes, and is left to scripts/check-all")
    config.addinivalue_line("markers", "compat: needs the last release, which scripts/check-compat builds")
    config.addinivalue_line("markers", "conda: needs Windows' Python, which micromamba installs")
    try:
        sandbox.enter()
    except OSError as error:
        raise pytest.UsageError(
            f"the system tests cannot make their namespaces ({error}). Run them as root, or allow "
            "unprivileged user namespaces."
        ) from error
    socket.setdefaulttimeout(PATIENCE)
    os.umask(0o022)
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 8192), most_files))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    machine = (getattr(item, "funcargs", None) or {}).get("machine")
    if report.failed and machine and report.when != "teardown":  # by then the logs may be unmounted
        report.sections.append(("what the programs said", machine.transcript()))


@pytest.fixture(scope="session")
def tools():
    with copied_tools(os.environ.get("RELAN", HERE.parents[1] / "build" / "relan")) as folder:
        yield folder


@pytest.fixture(scope="session")
def ports(tools):
    return copy_ports(tools)


@pytest.fixture(scope="session")
def windows(tools):
    return copy_windows(tools)


@pytest.fixture
def desks(machine):
    return two_desks(machine)


@pytest.fixture
def wine(machine, windows):
    return Wine(machine, windows)


@pytest.fixture
def machine(tools):
    with fresh_machine(tools) as made:
        yield made


@pytest.fixture
def lab(machine):
    return Lab(machine)


@pytest.fixture
def dht(lab):
    return lab.dht()


@pytest.fixture
def server(lab):
    """A public host of the lab that runs `relan serve`."""
    public = lab.public()
    serve(public)
    return public


@pytest.fixture
def room(machine, request):
    """A keyed room, unless the test chooses other kinds with rig.members.in_rooms()."""
    kind = getattr(request, "param", "keyed")
    options = {"keyed": [], "keyed without UDP": ["--udp", "off"], "plain": []}[kind]
    made = machine.serve(*options, plain=kind == "plain")
    made.relay_options = options
    return made


@pytest.fixture
def alice(room):
    """10.0.0.1"""
    return room.join("alice")


@pytest.fixture
def bob(room, alice):
    """10.0.0.2"""
    return room.join("bob")


@pytest.fixture
def carol(room, bob):
    """10.0.0.3"""
    return room.join("carol")
