"""Tests --internet. The "internet" is the test's own servers, in the network namespace where relan starts."""

import errno
import socket

import pytest
from rig.machine import RESOLVER
from rig.servers import NameServer
from rig.traffic import assert_lan_works, has_input, membership, noise, port_of, read_to_end, transfer

FAR = "203.0.113.5"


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
