"""Tests the room's own system bus: Avahi serves the room and not the real LAN, and other services remain."""

import os
import shutil

import pytest
from rig import sandbox
from rig.members import hints_of
from rig.pioneers import PIONEERS_GUEST, PIONEERS_HOST, play_pioneers
from rig.processes import descendants, is_alive, status_of
from rig.system_bus import BUS_SOCKET, RealLan, name_the_player, replace_run, start_system_bus
from rig.waiting import wait_until

BROWSE = "avahi-browse --parsable --resolve --all --no-db-lookup".split()
BUS_ID = "dbus-send --system --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.GetId".split()
PING = "org.freedesktop.DBus.Peer.Ping"

# A service of the machine. Its method Open answers with a descriptor, after the signal Opened.
SERVICE = """
import os, sys, dbus, dbus.service, dbus.mainloop.glib
from gi.repository import GLib
dbus.mainloop.glib.DBusGMainLoop(set_as_default=True)

class Service(dbus.service.Object):
    @dbus.service.signal("org.example.Test", "s")
    def Opened(self, text):
        pass

    @dbus.service.method("org.example.Test", "s", "h")
    def Open(self, text):
        self.Opened(text)
        reader, writer = os.pipe()
        os.write(writer, text.upper().encode())
        return dbus.types.UnixFd(reader)

names = [dbus.service.BusName(name, dbus.SystemBus()) for name in sys.argv[1:]]
Service(dbus.SystemBus(), "/test")
print("ready", flush=True)
GLib.MainLoop().run()
"""
# GLib's proxy addresses the owner of the name, and accepts signals only from that owner.
CLIENT = """
import os, sys
from gi.repository import Gio, GLib
proxy = Gio.DBusProxy.new_for_bus_sync(Gio.BusType.SYSTEM, 0, None, sys.argv[1], "/test", "org.example.Test")
loop = GLib.MainLoop()
proxy.connect("g-signal", lambda _, sender, name, values: (print(name, values[0]), loop.quit()))
_, fds = proxy.call_with_unix_fd_list_sync("Open", GLib.Variant("(s)", ["lid"]), 0, -1)
print(os.read(fds.get(0), 99).decode())
loop.run()
"""


@pytest.fixture
def real_lan(machine):
    return RealLan(machine)


def publish(name):
    return ["avahi-publish", "--service", name, "_game._udp", "4000"]


def assert_real_lan_missed(machine, real_lan, text):
    """A later announcement from outside the room shows that the capture works, and is up to date."""
    machine.start(*publish("later-outside"))
    wait_until(lambda: b"later-outside" in real_lan.captured(), "the machine's own announcement")
    assert text not in real_lan.captured()


@pytest.mark.slow
def test_pioneers_lists_the_rooms_game_and_the_real_lan_hears_nothing(machine, real_lan, desks, room):
    host = room.start(*PIONEERS_HOST, options=["--name", "alice"])
    host.says("you are alice")
    guest = desks[1].join(room.url, *PIONEERS_GUEST)
    play_pioneers(desks[1], host)
    assert hints_of(host, guest) == []
    assert_real_lan_missed(machine, real_lan, b"_pioneers")

    # The control: without relan, the same server is heard on the real LAN.
    machine.start(*PIONEERS_HOST)
    wait_until(lambda: b"_pioneers" in real_lan.captured(), "the announcement of a server outside the room")


def test_a_browser_finds_the_rooms_services_and_not_the_machines(machine, real_lan, room):
    services = machine.new_folder("services")
    (services / "ssh.service").write_text(
        "<service-group><name>private-ssh</name><service><type>_ssh._tcp</type><port>22</port></service>"
        "</service-group>"
    )
    sandbox.bind(services, "/etc/avahi/services")
    machine.start(*publish("outside")).says("Established")
    # The host's variable names the machine's socket by another path.
    other_path = machine.new_folder("bus")
    sandbox.bind("/run/dbus", other_path)
    address = {"DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={other_path}/system_bus_socket"}
    host = room.start(*publish("in-the-room"), options=["--name", "alice"], environment=address)
    host.says("you are alice")
    guest = room.start(*BROWSE, options=["--name", "bob"])
    guest.says(r"=;eth0;IPv4;in-the-room;_game._udp;local;[\w-]+\.local;10\.0\.0\.1;4000;")
    assert "outside" not in guest.stdout and "private-ssh" not in guest.stdout
    assert hints_of(host, guest) == []
    assert_real_lan_missed(machine, real_lan, b"in-the-room")

    family = descendants(host.pid)
    assert "avahi-daemon" in [status_of(pid).get("Name") for pid in family]
    host.popen.kill()
    wait_until(lambda: not any(map(is_alive, family)), "the daemons to end with relan")


def test_the_machines_avahi_stays_hidden_when_its_bus_restarts(machine, real_lan, room):
    alice = room.join("alice")
    assert os.path.exists("/run/avahi-daemon/socket") and alice.call("os.listdir", "/run/avahi-daemon") == []
    real_lan.bus.popen.kill()
    os.unlink(BUS_SOCKET)
    start_system_bus(machine)
    outside = machine.start(*BUS_ID).says(r'string "(\w+)"')[1]
    assert outside not in alice.run(*BUS_ID)


def test_the_daemons_start_on_demand_and_do_not_keep_relan_running(machine):
    replace_run()
    alice = machine.serve().join("alice")

    def daemons():
        names = (status_of(pid).get("Name", "") for pid in descendants(alice.relan.pid))
        return [name for name in names if name.endswith("-daemon")]

    assert daemons() == []
    alice.run(*BUS_ID)
    assert daemons() == ["dbus-daemon"]
    alice.run("dbus-send", "--system", "--print-reply", "--dest=org.freedesktop.Avahi", "/", PING)
    assert "avahi-daemon" in daemons()
    family = descendants(alice.relan.pid)
    alice.leave()
    assert not any(map(is_alive, family)) and "stays up" not in alice.relan.stderr


@pytest.mark.parametrize(
    ("program", "stand_in", "problem"),
    [
        ("avahi-daemon", "/dev/null", "avahi-daemon is missing"),
        ("avahi-daemon", "/bin/false", "avahi-daemon did not start"),
        ("dbus-daemon", "/dev/null", "dbus-daemon is missing"),
    ],
)
def test_without_a_daemon_the_game_gets_an_error_and_the_player_a_hint(
    machine, real_lan, room, program, stand_in, problem
):
    sandbox.bind(stand_in, shutil.which(program, path=machine.environment["PATH"]))
    game = room.start(*publish("in-the-room"))
    assert game.wait() != 0
    (hint,) = hints_of(game)
    assert "through Avahi" in hint and problem in hint
    assert b"in-the-room" not in real_lan.captured()


def test_a_program_that_may_only_want_printers_gets_no_hint(machine, real_lan, room):
    sandbox.bind("/dev/null", shutil.which("avahi-daemon", path=machine.environment["PATH"]))
    game = room.start("env", "LD_PRELOAD=libcups.so.2", *publish("in-the-room"))
    assert game.wait() != 0 and "preloaded" not in game.stderr
    assert hints_of(game) == []


def test_the_machines_other_services_answer_but_not_those_of_its_network(machine):
    replace_run()
    name_the_player(machine)
    start_system_bus(machine)
    python = machine.python[0]
    offered, hidden = "org.freedesktop.UPower", "org.freedesktop.resolve1"
    machine.start(python, "-c", SERVICE, offered, hidden).says("ready")
    alice = machine.serve().join("alice")
    assert alice.run(python, "-c", CLIENT, offered).split() == ["LID", "Opened", "lid"]
    assert machine.start(python, "-c", CLIENT, hidden).wait() == 0
    for name in (hidden, "org.bluez"):  # the second is offered, but this machine lacks it
        status, output = alice.call(
            "run", "dbus-send", "--system", "--print-reply", f"--dest={name}", "/", PING
        )
        assert status != 0 and "ServiceUnknown" in output
    assert hints_of(alice.relan) == []
