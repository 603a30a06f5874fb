"""Linux namespaces that isolate the tests, and the games that they run, from the real machine."""

import contextlib
import ctypes
import os
import signal
import socket
import struct
import subprocess
from pathlib import Path

from .waiting import PATIENCE

NAMESPACES = {"mnt": 0x00020000, "uts": 0x04000000, "net": 0x40000000}
CLONE_FS = 0x200
CLONE_NEWUSER = 0x10000000
MS_BIND, MS_REC, MS_PRIVATE = 0x1000, 0x4000, 0x40000
PR_SET_CHILD_SUBREAPER, PR_CAP_AMBIENT = 36, 47
AMBIENT_RAISE, AMBIENT_CLEAR = 2, 4
CAP_NET_ADMIN = 12

STARTED_AS_ROOT = os.geteuid() == 0
# The player's IDs. Not those of "nobody", because an ID that a namespace does not map also reads as 65534.
UID, GID = (54321, 54322) if STARTED_AS_ROOT else (os.geteuid(), os.getegid())
AS_PLAYER = {"user": UID, "group": GID, "extra_groups": []} if STARTED_AS_ROOT else {}

_libc = ctypes.CDLL(None, use_errno=True)


def _call(name, *arguments):
    words = [ctypes.c_long(word) if isinstance(word, int) else word for word in arguments]
    if getattr(_libc, name)(*words) < 0:
        error = ctypes.get_errno()
        raise OSError(error, f"{name}: {os.strerror(error)}")


def enter():
    """Moves this process into isolated namespaces permanently. Call it before starting any thread."""
    if not STARTED_AS_ROOT:
        # This process has every capability in the new user namespace. Its children have none.
        _call("unshare", CLONE_NEWUSER)
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{UID} {UID} 1")
        Path("/proc/self/gid_map").write_text(f"{GID} {GID} 1")
        _let_net_admin_be_inherited()
    _call("unshare", sum(NAMESPACES.values()))
    mount("none", "/", flags=MS_REC | MS_PRIVATE)
    check_isolation()
    _call("prctl", PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    # nohup and background jobs ignore signals. Children inherit SIG_IGN, but not a handler.
    for name in ("HUP", "INT", "QUIT", "TSTP", "TTIN", "TTOU"):
        number = signal.Signals["SIG" + name]
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def _let_net_admin_be_inherited():
    header = ctypes.create_string_buffer(struct.pack("Ii", 0x20080522, 0))
    sets = (ctypes.c_uint32 * 6)()  # effective, permitted, inheritable: the low words, then the high
    _call("capget", header, sets)
    sets[2] |= 1 << CAP_NET_ADMIN
    _call("capset", header, sets)


def check_isolation():
    routes = Path("/proc/thread-self/net/route").read_text().splitlines()[1:]
    adapters = [name for _, name in socket.if_nameindex()]
    assert not routes and not ip("-o link show up"), f"the tests' network has a way out: {adapters}"


@contextlib.contextmanager
def _returning(kinds):
    """Restores this thread's namespaces and working folder when the `with` block ends."""
    homes = [os.open(f"/proc/thread-self/ns/{kind}", os.O_RDONLY) for kind in kinds]
    folder = os.getcwd()
    try:
        yield
    finally:
        _call("unshare", CLONE_FS)  # setns() on a mount namespace fails while threads share a root
        for home in homes:
            _call("setns", home, 0)
            os.close(home)
        os.chdir(folder)


@contextlib.contextmanager
def fresh(*kinds):
    """Moves this thread, and the processes that it starts, into new namespaces for the `with` block."""
    with _returning(kinds):
        _call("unshare", sum(NAMESPACES[kind] for kind in kinds))
        yield


def new_network():
    """Creates a network namespace, and returns the open file that keeps the namespace alive."""
    with fresh("net"):
        return open("/proc/thread-self/ns/net")


@contextlib.contextmanager
def network(namespace):
    """Enters the network namespace of an open file for the `with` block."""
    with _returning(["net"]):
        _call("setns", namespace.fileno(), 0)
        yield


@contextlib.contextmanager
def network_of(pid):
    """Enters the network namespace of one of the test's processes for the `with` block."""
    with open(f"/proc/{pid}/ns/net") as namespace, network(namespace):
        yield


@contextlib.contextmanager
def net_admin():
    """Passes CAP_NET_ADMIN on to the programs that this thread starts in the `with` block."""
    if not STARTED_AS_ROOT:
        _call("prctl", PR_CAP_AMBIENT, AMBIENT_RAISE, CAP_NET_ADMIN, 0, 0)
    try:
        yield
    finally:
        _call("prctl", PR_CAP_AMBIENT, AMBIENT_CLEAR, 0, 0, 0)


def administer(*command, **settings):
    """Runs a program with CAP_NET_ADMIN, and returns its output."""
    settings |= {"env": {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}, "text": True, "timeout": PATIENCE}
    with net_admin():
        return subprocess.check_output(command, **settings)


def ip(*commands):
    """Runs `ip` with CAP_NET_ADMIN once for each command, and returns the combined output."""
    return "".join(administer("ip", *line.split()) for line in commands)


def mount(source, target, kind="", flags=0):
    _call("mount", os.fsencode(source), os.fsencode(target), kind.encode(), flags, None)


def bind(source, target):
    mount(source, target, flags=MS_BIND | MS_REC)


def set_read_only(path, read_only=True, recursive=False):
    """Changes the flag of a mount in this mount namespace only. The file system itself is unaffected."""
    mount_setattr, at_fdcwd, at_recursive = 442, -100, 0x8000
    change = struct.pack("4Q", read_only, not read_only, 0, 0)
    flags = at_recursive if recursive else 0
    _call("syscall", mount_setattr, at_fdcwd, os.fsencode(path), flags, change, len(change))


def replace_tmp(keep):
    """Mounts an empty /tmp, except for `keep`, so that a test's X server cannot touch the desktop's."""
    kept = {folder: os.open(folder, os.O_PATH) for folder in keep if folder.is_relative_to("/tmp")}
    mount("tmpfs", "/tmp", "tmpfs")
    for folder, handle in kept.items():
        folder.mkdir(parents=True, exist_ok=True)
        bind(f"/proc/self/fd/{handle}", folder)
        os.close(handle)
