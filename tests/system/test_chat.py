"""Tests examples/chat natively, as a gasm guest and in Chromium, with a POSIX peer under `relan join`."""

import re
from subprocess import PIPE
from urllib.parse import urlencode

import pytest
from rig import sandbox
from rig.browser import Page
from rig.members import in_rooms
from rig.ports import Site, make_lan, run_guest, type_line
from rig.proxies import Proxy


class Chatter:
    """Wraps a chat process, which sends the lines on its stdin and prints the lines that it receives."""

    def __init__(self, name, process):
        self.name = name
        self.process = process

    def type_line(self, line):
        type_line(self.process, line)

    def shows(self, text):
        self.process.says(re.escape(text))

    def leave(self):
        self.process.popen.stdin.close()
        assert self.process.wait() == 0


@pytest.fixture
def native(machine, ports):
    def start(name, url, *options, **switches):
        return Chatter(
            name,
            machine.start(
                ports / "chat", name, *options, stdin=PIPE, environment={"RELAN_URL": url, **switches}
            ),
        )

    return start


@pytest.fixture
def guest(machine, ports):
    return lambda name, **params: Chatter(
        name, run_guest(machine, ports, "chat", {"name": name, **params}, stdin=PIPE)
    )


def assert_all_talk(chatters, transport="udp", words="hello"):
    pairs = [(one, other) for one in chatters for other in chatters if one is not other]
    for one, other in pairs:
        one.shows(f"* {other.name} joined")
    for one in chatters:
        one.type_line(f"{words} from {one.name}")
    for one, other in pairs:
        one.shows(f"[{transport}] {other.name}: {words} from {other.name}")


@pytest.mark.slow
def test_native_chromium_gasm_and_posix_talk_in_one_room(machine, ports, room, native, guest):
    sandbox.replace_tmp([machine.tools])
    site = machine.keep(Site(ports / "page"))
    carol = machine.keep(Page(machine, f"{site.url}/?name=carol#relan_url={room.url}"))
    carol.name = "carol"
    alice = native("alice", room.url)
    bob = Chatter("bob", room.start(ports / "posix_peer", "bob", stdin=PIPE))
    dave = guest("dave", relan_url=room.url)

    assert_all_talk([alice, bob, carol, dave])

    alice.type_line("<b>grüße</b>")
    carol.shows("alice: <b>grüße</b>")
    dave.leave()
    carol.shows("* dave left")
    carol.open("about:blank")
    for chatter in (alice, bob):
        chatter.shows("* carol left")


@pytest.mark.slow
@in_rooms("plain")
def test_chromium_falls_back_to_spx_on_ipx(machine, ports, room, native):
    sandbox.replace_tmp([machine.tools])
    site = machine.keep(Site(ports / "page"))
    query = urlencode({"relay": room.base, "room": "room", "name": "carol", "ipx": 1, "netdrop": 1})
    carol = machine.keep(Page(machine, f"{site.url}/?{query}"))
    carol.name = "carol"
    assert_all_talk([native("alice", room.url, "--ipx"), carol], "spx")


@in_rooms("plain")
def test_falls_back_to_tcp_where_datagrams_are_dropped(ports, room, native, guest):
    bob = Chatter("bob", room.start(ports / "posix_peer", "bob", stdin=PIPE))
    alice = native("alice", room.url, RELAN_NETDROP=" 1 ")
    assert_all_talk([alice, bob, guest("dave", relay=room.base, room="room", netdrop=1)], "tcp")


def test_ipx_finds_the_others_by_sap(room, native, guest):
    alice = native("alice", room.url, "--ipx")
    dave = guest("dave", relan_url=room.url, ipx=1)
    assert_all_talk([alice, dave], "ipx")
    alice.leave()
    dave.shows("* alice left")


def test_a_port_and_a_guest_keep_their_seats_through_a_reset(machine, room, native, guest):
    proxy = machine.keep_up(Proxy(room.url))
    chatters = [native("alice", proxy.url, RELAN_NETDROP="1"), guest("dave", relan_url=proxy.url)]
    assert_all_talk(chatters, "tcp")
    proxy.reset()
    assert_all_talk(chatters, "tcp", "again")
    for chatter in chatters:
        assert "relan:" not in chatter.process.stdout + chatter.process.stderr


def test_with_no_url_it_is_on_the_machines_own_lan(machine, ports, native):
    make_lan(machine)
    alice = native("alice", "")
    with sandbox.fresh("net"):
        far = machine.start("sleep", "600")
    sandbox.ip(f"link set lan-far netns {far.pid}")
    with sandbox.network_of(far.pid):
        sandbox.ip("link set lo up", "addr add 192.168.77.6/24 brd + dev lan-far", "link set lan-far up")
        bob = native("bob", "")
    assert_all_talk([alice, bob])


def test_says_why_it_is_not_in_its_room(room, native, guest):
    room.relay.popen.kill()
    room.relay.wait()
    for chatter in (native("alice", room.url), guest("dave", relan_url=room.url)):
        chatter.shows("relan: cannot reach the relay at 127.0.0.1:")
        chatter.shows("* you are")
