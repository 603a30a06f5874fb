"""Tests --internet. The "internet" is the test's own servers, in the network namespace where relan starts."""

import errno
import socket
import struct

import pytest
from rig.machine import RESOLVER
from rig.servers import NameServer
from rig.traffic import (
    assert_lan_works,
    has_input,
    heard_before_marker,
    membership,
    noise,
    port_of,
    read_to_end,
    transfer,
)

FAR = "203.0.113.5"
GAMES_RESOLVER = ("10.0.2.3", 53)
OVERLAP = "your real network also uses the addresses 10.0.0.x"


@pytest.fixture
def names(machine):
    machine.add_adapter("wan0", FAR + "/24")
    return machine.keep(NameServer(RESOLVER, {"master.example.com": FAR}))


@pytest.fixture
def online(names, room, alice):
    return room.join("online", "--internet")


def test_a_stream_reaches_a_server_by_name(machine, online):
    server = machine.keep(socket.create_server((FAR, 0)))
    near = online.connect(online.resolve("master.example.com"), port_of(server))
    far = machine.keep(server.accept()[0])
    transfer(near, far, noise(2_000_000))
    transfer(far, near, noise(2_000_000))
    far.close()
    assert read_to_end(near) == b""
    with pytest.raises(ConnectionRefusedError):
        online.connect(FAR, 9)


@pytest.mark.parametrize("size", [1, 1472, 9000])
def test_a_datagram_is_answered(machine, online, size):
    far = machine.keep(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
    far.bind((FAR, 0))
    near = online.udp()
    near.sendto(noise(size), far.getsockname())
    far.sendto(*far.recvfrom(65536))
    assert near.recvfrom(65536) == (noise(size), far.getsockname())


def test_the_lan_works_beside_it_and_keeps_its_broadcasts_and_names(machine, names, alice, online):
    outside = machine.keep(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
    outside.bind(("", 4445))
    ear = alice.udp(4445, (socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, membership("224.0.2.60")))
    for address in ("224.0.2.60", "255.255.255.255", "10.0.0.255"):
        online.udp().sendto(address.encode(), (address, 4445))
        assert ear.recv(99) == address.encode()
    assert_lan_works(online, alice)
    assert online.address == "10.0.0.2" and online.resolve("alice") == alice.address
    assert not has_input(outside) and names.asked == []


@pytest.mark.parametrize("address", ["127.0.0.1", "10.0.2.2", "10.0.2.3"])
def test_the_machines_loopback_stays_out_of_reach(machine, online, address):
    service = machine.keep(socket.create_server(("0.0.0.0", 0)))
    with pytest.raises(OSError) as failure:
        online.connect(address, port_of(service))
    assert failure.value.errno in (errno.ECONNREFUSED, errno.ENETUNREACH, errno.EHOSTUNREACH)
    assert not has_input(service)


def test_the_machines_hosts_file_counts_but_members_come_first(machine, room, alice):
    machine.cover("/etc/hosts", f"{FAR} nas alice\n")
    online = room.join("online", "--internet")
    assert online.resolve("nas") == FAR
    assert online.call("socket.gethostbyname_ex", "alice")[2] == [alice.address]


def test_without_the_option_there_is_no_way_out(names, alice, online):
    assert alice.resolve("master.example.com") is None
    with pytest.raises(OSError, match="unreachable"):
        alice.connect(FAR, 80)
    assert names.asked == []


def query(name, kind, number=7):
    labels = b"".join(bytes([len(label)]) + label for label in name.encode().split(b"."))
    return struct.pack("!6H", number, 0x0100, 1, 0, 0, 0) + labels + struct.pack("!BHH", 0, kind, 1)


def bound_udp(machine, address, port=0):
    made = machine.keep(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
    made.bind((address, port))
    return made


@pytest.mark.parametrize("first", ["closed", "silent"])
def test_a_dead_first_name_server_is_passed_over(machine, names, room, first):
    if first == "silent":
        bound_udp(machine, FAR, 53)
    machine.cover("/etc/resolv.conf", f"nameserver {FAR}\nnameserver {RESOLVER}\noptions timeout:1\n")
    online = room.join("online", "--internet")
    assert online.resolve("master.example.com") == FAR
    assert OVERLAP not in online.relan.stderr


@pytest.mark.by_hand
def test_the_game_waits_while_the_machine_passes_over_two_silent_name_servers(machine, names, room):
    for address in (FAR, "127.0.0.2"):
        bound_udp(machine, address, 53)
    servers = "".join(f"nameserver {address}\n" for address in (FAR, "127.0.0.2", RESOLVER))
    machine.cover("/etc/resolv.conf", servers + "options timeout:7\n")
    assert room.join("online", "--internet").resolve("master.example.com") == FAR


@pytest.mark.parametrize("address", ["127.0.0.1", "::1"])
def test_a_resolver_on_loopback_and_its_search_domain_are_used(machine, room, address):
    machine.keep(NameServer(address, {"nas.home.example": FAR}))
    machine.cover("/etc/resolv.conf", f"nameserver {address}\nsearch home.example\n")
    online = room.join("online", "--internet")
    assert online.call("socket.gethostbyname_ex", "nas") == ("nas.home.example", ["nas"], [FAR])
    with pytest.raises(socket.gaierror) as failure:
        online.call("socket.gethostbyname", "unknown.example")
    assert failure.value.errno == socket.EAI_NONAME


def test_other_records_are_passed_on_and_garbage_is_not(machine, room):
    names = machine.keep(NameServer(RESOLVER, {"list.example.com": b"the server list"}))
    machine.cover("/etc/resolv.conf", f"nameserver 127.0.0.2\nnameserver {RESOLVER}\n")
    asker = room.join("online", "--internet").udp()
    question = query("list.example.com", 16)
    for garbage in (b"", question[:-1], noise(2000)):
        asker.sendto(garbage, GAMES_RESOLVER)
    asker.sendto(question, GAMES_RESOLVER)
    answer, source = asker.recvfrom(512)
    assert source == GAMES_RESOLVER and answer[:2] == question[:2] and answer.endswith(b"the server list")
    assert names.asked == ["list.example.com"]


def test_unanswered_queries_are_limited_and_hold_up_neither_the_lan_nor_the_exit(machine, room, alice):
    bound_udp(machine, RESOLVER, 53)
    machine.cover("/etc/resolv.conf", f"nameserver {RESOLVER}\noptions timeout:30 attempts:5\n")
    online = room.join("online", "--internet")
    asker, ear = online.udp(), alice.udp()
    for number in range(1025):
        asker.sendto(query("slow.example.com", 1, number), GAMES_RESOLVER)
        if number % 64 == 0:
            assert heard_before_marker(ear, asker, alice.address) == []
    assert struct.unpack("!HH", asker.recv(512)[:4]) == (1024, 0x8182), "SERVFAIL"
    online.leave()
    assert "dns_overflow=1" in online.relan.stderr


def test_a_real_lan_with_the_rooms_addresses(machine, room, alice):
    machine.add_adapter("wan0", FAR + "/24")
    machine.add_adapter("wlan0", "10.0.0.1/24")
    machine.keep(NameServer("10.0.0.1", {"master.example.com": FAR}))
    machine.cover("/etc/resolv.conf", "nameserver 10.0.0.1\n")
    online = room.join("online", "--internet")
    online.relan.says(OVERLAP + ".*no real machine at 10.0.0.x")
    assert online.resolve("master.example.com") == FAR

    # The real 10.0.0.1 neither hears what is meant for alice, nor can send in her name.
    near, far, neighbour = online.udp(), bound_udp(machine, FAR), bound_udp(machine, "10.0.0.1", 5000)
    assert heard_before_marker(alice.udp(5000), near, alice.address) == []
    near.sendto(b"hello", far.getsockname())
    _, mapped = far.recvfrom(99)
    neighbour.sendto(b"forged", mapped)
    far.sendto(b"genuine", mapped)
    assert near.recv(99) == b"genuine"
    assert not has_input(neighbour)
    assert OVERLAP not in room.join("offline").relan.stderr


def test_a_wider_real_network_is_reported_and_reachable_outside_the_rooms_addresses(machine, room):
    machine.add_adapter("wlan0", "10.0.2.15/16")
    server = machine.keep(socket.create_server(("10.0.2.15", 0)))
    online = room.join("online", "--internet")
    online.relan.says(OVERLAP)
    transfer(online.connect(*server.getsockname()), machine.keep(server.accept()[0]), b"hello")


def test_a_name_for_a_real_machine_at_one_of_the_rooms_addresses_is_reported(machine, room):
    machine.keep(NameServer(RESOLVER, {"nas.example.com": "10.0.0.9"}))
    online = room.join("online", "--internet")
    assert OVERLAP not in online.relan.stderr
    assert online.resolve("nas.example.com") == "10.0.0.9"
    online.relan.says(OVERLAP)
