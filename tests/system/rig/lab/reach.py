"""Runs plain `relan host` and `relan join` between the lab's homes, and reads what they tell the players."""

import re

from . import rooms

# The host gives one of these verdicts on who can join.
ANYONE, MOST = "friends anywhere can join", "most friends can join"
SOME, LAN_ONLY = "only some friends can join", "only players on this LAN can join"
VERDICTS = {"upnp": ANYONE, "cone": MOST, "cgnat": MOST, "symmetric": SOME, "no-udp": LAN_ONLY}
ANY_VERDICT = "|".join((ANYONE, MOST, SOME, LAN_ONLY))

# The guest names one of these ways once connected.
DIRECTLY, PUNCHED, GUESSED = "directly", "through the routers", "by guessing ports"
UNREACHABLE = "cannot reach the host"
GAME_STARTED = "the game has started"


def way_between(hosts, guests):
    """Returns the way by which a guest reaches a host, given their kinds of router, or None."""
    if hosts == "upnp":
        return DIRECTLY
    if "no-udp" in (hosts, guests) or hosts == guests == "symmetric":
        return None
    return GUESSED if "symmetric" in (hosts, guests) and guests != "upnp" else PUNCHED


def verdict_of(relan):
    """Waits for the verdict of a host's Process."""
    return relan.says(ANY_VERDICT)[0]


def way_of(relan):
    """Waits until a guest's Process has connected, and returns the way."""
    return relan.says(f"connected to the host.*?({DIRECTLY}|{PUNCHED}|{GUESSED})")[1]


def mapping_protocol_of(relan):
    """Returns the protocol that a host's Process names beside the verdict ANYONE."""
    line = relan.says(f".*{ANYONE}.*\n")[0]
    named = re.search("PCP|NAT-PMP|UPnP", line)
    assert named, line
    return named[0]


def host(node, *options, **settings):
    """Starts `relan host` as alice, and returns her Puppet once relan has given its verdict."""
    alice = rooms.host(node, *options, **settings)
    verdict_of(alice.relan)
    return alice


def meet(one, other, **settings):
    """Returns the Puppets of alice, who hosts on `one`, and of bob."""
    alice = host(one, **settings)
    return alice, rooms.join(other, alice, **settings)


def start_join(node, invite, *options):
    """Starts a guest whose game prints GAME_STARTED and ends, and returns the Process."""
    return node.relan("join", invite, "--name", "bob", *options, "--", "echo", GAME_STARTED)


def failure_of(guest):
    """Waits for a guest of start_join() to fail without a game, and returns the message."""
    assert (guest.wait(), GAME_STARTED in guest.stdout) == (1, False)
    assert UNREACHABLE in guest.stderr
    return guest.stderr[guest.stderr.index(UNREACHABLE) :]
