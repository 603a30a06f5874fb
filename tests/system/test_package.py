"""Tests that a project outside the checkout can build examples/chat, from an installed librelan or git."""

import os
import re
import shutil
import subprocess
from subprocess import PIPE

import pytest
from rig.ports import BUILD, CHECKOUT, WASM_BUILD, run_guest, type_line

pytestmark = pytest.mark.slow

SLOW = 1200  # timeout in seconds, for builds that normally take a minute
CHAT_SOURCES = ["chat.c", "console_native.c", "lan.c", "packet.c", "peers.c", "sap.c"]
FETCHING_PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(outside LANGUAGES C)
include(FetchContent)
FetchContent_Declare(relan GIT_REPOSITORY {url} GIT_TAG main)
FetchContent_MakeAvailable(relan)
add_subdirectory(chat)
"""
CPP_PROGRAM = """
#include <winsock2.h>
#include <ws2tcpip.h>
#include <wsipx.h>
#include <iphlpapi.h>
#include <icmpapi.h>
#include <cstdio>
#include <functional>
#include <thread>
using namespace std;
typedef int socklen_t;
int main() { puts(relan_version()); return socket(AF_INET, SOCK_DGRAM, 0) != INVALID_SOCKET; }
"""


def run(*command, **settings):
    done = subprocess.run(
        [str(word) for word in command],
        stdout=PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=SLOW,
        **settings,
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def build(project, *options):
    run("cmake", "-G", "Ninja", "-S", project, "-B", project / "build", *options)
    assert "warning" not in run("cmake", "--build", project / "build", "--parallel", os.cpu_count())
    return project / "build"


def install(machine, build_folder):
    """Installs librelan, then moves the prefix to prove that it is relocatable. Returns the new prefix."""
    run("cmake", "--install", build_folder, "--prefix", machine.folder / "staging")
    return (machine.folder / "staging").rename(machine.new_path("prefix"))


@pytest.fixture
def chat(machine):
    return shutil.copytree(CHECKOUT / "examples" / "chat", machine.folder / "outside" / "chat")


def assert_chats(ports, room, process):
    bob = room.start(ports / "posix_peer", "bob", stdin=PIPE)
    process.says("bob joined")
    bob.says("alice joined")
    type_line(process, "built outside")
    bob.says("alice: built outside")


def start(machine, room, program, **environment):
    return machine.start(program, "alice", stdin=PIPE, environment={"RELAN_URL": room.url, **environment})


def start_guest(machine, ports, room, folder):
    shutil.copy(folder / "chat.wasm", ports / "outside.wasm")
    return run_guest(machine, ports, "outside", {"relan_url": room.url, "name": "alice"}, stdin=PIPE)


def test_from_find_package(machine, ports, room, chat):
    built = build(chat, f"-DCMAKE_PREFIX_PATH={install(machine, BUILD)}")
    assert_chats(ports, room, start(machine, room, built / "chat"))


def test_from_find_package_as_wasm(machine, ports, room, chat):
    package = next(install(machine, WASM_BUILD).glob("lib*/cmake/relan"))
    built = build(chat, f"-Drelan_DIR={package}", "--toolchain", package / "wasm32.cmake")
    assert_chats(ports, room, start_guest(machine, ports, room, built))


@pytest.mark.parametrize("static", [False, True])
def test_from_pkg_config(machine, ports, room, chat, static):
    libraries = next(install(machine, BUILD).glob("**/librelan.a")).parent
    if static:
        (libraries / "librelan.so").unlink()

    def ask(*options):
        return run(
            "pkg-config",
            *options,
            "relan",
            env=os.environ | {"PKG_CONFIG_PATH": str(libraries / "pkgconfig")},
        ).split()

    flags = [f"-I{ask('--variable=compatdir')[0]}", *ask("--cflags", "--libs", *["--static"] * static)]
    run(
        "gcc",
        "-std=c99",
        "-Wall",
        "-Wextra",
        "-Wpedantic",
        "-Werror",
        *CHAT_SOURCES,
        "-o",
        "chat",
        *flags,
        cwd=chat,
    )
    environment = {} if static else {"LD_LIBRARY_PATH": str(libraries)}
    assert_chats(ports, room, start(machine, room, chat / "chat", **environment))

    run(
        "g++",
        "-std=c++11",
        "-Wall",
        "-Werror",
        "-x",
        "c++",
        "-",
        "-o",
        "version",
        *flags,
        cwd=chat,
        input=CPP_PROGRAM,
    )
    assert run(chat / "version", env=environment).strip() == ask("--modversion")[0]


@pytest.mark.parametrize("first", ["winsock2.h", "windows.h", "stdlib.h"])
@pytest.mark.parametrize("own_size", [None, 4096])
def test_an_fd_set_is_the_same_whatever_comes_first(first, own_size):
    define = f"#define FD_SETSIZE {own_size}\n" if own_size and first != "stdlib.h" else ""
    size = 4 + 4 * (own_size if define else 1024)
    source = (
        f'{define}#include <{first}>\n#include <winsock2.h>\n_Static_assert(sizeof(fd_set) == {size}, "");'
    )
    folders = [f"-I{CHECKOUT}/include", f"-I{CHECKOUT}/include/relan/compat"]
    run("gcc", "-Werror", "-fsyntax-only", *folders, "-x", "c", "-", input=source)


def test_the_libraries_export_what_the_headers_declare_and_no_more(machine):
    prefix = install(machine, BUILD)
    headers = "".join(header.read_text() for header in (prefix / "include" / "relan").glob("*.h"))
    declared = set(re.findall(r"RELAN_API [^(;#]*?(relan_\w+)\(", headers))
    for name, option in (("librelan.a", "--extern-only"), ("librelan.so", "--dynamic")):
        listing = run("nm", "--defined-only", option, next(prefix.glob(f"**/{name}")))
        assert set(re.findall(r"(?m)^[0-9a-f]+ \w (\S+)$", listing)) == declared


@pytest.mark.by_hand
@pytest.mark.parametrize("wasm", [False, True])
def test_from_a_git_url_without_the_servers_dependencies(machine, ports, room, chat, wasm):
    """The project sets no build type, so nothing is inlined and Asyncify has to process every template."""
    repository = machine.new_path("relan.git")
    for name in ("cmake", "include", "src"):
        shutil.copytree(CHECKOUT / name, repository / name)
    shutil.copy(CHECKOUT / "CMakeLists.txt", repository)
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "All of it"]):
        run(*git, *words)
    (chat.parent / "CMakeLists.txt").write_text(FETCHING_PROJECT.format(url=f"file://{repository}"))

    built = build(chat.parent, *["--toolchain", repository / "cmake" / "wasm32.cmake"] * wasm)

    assert not re.search(r"Boost|CLI11|spdlog|SLIRP|URING", (built / "CMakeCache.txt").read_text())
    assert_chats(
        ports,
        room,
        start_guest(machine, ports, room, built / "chat")
        if wasm
        else start(machine, room, built / "chat" / "chat"),
    )
