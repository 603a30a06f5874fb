"""The system bus and the Avahi of the test's machine, and its real LAN. All are in the test's namespaces."""

import os
import select
import socket

from . import sandbox

REAL_ADDRESS = "192.0.2.10"
BUS_SOCKET = "/run/dbus/system_bus_socket"
BUS_CONFIG = f"""<busconfig>
  <type>system</type>
  <listen>unix:path={BUS_SOCKET}</listen>
  <policy context="default">
    <allow user="*"/><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/>
  </policy>
</busconfig>
"""
ETH_P_ALL = 3


def replace_run():
    """Mounts an empty /run with the folders of D-Bus and Avahi, so that no test reaches the real daemons."""
    sandbox.mount("tmpfs", "/run", "tmpfs")
    for folder in ("/run/dbus", "/run/avahi-daemon"):
        os.mkdir(folder)
        os.chown(folder, sandbox.UID, sandbox.GID)


def name_the_player(machine, name="player"):
    """dbus-daemon and avahi-daemon look their user up."""
    machine.cover("/etc/passwd", f"{name}:x:{sandbox.UID}:{sandbox.GID}::{machine.home}:/bin/sh\n")
    machine.cover("/etc/group", f"{name}:x:{sandbox.GID}:\n")


def start_system_bus(machine):
    config = machine.write("system.conf", BUS_CONFIG)
    bus = machine.start("dbus-daemon", f"--config-file={config}", "--nofork", "--print-address")
    bus.says("unix:")
    return bus


class RealLan:
    """A real avahi-daemon on the machine's bus, and a capture of all that the machine sends to its LAN."""

    def __init__(self, machine):
        replace_run()
        name_the_player(machine, "avahi")
        machine.add_adapter("lan0", REAL_ADDRESS + "/24")
        self._capture = machine.keep(socket.socket(socket.AF_PACKET, socket.SOCK_RAW))
        self._capture.bind(("lan0-far", ETH_P_ALL))
        self._captured = b""
        self.bus = start_system_bus(machine)
        config = machine.write("avahi.conf", "[server]\nallow-interfaces=lan0\nuse-ipv6=no\n")
        options = ["--no-drop-root", "--no-chroot", "--no-rlimits", f"--file={config}"]
        machine.start("avahi-daemon", *options).says("Server startup complete")

    def captured(self):
        while select.select([self._capture], [], [], 0)[0]:
            self._captured += self._capture.recv(65536)
        return self._captured
