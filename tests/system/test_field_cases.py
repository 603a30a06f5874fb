"""Tests relan against the problems that people run into with other virtual LAN tools."""

import errno
import fcntl
import json
import os
import re
import socket
import struct
import threading
import time

import pytest
from rig import sandbox
from rig.invites import OTHER_CODE, keyed_invite
from rig.members import in_rooms
from rig.servers import SlowLink
from rig.traffic import (
    assert_lan_works,
    assert_same,
    has_input,
    heard_before_marker,
    membership,
    noise,
    port_of,
)
from rig.waiting import wait_until

ETH_P_IP, SIOCGIFADDR = 0x0800, 0x8915


def test_broadcasts_reach_each_member_once_and_no_adapter_of_the_machine(machine, room):
    taps = []
    for number, address in enumerate(["192.168.1.5/24", "172.17.0.1/16", "10.0.0.77/24"]):
        machine.add_adapter(f"decoy{number}", address)
        taps.append(machine.keep(socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM, 0)))
        taps[-1].bind((f"decoy{number}-far", ETH_P_IP))
    sandbox.ip("route add default via 192.168.1.1 metric 1")
    sender, *others = (room.join(name) for name in ("alice", "bob", "carol"))
    out, ears = sender.udp(), [member.udp(5000) for member in others]
    for address in ("255.255.255.255", "10.0.0.255"):
        out.sendto(address.encode(), (address, 5000))
    for member, ear in zip(others, ears, strict=True):
        assert heard_before_marker(ear, out, member.address) == [b"255.255.255.255", b"10.0.0.255"]
    assert not any(has_input(tap) for tap in taps)

    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as outside:
        outside.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        outside.sendto(b"the taps do hear the machine", ("255.255.255.255", 5000))
    assert taps[0].recv(999).endswith(b"the taps do hear the machine")


ASKS_ONCE = """
import socket
s = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
s.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
s.sendto(b"anyone?", ("255.255.255.255", 5000))
print(*s.recvfrom(99))
"""


def test_a_game_that_speaks_once_as_it_starts_is_heard_and_answered(machine, room, alice):
    """The single packet represents both a client's search and a game server's announcement."""
    ear = alice.udp(5000)
    for _ in range(10):
        game = room.start(*machine.python, "-c", ASKS_ONCE)
        question, asker = ear.recvfrom(99)
        assert question == b"anyone?"
        ear.sendto(b"me", asker)
        assert game.wait() == 0
        assert game.stdout == "b'me' ('10.0.0.1', 5000)\n"


def test_multicast_reaches_those_in_the_group_until_they_leave_it(alice, bob, carol):
    group = "224.0.2.60"
    out = alice.udp(0, (socket.IPPROTO_IP, socket.IP_MULTICAST_TTL, 1))
    member, outsider = bob.udp(4445), carol.udp(4445)
    member.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, membership(group))
    out.sendto(b"first", (group, 4445))
    assert member.recvfrom(99) == (b"first", (alice.address, port_of(out)))
    member.setsockopt(socket.IPPROTO_IP, socket.IP_DROP_MEMBERSHIP, membership(group))
    out.sendto(b"second", (group, 4445))
    assert heard_before_marker(member, out, bob.address) == []
    assert heard_before_marker(outsider, out, carol.address) == []


def own_addresses(member, neighbour):
    """Returns the member's own addresses, as reported by each of the ways that games look them up."""
    name = member.call("socket.gethostname")
    probe = member.udp()
    probe.connect((neighbour, 9))
    request = struct.pack("40s", b"eth0")
    return {
        "gethostbyname": member.call("socket.gethostbyname_ex", name)[2],
        "getaddrinfo": list({each[4][0] for each in member.call("socket.getaddrinfo", name, None)}),
        "getifaddrs": member.run("hostname", "-I").split(),
        "SIOCGIFADDR": [socket.inet_ntoa(fcntl.ioctl(probe, SIOCGIFADDR, request)[20:24])],
        "getsockname": [probe.getsockname()[0]],
    }


def test_every_lookup_gives_the_room_address_though_the_hosts_file_says_loopback(machine, alice, bob):
    assert socket.gethostbyname(socket.gethostname()) == "127.0.1.1"
    for member, other, address in ((alice, bob, "10.0.0.1"), (bob, alice, "10.0.0.2")):
        found = own_addresses(member, other.address)
        assert found == dict.fromkeys(found, [address])


@pytest.mark.parametrize("size", [3, 20])
def test_members_form_a_full_mesh_by_the_addresses_in_their_payloads(room, size):
    members = [room.join(f"player{number}") for number in range(size)]
    ears = [member.udp(5000) for member in members]
    doors = [member.listen(6000) for member in members]
    for number, (member, ear) in enumerate(zip(members, ears, strict=True)):
        lookups = list(own_addresses(member, "10.0.0.254").values())
        (address,) = lookups[number % len(lookups)]
        ear.sendto(json.dumps([number, address]).encode(), ("255.255.255.255", 5000))
    books = [dict(json.loads(ear.recv(99)) for _ in members) for ear in ears]

    for number, (member, book) in enumerate(zip(members, books, strict=True)):
        for other in set(range(size)) - {number}:
            with member.connect(book[other], 6000) as out, members[other].accept(doors[other]) as into:
                out.sendall(bytes([number]))
                assert into.recv(9) == bytes([number])
                assert into.getpeername()[0] == books[other][number]
            ears[number].sendto(bytes([number]), (book[other], 5000))
            assert ears[other].recvfrom(9) == (bytes([number]), (books[other][number], 5000))


def test_the_lan_is_a_private_24_even_when_the_real_one_has_the_same_addresses(machine):
    machine.add_adapter("wlan0", "10.0.0.2/24")
    room = machine.serve(address="10.0.0.2")
    alice, bob = room.join("alice"), room.join("bob")
    assert (alice.address, bob.address) == ("10.0.0.1", "10.0.0.2")
    assert_lan_works(alice, bob)


def test_large_datagrams_cross_a_path_that_carries_1200_bytes(machine):
    sandbox.ip("link set lo mtu 1200")
    room = machine.serve()
    alice, bob = room.join("alice"), room.join("bob")
    out, into = alice.udp(), bob.udp(5000)
    for size in (0, 1400, 1472, 1473, 8192, 65507):
        out.sendto(noise(size), (bob.address, 5000))
        assert_same(into.recv(65536), noise(size))


@in_rooms("keyed without UDP")
def test_a_flood_into_a_slow_link_is_shed_and_costs_nobody_a_seat(machine, room, alice, bob):
    link = machine.keep_up(SlowLink(room.url))
    flooder = machine.play("join", link.url, "--name", "flooder")
    link.rate = 100_000
    out, into = flooder.udp(), alice.udp(5000)
    sent, heard = 60_000, []

    def listen():
        while (data := into.recv(2000)) != b"end":
            heard.append(struct.unpack_from("I", data)[0])

    listener = threading.Thread(target=listen, daemon=True)
    listener.start()
    started = time.monotonic()
    for number in range(sent):  # 20,000 a second: 100 times the link's capacity
        out.sendto(struct.pack("I496x", number), (alice.address, 5000))
        if number % 100 == 0:
            time.sleep(max(0, started + number / 20_000 - time.monotonic()))
        if number == sent // 2:
            assert_lan_works(alice, bob)
    heard_by_the_end = len(heard)

    def ended():
        out.sendto(b"end", (alice.address, 5000))
        listener.join(0.1)
        return not listener.is_alive()

    wait_until(ended, "the flood to drain")

    assert heard == sorted(heard)
    assert len(heard) - heard_by_the_end < sent // 50, "the delay is what still waited when the flood ended"
    flooder.relan.assert_small()
    link.rate = None
    assert_lan_works(flooder, alice)
    assert "left" not in alice.relan.stderr
    flooder.leave()
    counted = sum(map(int, re.findall(r"=(\d+)", flooder.relan.says("dropped:.*")[0])))
    assert counted >= sent - len(heard)


def test_it_runs_from_the_home_folder_of_a_read_only_system_with_no_tun(machine):
    copy = machine.home / "relan"
    copy.write_bytes((machine.tools / "relan").read_bytes())
    copy.chmod(0o755)
    sandbox.bind(machine.folder, machine.folder)
    sandbox.set_read_only("/", recursive=True)
    for writable in (machine.folder, "/proc"):
        sandbox.set_read_only(writable, False)
    with pytest.raises(OSError, match="Read-only"):
        open("/tmp/relan-probe", "w").close()
    if os.path.exists("/dev/net"):
        sandbox.mount("tmpfs", "/dev/net", "tmpfs")
    machine.binary = str(copy)
    room = machine.serve()
    alice, deck = room.join("alice"), room.join("deck")
    assert deck.call("os.getuid") == sandbox.UID != 0
    assert_lan_works(deck, alice)


def test_members_reach_nothing_outside_the_game(machine, room, alice, bob):
    machine.add_adapter("wlan0", "192.168.1.5/24")
    service = machine.keep(socket.create_server(("0.0.0.0", 0)))
    port = port_of(service)
    datagram_service = machine.keep(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
    datagram_service.bind(("0.0.0.0", port))
    for address, refusal in [
        (alice.address, errno.ECONNREFUSED),
        ("127.0.0.1", errno.ECONNREFUSED),
        ("192.168.1.5", errno.ENETUNREACH),
        ("10.0.2.2", errno.ENETUNREACH),
    ]:
        with pytest.raises(OSError) as failure:
            bob.connect(address, port)
        assert failure.value.errno == refusal
    out, ear = bob.udp(), alice.udp(5000)
    for address in (alice.address, "255.255.255.255"):
        out.sendto(b"hello", (address, port))
    assert heard_before_marker(ear, out, alice.address) == []
    assert not has_input(service) and not has_input(datagram_service)


def test_a_second_room_hears_nothing_of_the_first(machine, room, alice, bob):
    other = keyed_invite(room.base, OTHER_CODE)
    carol, dave = (machine.play("join", other, "--name", name) for name in ("carol", "dave"))
    assert dave.address == bob.address
    out, near, far = alice.udp(), bob.udp(5000), dave.udp(5000)
    for address in ("255.255.255.255", bob.address):
        out.sendto(b"ours", (address, 5000))
    assert heard_before_marker(near, out, bob.address) == [b"ours", b"ours"]
    assert heard_before_marker(far, carol.udp(), dave.address) == []
    assert dave.resolve("alice") is None
