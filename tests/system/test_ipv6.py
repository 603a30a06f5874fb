"""Tests link-local IPv6 between the games of a room."""

import errno
import socket
import struct

import pytest
from rig.captures import assert_sound, read_capture
from rig.ipv6 import ALL_NODES, adapter_index, assert_ipv6_works, icmp6, link_local, on_lan, tcp6, udp6
from rig.members import Room, hints_of, in_rooms
from rig.stock import UDP, StockPeer, StockRelay
from rig.traffic import MARKER, assert_same, has_input, noise, read_to_end, reset, transfer

IP_FREEBIND, IPV6_MTU, IPV6_RECVERR = 15, 24, 25
IP_FRAME = 14


def option(name, value=1):
    return (socket.IPPROTO_IPV6, name, value)


def joined(member, group):
    request = socket.inet_pton(socket.AF_INET6, group) + struct.pack("I", adapter_index(member))
    return option(socket.IPV6_JOIN_GROUP, request)


def test_the_one_address_follows_from_the_ipv4_address(alice, bob):
    for member, address in ((alice, "fe80::aff:fe00:1"), (bob, "fe80::aff:fe00:2")):
        assert [(each["local"], each["prefixlen"]) for each in member.addresses("inet6")] == [(address, 64)]


@in_rooms("keyed", "plain")
def test_udp_and_tcp_work(alice, bob):
    assert_ipv6_works(alice, bob)


def test_a_search_on_all_nodes_is_answered_and_leads_to_a_connection(alice, bob, carol):
    server, listener, bystander = udp6(alice, 7394), tcp6(alice, 7396), udp6(carol, 7394)
    listener.listen()
    searcher = udp6(bob, 7395)
    searcher.sendto(b"QUERY", on_lan(bob, ALL_NODES, 7394))
    assert bystander.recv(99) == b"QUERY"
    server.sendto(b"GAME", server.recvfrom(99)[1])
    address, _, _, scope = searcher.recvfrom(99)[1]
    client = tcp6(bob)
    client.connect((address, 7396, 0, scope))
    with alice.accept(listener) as accepted:
        transfer(accepted, client, b"welcome")
    assert read_to_end(client) == b""
    bob.leave()
    assert hints_of(bob.relan) == [] and "dropped" not in bob.relan.stderr


def test_a_game_can_search_as_its_first_act_and_name_no_adapter(machine, room, alice):
    receiver = udp6(alice, 5000)
    game = "import socket; socket.socket(socket.AF_INET6, 2).sendto(b'first', ('ff02::1', 5000))"
    assert room.start(*machine.python, "-c", game).wait() == 0
    assert receiver.recv(99) == b"first"


@pytest.mark.parametrize(("destination", "default"), [("fe80::aff:fe00:2", 64), ("ff05::1:3", 1)])
def test_datagrams_arrive_whole_with_their_destination_and_hop_limit(alice, bob, destination, default):
    notes = (option(socket.IPV6_RECVPKTINFO), option(socket.IPV6_RECVHOPLIMIT))
    sender, receiver = udp6(alice), udp6(bob, 5002, joined(bob, "ff05::1:3"), *notes)

    def check(size, hops):
        sender.sendto(noise(size), on_lan(alice, destination, 5002))
        data, (where, limit), _, _ = receiver.recvmsg(65536, 128)
        assert_same(data, noise(size))
        assert socket.inet_ntop(socket.AF_INET6, where[2][:16]) == destination
        assert struct.unpack("i", limit[2]) == (hops,)

    for size in (0, 1, 1453, 65487, 65488, 65507):
        check(size, default)
    for name in (socket.IPV6_UNICAST_HOPS, socket.IPV6_MULTICAST_HOPS):
        sender.setsockopt(*option(name, 255))
    check(65507, 255)
    sender.setsockopt(*option(IPV6_MTU, 1280))
    check(20000, 255)


def test_a_group_is_heard_only_by_those_who_joined(alice, bob, carol):
    sender, member, other = udp6(alice), udp6(bob, 5000, joined(bob, "ff02::fb")), udp6(carol, 5000)
    sender.sendto(b"for the group", on_lan(alice, "ff02::fb", 5000))
    sender.sendto(MARKER, on_lan(alice, ALL_NODES, 5000))
    assert (member.recv(99), other.recv(99)) == (b"for the group", MARKER)


def test_only_a_closed_port_is_refused(alice, bob):
    sender, receiver = udp6(alice, 5001, option(IPV6_RECVERR)), udp6(bob, 5002)
    for address, port in ((ALL_NODES, 5003), (link_local(bob), 5002)):
        sender.sendto(b"hello", on_lan(alice, address, port))
    receiver.sendto(*receiver.recvfrom(99))
    assert sender.recv(99) == b"hello"
    sender.sendto(b"hello", on_lan(alice, link_local(bob), 5003))
    with pytest.raises(ConnectionRefusedError):
        sender.recv(99)


@pytest.mark.parametrize(
    ("address", "error"),
    [
        ("fe80::aff:fe00:2", errno.ECONNREFUSED),
        ("fe80::aff:fe00:77", errno.EHOSTUNREACH),
        ("2001:db8::1", errno.ENETUNREACH),
    ],
)
def test_a_connection_that_cannot_be_made_fails(alice, bob, address, error):
    with pytest.raises(OSError) as failure:
        tcp6(alice).connect(on_lan(alice, address, 5000))
    assert failure.value.errno == error


def test_a_connection_is_not_confused_with_one_over_ipv4_between_the_same_ports(alice, bob):
    listener = tcp6(bob, 7000)
    listener.listen()
    old_client = alice.connect(bob.address, 7000, source_port=7001)
    old_server = bob.accept(listener)
    client = tcp6(alice, 7001, option(socket.IPV6_V6ONLY))
    client.connect(on_lan(alice, link_local(bob), 7000))
    server = bob.accept(listener)
    transfer(client, server, b"six")
    reset(client)
    with pytest.raises(ConnectionResetError):
        server.recv(1)
    transfer(old_client, old_server, b"four")


def test_a_ping_is_answered_by_the_member_and_only_by_members(alice, bob, carol):
    pinger = icmp6(alice)
    everyone = {link_local(member) for member in (alice, bob, carol)}
    for number, (address, expected) in enumerate(
        [(ALL_NODES, everyone), (link_local(bob), {link_local(bob)})]
    ):
        body = struct.pack("!H", number) + noise(1500)
        pinger.sendto(struct.pack("!BBHH", 128, 0, 0, 0) + body, on_lan(alice, address, 0))
        replies = [pinger.recvfrom(2000) for _ in expected]
        assert {(reply[0], reply[6:], source[0]) for reply, source in replies} == {
            (129, body, source) for source in expected
        }
    assert not has_input(pinger)


def test_a_game_cannot_send_from_another_members_address(alice, bob, carol):
    freebind = [(socket.IPPROTO_IP, IP_FREEBIND, 1)]
    as_carol = on_lan(alice, link_local(carol), 5001)
    forger = alice.call("open_socket", socket.SOCK_DGRAM, 0, freebind, as_carol, socket.AF_INET6)
    receiver = udp6(bob, 5000)
    forger.sendto(b"from carol", on_lan(alice, link_local(bob), 5000))
    assert receiver.recvfrom(99)[1][:2] == (link_local(alice), 5001)


@in_rooms("plain")
def test_a_members_router_advertisement_arrives_only_as_an_echo(machine, room, alice):
    """A frame has no field for the ICMPv6 type, so the message can only be tried as each type of frame."""
    prefix = struct.pack("!4B3I", 3, 4, 64, 0xC0, 999, 999, 0) + socket.inet_pton(socket.AF_INET6, "fd00::")
    advertisement = struct.pack("!BBHBBHII", 134, 0, 0, 64, 0, 999, 0, 0) + prefix
    all_nodes = socket.inet_pton(socket.AF_INET6, ALL_NODES)
    receiver, rogue = udp6(alice, 5000), machine.keep(StockPeer(room.url))
    for kind in range(1, 64):
        rogue.send("10.0.0.255", 0, 0, IP_FRAME, bytes([0xC0 | kind, 255]) + all_nodes + advertisement)
    rogue.send("10.0.0.255", 5000, 1, IP_FRAME, b"\x80" + all_nodes + MARKER)
    assert receiver.recv(99) == MARKER
    counters = dict(line.split() for line in alice.call("read", "/proc/net/snmp6").splitlines())
    counters.pop("Icmp6InType1", None)  # relan's own error for the echo reply, which a stock peer cannot take
    assert {name: count for name, count in counters.items() if "InType" in name} == {"Icmp6InType128": "1"}
    assert len(alice.addresses("inet6")) == 1 and "default" not in alice.run("ip", "-6", "route")


def test_a_stock_peer_on_a_stock_relay_is_not_disturbed(machine):
    room = Room(machine, machine.keep_up(StockRelay()).url)
    alice, bob = room.join("alice"), room.join("bob")
    alice.relan.says("bob .* joined")
    stock = machine.keep(StockPeer(room.url))
    assert_ipv6_works(alice, bob)
    alice.udp(5001, (socket.IPPROTO_IP, socket.IP_TTL, 255)).sendto(b"anyone?", ("10.0.0.255", 5000))
    assert stock.receive() == ("255.255.255.255", 5000, 5001, UDP, b"anyone?")


def test_ipv6_stays_in_the_room_under_internet(machine, room, alice):
    machine.add_adapter("wlan0", "192.168.1.5/24")
    outside = machine.keep(socket.socket(socket.AF_INET6, socket.SOCK_DGRAM))
    outside.bind(("::", 5000))
    online, ear = room.join("online", "--internet"), udp6(alice, 5000)
    udp6(online).sendto(b"anyone?", on_lan(online, ALL_NODES, 5000))
    assert ear.recv(99) == b"anyone?"
    assert not has_input(outside)


def test_a_capture_and_a_trace_show_ipv6_and_port_unreachable(machine, room, alice):
    path = machine.home / "six.pcap"
    bob = room.join("bob", "--pcap", path, "--trace")
    assert_ipv6_works(alice, bob)
    four, six = bob.udp(5001, (socket.IPPROTO_IP, socket.IP_TTL, 200)), udp6(bob, 5002)
    for sender, address in ((four, (alice.address, 9)), (six, on_lan(bob, link_local(alice), 9))):
        sender.connect(address)
        sender.send(b"hello")
        with pytest.raises(ConnectionRefusedError):
            sender.recv(99)
    bob.leave()
    assert "out UDP [fe80::aff:fe00:2]:5002 > [fe80::aff:fe00:1]:9 5 bytes" in bob.relan.stderr
    assert "in  ICMP 10.0.0.1 > 10.0.0.2 port 9 unreachable" in bob.relan.stderr
    assert_sound(machine, path)
    fields = ("ip.ttl", "icmp.code", "icmpv6.code")
    assert read_capture(machine, path, "udp.dstport == 9", *fields) == [
        ("200", "", ""),
        ("64,64", "3", ""),
        ("", "", ""),
        ("", "", "4"),
    ]
