"""Tests the lab itself (rig/lab), with plain sockets and without relan."""

import itertools
import random
import select
import socket
import statistics
import time

import pytest
from rig.lab.capture import Capture, Packet
from rig.lab.flow import Flow
from rig.lab.meter import Meter
from rig.lab.routers import NAT_PMP_PORT, PUBLIC_RANGE, SHARED_RANGE
from rig.lab.uplink import BurstLoss
from rig.traffic import port_of
from rig.waiting import wait_until

PORT = 4000


def seen_as(sender, server):
    """Returns the address from which a public host gets a datagram of the socket `sender`."""
    mirror = server.udp()
    sender.sendto(b"who am I?", (server.address, port_of(mirror)))
    return mirror.recvfrom(99)[1]


def stays_silent(receiver):
    return not select.select([receiver], [], [], 0.2)[0]


def punches(one, one_address, other, other_address):
    """Returns whether two sockets reach each other once both have sent. The first datagram must be lost."""
    one.sendto(b"early", other_address)
    assert stays_silent(other)
    other.sendto(b"there", one_address)
    if stays_silent(one):
        return False
    one.sendto(b"back", other_address)
    return (one.recv(99), other.recv(99)) == (b"there", b"back")


def flow_to(server, home, **settings):
    far = server.udp()
    return home.machine.keep(Flow(home.udp(), (server.address, port_of(far)), far, **settings))


@pytest.mark.parametrize("kind", ["cone", "cgnat", "upnp", "symmetric"])
def test_only_a_symmetric_router_changes_the_port_and_cannot_punch(lab, kind):
    server, home, friend = lab.public(), lab.home(kind), lab.home("cone")
    one, other = home.udp(PORT), friend.udp(PORT)
    seen = {seen_as(one, server) for _ in range(4)}
    assert {address for address, _ in seen} == {home.public_address}
    assert len(seen) > 1 if kind == "symmetric" else seen == {(home.public_address, PORT)}
    assert punches(one, seen.pop(), other, seen_as(other, server)) == (kind != "symmetric")


def test_a_no_udp_router_forwards_only_tcp(lab):
    server, home = lab.public(), lab.home("no-udp")
    mirror, listener = server.udp(PORT), server.bound(socket.SOCK_STREAM, PORT)
    listener.listen()
    home.udp().sendto(b"lost", (server.address, PORT))
    home.bound(socket.SOCK_STREAM).connect((server.address, PORT))
    assert stays_silent(mirror)


@pytest.mark.parametrize("tool", ["upnpc -a {address}", "natpmpc -a"])
def test_a_upnp_router_maps_a_port(lab, tool):
    stranger, home = lab.public().udp(), lab.home("upnp")
    inside = home.udp(PORT)
    stranger.sendto(b"before", (home.public_address, PORT))
    assert stays_silent(inside)
    assert home.start(*tool.format(address=home.address).split(), PORT, PORT, "udp").wait() == 0
    stranger.sendto(b"after", (home.public_address, PORT))
    assert inside.recv(99) == b"after"


def test_a_router_lists_its_mapped_ports_and_a_meter_counts_the_requests(lab):
    home = lab.home("upnp")
    meter = Meter(home.router)
    seen_as(home.udp(), lab.public())
    assert (home.router.mapped_ports(), meter.received_from(home.address)) == ([], (0, 0))
    for protocol in ("udp", "tcp"):
        assert home.start("natpmpc", "-a", PORT, PORT, protocol).wait() == 0
    assert home.router.mapped_ports() == [("tcp", PORT), ("udp", PORT)]
    assert meter.received_from(home.address).packets >= 2 and meter.sent_to(home.address).packets >= 2
    assert home.start("natpmpc", "-a", PORT, PORT, "udp", 0).wait() == 0
    assert home.router.mapped_ports() == [("tcp", PORT)]


def test_a_router_can_speak_only_upnp(lab):
    home = lab.home("upnp", upnp_only=True)
    assert home.start("upnpc", "-a", home.address, PORT, PORT, "tcp").wait() == 0
    assert home.router.mapped_ports() == [("tcp", PORT)]
    assert NAT_PMP_PORT not in home.router.udp_ports()


@pytest.mark.parametrize(("carrier", "granted"), [(PUBLIC_RANGE, [("udp", PORT)]), (SHARED_RANGE, [])])
def test_a_mapping_behind_a_carriers_nat_is_useless_or_refused(lab, carrier, granted):
    home = lab.home("upnp", carrier=carrier)
    inside = home.udp(PORT)
    home.start("natpmpc", "-a", PORT, PORT, "udp").wait()
    assert home.router.mapped_ports() == granted
    lab.public().udp().sendto(b"lost", (home.public_address, PORT))
    assert stays_silent(inside)


def test_miniupnpd_follows_a_new_public_address(lab):
    home = lab.home("upnp")
    inside = home.udp(PORT)
    assert home.start("natpmpc", "-a", PORT, PORT, "udp").wait() == 0
    home.router.change_public_address()
    home.start("natpmpc").says(f"Public IP address : {home.public_address}\n")
    lab.public().udp().sendto(b"still mapped", (home.public_address, PORT))
    assert inside.recv(99) == b"still mapped"


def test_a_router_forgets_a_silent_flow(lab):
    server, home = lab.public(), lab.home("cone", udp_timeout=1)
    outside, inside = server.udp(PORT), home.udp(PORT)
    inside.sendto(b"out", (server.address, PORT))
    mapping = outside.recvfrom(99)[1]
    time.sleep(1.2)
    outside.sendto(b"late", mapping)
    assert stays_silent(inside)


def test_an_open_ipv6_firewall_lets_a_stranger_in(lab):
    home = lab.home("symmetric", ipv6=True, open_ipv6=True)
    inside = home.udp(PORT, socket.AF_INET6)
    lab.home(ipv6=True).udp(0, socket.AF_INET6).sendto(b"unasked", (home.addresses[1], PORT))
    assert inside.recv(99) == b"unasked"


def test_ipv6_has_a_firewall_and_no_nat(lab):
    homes = [lab.home("symmetric", ipv6=True) for _ in range(2)]
    one, other = (home.udp(PORT, socket.AF_INET6) for home in homes)
    capture = Capture(lab)
    first, second = (home.addresses[1] for home in homes)
    assert punches(one, (first, PORT), other, (second, PORT))
    wait_until(lambda: Packet(first, second, PORT, b"back") in capture.packets, "the captured packet")


@pytest.mark.parametrize("kind", ["cone", "cgnat"])
def test_a_router_takes_new_ports_and_a_new_address(lab, kind):
    server, home = lab.public(), lab.home(kind)
    inside = home.udp(PORT)
    address, _ = seen_as(inside, server)
    home.router.replace_mappings()
    (mapping,) = {seen_as(inside, server) for _ in range(3)}
    assert mapping[0] == address and mapping[1] != PORT
    home.router.change_public_address()
    assert seen_as(inside, server)[0] == home.public_address != address


def test_a_block_drops_packets_until_it_ends(lab):
    server, home = lab.public(), lab.home()
    inside, outside = home.udp(), server.udp(PORT)
    with lab.blocked(server, home):
        inside.sendto(b"blocked", (server.address, PORT))
        assert stays_silent(outside)
    inside.sendto(b"open", (server.address, PORT))
    assert outside.recv(99) == b"open"


def test_an_uplink_delays_and_a_host_counts_its_traffic(lab):
    server = lab.public()
    flow = flow_to(server, lab.home(delay_ms=20))
    flow.carries_on(10)
    assert (flow.stop(), flow.duplicates) == ([], [])
    assert min(flow.trips.values()) >= 0.04
    assert min(server.traffic()) > flow.sent * flow.size and server.datagrams_read() == flow.sent


@pytest.mark.parametrize("burst_ms", [0, 50])
def test_a_lossy_uplink_loses_packets(lab, burst_ms):
    home = lab.home()
    uplink = home.router.uplink
    uplink.lose(0.2, burst_ms)
    flow = flow_to(lab.public(), home)
    wait_until(lambda: uplink.up.drops["loss"] and uplink.down.drops["loss"], "loss in each direction")
    flow.carries_on(5)
    assert len(flow.stop(patience=0.2)) >= 2


def test_bursts_have_their_length_and_fill_their_share_of_the_time():
    loss, start = BurstLoss(random.Random(1), 0.1, seconds=0.05), time.monotonic()
    lost = [loss.strikes(start + ms / 1000) for ms in range(300_000)]
    assert statistics.mean(lost) == pytest.approx(0.1, rel=0.2)
    assert statistics.median(len(list(run)) for is_lost, run in itertools.groupby(lost) if is_lost) == 50


def test_a_full_uplink_queues_and_then_drops(lab):
    home = lab.home()
    home.router.uplink.limit(240_000, queue_ms=200)
    flow = flow_to(lab.public(), home, size=1000)
    wait_until(lambda: home.router.uplink.up.drops["queue_full"] >= 5, "the queue to overflow")
    assert len(flow.stop(patience=0.5)) >= 5
    assert max(flow.trips.values()) >= 0.15


def test_a_flow_notices_a_duplicate(lab):
    server = lab.public()
    far = server.udp(PORT)
    flow = lab.machine.keep(Flow(lab.home().udp(), (server.address, PORT)))
    data, sender = far.recvfrom(999)
    for _ in range(2):
        far.sendto(data, sender)
    wait_until(lambda: flow.duplicates == [0], "the duplicate")
