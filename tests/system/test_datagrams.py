"""Tests the network adapter that a game sees under `relan join`, and UDP and ping through it."""

import errno
import socket
import struct

import pytest
from rig.traffic import assert_same, heard_before_marker, membership, noise, port_of

IP_PKTINFO, IP_RECVERR, IP_RECVTTL, UDP_SEGMENT = 8, 11, 12, 103


def test_the_game_sees_one_ethernet_adapter_and_loopback(machine, room):
    machine.add_adapter("wlan0", "192.168.1.5/24")
    for number, member in enumerate([room.join("alice"), room.join("bob")], start=1):
        adapters = member.adapters()
        assert adapters.pop("lo")["addr_info"][0]["local"] == "127.0.0.1"
        (adapter,) = adapters.values()
        assert adapter["link_type"] == "ether"
        assert {"BROADCAST", "MULTICAST", "LOWER_UP"} <= set(adapter["flags"])
        addresses = [(each["local"], each["prefixlen"], each["broadcast"]) for each in member.addresses()]
        assert addresses == [(f"10.0.0.{number}", 24, "10.0.0.255")]


def test_proc_and_sys_list_the_lans_adapters_and_not_the_machines(machine, room):
    machine.add_adapter("wlan0", "192.168.1.5/24")
    member = room.join("alice")
    names = {name for _, name in member.call("socket.if_nameindex")}
    assert "wlan0" not in names
    assert "wlan0" not in member.call("read", "/proc/net/dev")
    assert member.call("read", "/sys/class/net/eth0/address").strip() == member.adapters()["eth0"]["address"]


def test_a_seat_has_the_same_mac_on_every_run_and_no_other_has_it(room, alice, bob):
    first = bob.adapters()["eth0"]["address"]
    bob.leave()
    alice.relan.says("bob .* left")
    assert room.join("bob").adapters()["eth0"]["address"] == first
    assert alice.adapters()["eth0"]["address"] != first
    assert int(first[:2], 16) & 3 == 2, "unicast, and locally administered"


def test_loopback_and_the_own_address_stay_inside_the_game(alice, bob):
    mine, theirs, sender = alice.udp(5000), bob.udp(5000), alice.udp()
    for address in ("127.0.0.1", alice.address):
        sender.sendto(address.encode(), (address, 5000))
        assert mine.recv(99) == address.encode()
    assert heard_before_marker(theirs, sender, bob.address) == []


@pytest.mark.parametrize("destination", ["10.0.0.2", "10.0.0.255", "255.255.255.255", "239.1.2.3"])
def test_datagrams_of_every_size_arrive_whole_with_their_addresses(alice, bob, destination):
    sender = alice.udp(5001)
    joined = (socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, membership("239.1.2.3"))
    receiver = bob.udp(5002, joined, (socket.IPPROTO_IP, IP_PKTINFO, 1))
    for size in (0, 1, 125, 126, 1472, 1473, 4097, 32768, 65506, 65507):
        sender.sendto(noise(size), (destination, 5002))
        data, notes, _, source = receiver.recvmsg(65536, 64)
        assert_same(data, noise(size))
        assert source == (alice.address, 5001)
        assert socket.inet_ntoa(notes[0][2][8:12]) == destination


@pytest.mark.parametrize("port", [1, 67, 1023, 65535])
def test_any_udp_port_can_be_used(alice, bob, port):
    sender, receiver = alice.udp(port), bob.udp(port)
    sender.sendto(b"hello", (bob.address, port))
    assert receiver.recvfrom(99) == (b"hello", (alice.address, port))


def test_a_burst_keeps_its_order_and_boundaries(alice, bob):
    sender, receiver = alice.udp(), bob.udp()
    burst = [noise(size, size) for size in range(100)]
    for data in burst:
        sender.sendto(data, (bob.address, port_of(receiver)))
    assert heard_before_marker(receiver, sender, bob.address) == burst


def test_a_segmented_send_arrives_as_separate_datagrams(alice, bob):
    sender, receiver = alice.udp(0, (socket.IPPROTO_UDP, UDP_SEGMENT, 1000)), bob.udp()
    data = noise(4500)
    sender.sendto(data, (bob.address, port_of(receiver)))
    expected = [data[start : start + 1000] for start in range(0, 4500, 1000)]
    assert heard_before_marker(receiver, sender, bob.address) == expected


@pytest.mark.parametrize("destination", ["10.0.0.255", "255.255.255.255"])
def test_a_broadcast_reaches_every_member_once_the_sender_included(alice, bob, carol, destination):
    receivers = {member: member.udp(5000) for member in (alice, bob, carol)}
    sender = bob.udp()
    sender.sendto(b"anyone?", (destination, 5000))
    for member in (alice, carol):
        assert heard_before_marker(receivers[member], sender, member.address) == [b"anyone?"]
    # If the room echoed bob's broadcast back to him, the copy would arrive before alice's marker.
    assert heard_before_marker(receivers[bob], alice.udp(), bob.address) == [b"anyone?"]


def test_a_unicast_reaches_nobody_else(alice, bob, carol):
    sender, meant, other = alice.udp(), bob.udp(5000), carol.udp(5000)
    sender.sendto(b"for bob", (bob.address, 5000))
    assert heard_before_marker(meant, sender, bob.address) == [b"for bob"]
    assert heard_before_marker(other, sender, carol.address) == []


def test_a_socket_bound_to_the_subnets_broadcast_address_hears_it(alice, bob):
    receiver = bob.udp(5000, address="10.0.0.255")
    alice.udp(address=alice.address).sendto(b"anyone?", ("10.0.0.255", 5000))
    assert receiver.recv(99) == b"anyone?"


def test_a_datagram_for_a_closed_port_is_refused_and_the_socket_goes_on(alice, bob):
    sender = alice.udp(5001)
    sender.connect((bob.address, 5002))
    sender.send(b"too early")
    with pytest.raises(ConnectionRefusedError):
        sender.recv(99)
    bob.udp(5002).sendto(b"here now", (alice.address, 5001))
    assert sender.recv(99) == b"here now"


def test_an_open_port_and_a_broadcast_cause_no_error(alice, bob):
    sender, receiver = alice.udp(5001, (socket.IPPROTO_IP, IP_RECVERR, 1)), bob.udp(5002)
    sender.sendto(b"anyone?", ("10.0.0.255", 5003))
    assert heard_before_marker(receiver, sender, bob.address) == []
    assert heard_before_marker(sender, receiver, alice.address) == []


@pytest.mark.parametrize(
    ("destination", "option", "default"),
    [
        ("10.0.0.2", socket.IP_TTL, 64),
        ("10.0.0.255", socket.IP_TTL, 64),
        ("255.255.255.255", socket.IP_TTL, 64),
        ("224.0.0.251", socket.IP_MULTICAST_TTL, 1),
    ],
)
def test_the_senders_ttl_arrives(alice, bob, destination, option, default):
    joined = (socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, membership("224.0.0.251"))
    sender, receiver = alice.udp(), bob.udp(5002, joined, (socket.IPPROTO_IP, IP_RECVTTL, 1))
    for ttl, size in ((None, 1), (255, 65507), (1, 0), (64, 9)):
        if ttl:
            sender.setsockopt(socket.IPPROTO_IP, option, ttl)
        sender.sendto(noise(size), (destination, 5002))
        data, notes, _, _ = receiver.recvmsg(65536, 64)
        assert_same(data, noise(size))
        assert struct.unpack("i", notes[0][2]) == (ttl or default,)


def test_a_datagram_for_an_absent_member_is_reported_to_a_game_that_asks(alice):
    sender = alice.udp(0, (socket.IPPROTO_IP, IP_RECVERR, 1))
    sender.sendto(b"hello?", ("10.0.0.77", 5000))
    with pytest.raises(OSError) as failure:
        sender.recv(99)
    assert failure.value.errno == errno.EHOSTUNREACH


def test_a_sweep_of_the_subnet_finds_the_members(alice, bob):
    sender, receiver = alice.udp(), bob.udp(5000)
    for host in range(254, 0, -1):
        sender.sendto(b"anyone?", (f"10.0.0.{host}", 5000))
    assert receiver.recv(99) == b"anyone?"


def test_the_last_datagram_of_a_game_that_exits_is_delivered(machine, room, alice):
    receiver = alice.udp(5000)
    game = "import os, socket; socket.socket(2, 2).sendto(b'bye', ('10.0.0.1', 5000)); os._exit(0)"
    assert room.start(*machine.python, "-c", game).wait() == 0
    assert receiver.recv(99) == b"bye"


@pytest.mark.parametrize("size", [0, 33, 1473, 65507])
def test_an_echo_comes_back_unchanged(alice, bob, size):
    pinger = alice.icmp()
    pinger.sendto(struct.pack("!BBHHH", 8, 0, 0, 0, 77) + noise(size), (bob.address, 0))
    reply, (source, _) = pinger.recvfrom(65536)
    assert (source, reply[0], reply[6:8]) == (bob.address, 0, struct.pack("!H", 77))
    assert_same(reply[8:], noise(size))


def test_the_ping_program_tells_a_member_from_an_absent_address(alice, bob):
    assert "from bob (10.0.0.2)" in alice.run("ping", "-c1", "-W20", "bob")
    status, output = alice.call("run", "ping", "-n", "-c1", "-W20", "10.0.0.77")
    assert status != 0
    assert "Host Unreachable" in output
