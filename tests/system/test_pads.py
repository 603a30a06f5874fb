"""Tests that a pad which is plugged in during the game is seen, by the real SDL and the real libudev.

The test stands in for the kernel and for udevd: the pad is a plain file, and the test sends udev's notice.
"""

import itertools
import os
import socket
import struct
import subprocess
from pathlib import Path

import pytest
from rig import sandbox
from rig.system_bus import replace_run
from rig.waiting import PATIENCE, wait_until

NETLINK_KOBJECT_UEVENT, UDEV_GROUP = 15, 2

# After each line of input, prints the pads that SDL has.
SDL_GAME = """
import ctypes, sys
sdl = ctypes.CDLL("libSDL2-2.0.so.0")
sdl.SDL_JoystickNameForIndex.restype = ctypes.c_char_p
assert sdl.SDL_Init(0x200) == 0
print("ready", flush=True)
for line in sys.stdin:
    sdl.SDL_JoystickUpdate()
    names = [sdl.SDL_JoystickNameForIndex(i).decode() for i in range(sdl.SDL_NumJoysticks())]
    print(line.strip(), names, flush=True)
"""
UDEV_GAME = """
import ctypes, select
udev = ctypes.CDLL("libudev.so.1")
def call(name, result, *arguments):
    function = getattr(udev, "udev_" + name)
    function.restype = result
    return function(*arguments)
class Pointer(ctypes.c_void_p):
    pass
monitor = call("monitor_new_from_netlink", Pointer, call("new", Pointer), b"udev")
assert call("monitor_enable_receiving", ctypes.c_int, monitor) == 0
print("ready", flush=True)
while select.select([call("monitor_get_fd", ctypes.c_int, monitor)], [], [], 60)[0]:
    if device := call("monitor_receive_device", Pointer, monitor):
        parts = (call("device_get_" + part, ctypes.c_char_p, device) for part in ("action", "sysname"))
        print(*(part.decode() for part in parts), flush=True)
"""


@pytest.fixture
def udevd():
    """libudev listens only on a machine where udevd seems to run."""
    replace_run()
    os.mkdir("/run/udev")
    Path("/run/udev/control").touch()


def send_udev_notice(action, subsystem, name):
    fields = [f"ACTION={action}", f"DEVPATH=/devices/test/{name}", f"SUBSYSTEM={subsystem}", "SEQNUM=1", ""]
    body = "\0".join(fields).encode()
    header = b"libudev\0" + struct.pack(">I", 0xFEEDCAFE) + struct.pack("=III16x", 40, 40, len(body))
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, NETLINK_KOBJECT_UEVENT) as sender:
        sender.sendto(header + body, (0, UDEV_GROUP))


def make_input_folder(machine):
    """Replaces /dev with a folder that has an empty input/."""
    folder = machine.new_folder("dev")
    (folder / "input").mkdir()
    for name in ("null", "urandom"):
        (folder / name).touch()
        sandbox.bind(f"/dev/{name}", folder / name)
    sandbox.bind(folder, "/dev")


def test_libudev_hears_of_a_pad_but_not_of_the_machines_adapters(machine, udevd, room):
    game = room.start(*machine.python, "-c", UDEV_GAME)
    game.says("ready")
    send_udev_notice("add", "net", "wlan7")
    send_udev_notice("add", "input", "event7")
    send_udev_notice("remove", "input", "event7")
    game.says("remove event7")
    assert game.stdout.splitlines() == ["ready", "add event7", "remove event7"]


@pytest.mark.slow
def test_sdl_sees_a_pad_come_and_go_without_udevs_notice(machine, udevd, room):
    library = machine.new_path("pad.so")
    source = Path(__file__).with_name("pad_device.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True, timeout=PATIENCE)
    make_input_folder(machine)
    command = [f"LD_PRELOAD={library}", *machine.python, "-c", SDL_GAME]
    game = room.start("env", *command, stdin=subprocess.PIPE)
    control = room.start("env", "-u", "SDL_JOYSTICK_DISABLE_UDEV", *command, stdin=subprocess.PIPE)

    questions = itertools.count()

    def pads(relan):
        moment = f"question-{next(questions)}"
        relan.popen.stdin.write(moment.encode() + b"\n")
        relan.popen.stdin.flush()
        return relan.says(moment + r" (\[.*\])")[1]

    assert pads(game) == pads(control) == "[]"
    Path("/dev/input/event7").touch()
    wait_until(lambda: pads(game) == "['Test Pad']", "the pad")
    assert pads(control) == "[]"
    Path("/dev/input/event7").unlink()
    wait_until(lambda: pads(game) == "[]", "the pad to go")
