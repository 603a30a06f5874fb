"""Tests that no UDP port of relan's answers a stranger with more bytes than the port got.

Otherwise a forged source address would turn relays and players into amplifiers.
"""

from collections import Counter

import pytest
from rig.lab.capture import Capture
from rig.lab.flow import RATE
from rig.lab.rooms import host, join, meet, serve, start_flow, wait_for_path
from rig.traffic import noise, port_of
from rig.waiting import wait_until

SIZES = (0, 1, 2, 4, 8, 12, 16, 20, 24, 32, 48, 64, 100, 200, 600, 1200, 1472)
MAX_FORMS = 30


def samples(packets, address, port):
    """Returns the first datagram of each form (first byte and length) that went to a port."""
    forms = {}
    for packet in packets:
        if (packet.destination, packet.port) == (address, port):
            forms.setdefault((packet.payload[:1], len(packet.payload)), packet.payload)
    return list(forms.values())[:MAX_FORMS]


def trials(real):
    """Returns random datagrams, and the `real` ones: unchanged, cut short, and with a random second half."""
    halves = [each[: len(each) // 2] for each in real]
    spoilt = [half + noise(len(each) - len(half)) for half, each in zip(halves, real, strict=True)]
    return [*(noise(size, seed=size) for size in SIZES), *real, *halves, *spoilt]


@pytest.mark.parametrize("relay", ["serve", "built-in"])
def test_a_stranger_gets_no_more_bytes_than_it_sent(machine, lab, relay):
    capture, stranger, member = Capture(lab), lab.public(), lab.public()
    server, home = member if relay == "built-in" else lab.public(), lab.home("cone")
    if relay == "serve":
        serve(server)
        # Bob's first probes are captured but never arrive, so their replays are new to alice.
        with lab.blocked(member, home):
            alice, bob = meet(server, member, home)
            ends = (home.public_address, member.address)
            wait_until(lambda: any(packet[:2] == ends for packet in capture.packets), "a probe")
    else:
        alice = host(member)
        bob = join(home, alice)
    carol = join(lab.home("symmetric"), alice, name="carol")
    wait_for_path(machine, alice, bob, "direct")
    direct, relayed = start_flow(machine, bob, alice), start_flow(machine, carol, bob)
    relayed.carries_on()

    ports = [(node.address, port) for node in {server, member} for port in node.udp_ports()]
    real = {target: samples(capture.packets, *target) for target in ports}
    assert sum(map(bool, real.values())) >= 2, "the relay's port and the member's must both be in use"
    # Each trial has its own socket, so that an unanswered trial cannot pay for the answer to another.
    sent = {}
    for target in ports:
        for number, datagram in enumerate(trials(real[target])):
            source = stranger.udp()
            source.sendto(datagram, target)
            sent[port_of(source)] = datagram
            if number % 10 == 0:
                direct.carries_on(1)
    direct.carries_on(2 * RATE)

    answered = Counter()
    for packet in capture.packets:
        if packet.destination == stranger.address and packet.payload is not None:
            answered[packet.port] += len(packet.payload)
    assert sum(packet.source == stranger.address for packet in capture.packets) >= len(sent)
    assert [(sent[port].hex(), size) for port, size in answered.items() if size > len(sent[port])] == []
    for flow in (direct, relayed):
        assert (flow.stop(), flow.duplicates) == ([], []), "the stranger disturbed the game"
