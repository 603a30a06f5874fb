"""Tests that the host charges a guest in a tunnel to the guest's own address."""

import json
import re
import socket

from rig.invites import readdress
from rig.keyed import Link
from rig.keys import Invite
from rig.lab.reach import PUNCHED, host, meet, way_of
from rig.lab.rooms import RELAY_PORT, join, status
from rig.members import invite_of
from rig.stock import WELCOME
from rig.traffic import assert_lan_works
from rig.waiting import wait_until

SEATS = 32


def tunnel_ports(home, option):
    """Returns the loopback ports of a home's tunnels. `option` is -t for TCP, or -u for UDP."""
    return [int(port) for port in re.findall(r"127\.0\.0\.1:(\d+)", home.administer("ss", "-Hln", option))]


def is_seated(machine, home, alice, port):
    """Joins alice's room through a loopback port of `home`, and stays until the test ends."""
    with home.entered():
        link = Link(Invite(readdress(invite_of(alice.relan), netloc=f"127.0.0.1:{port}")))
    machine.keep(link)
    return link.socket.recv()[0] == WELCOME


def test_a_guest_who_fills_the_room_makes_way(machine, lab, dht):
    hosts, guests, friends = (lab.home("cone") for _ in range(3))
    alice, bob = meet(hosts, guests)
    (port,) = tunnel_ports(guests, "-t")
    seated = [is_seated(machine, guests, alice, port) for _ in range(SEATS - 1)]
    assert seated == [True] * (SEATS - 2) + [False]

    # The host's own programs also come from loopback, but are not charged to the guest.
    assert is_seated(machine, hosts, alice, RELAY_PORT)
    carol = join(friends, alice, name="carol")
    assert way_of(bob.relan) == way_of(carol.relan) == PUNCHED
    assert_lan_works(bob, carol)


def test_the_tunnels_of_one_address_share_a_limit_on_channels(machine, lab, dht):
    alice, guests = host(lab.home("cone")), lab.home("cone")
    for name in ("bob", "carol", "dave"):
        join(guests, alice, name=name)
    ports = tunnel_ports(guests, "-u")
    assert len(ports) == 3
    # Each tunnel stays below its own limit of 40.
    senders = [guests.bound(socket.SOCK_DGRAM) for _ in range(30)]

    def is_limited():
        for port in ports:
            for sender in senders:
                sender.sendto(b"?", ("127.0.0.1", port))
        return "tunnel_too_many_channels" in json.dumps(status(machine, alice.relan))

    wait_until(is_limited, "a channel to be refused", pause=0.1)
