"""Tests a room between homes whose host dies, or changes the invite. The homes meet through the DHT."""

import shlex
import signal
import subprocess
import time

import pytest
from rig.desktop import DOOM, DOOM_GUEST, Desk, play_doom
from rig.lab import reach, rooms
from rig.lab.flow import RATE
from rig.members import Puppet, invite_of
from rig.openttd import OPENTTD_GUEST, OPENTTD_HOST, openttd, start_a_company
from rig.traffic import assert_lan_works
from rig.waiting import PATIENCE, holds_within, wait_until


@pytest.fixture
def homes(lab, dht):
    return [lab.home("cone", delay_ms=10) for _ in range(4)]


def three_players(homes, *options):
    alice = reach.host(homes[0], *options)
    return alice, rooms.join(homes[1], alice), rooms.join(homes[2], alice, name="carol")


def start_direct_flow(machine, bob, carol):
    wait_until(
        lambda: rooms.peer_status(machine, bob.relan, "carol").get("path") == "direct", "a direct path"
    )
    wait_until(
        lambda: rooms.peer_status(machine, carol.relan, "bob").get("path") == "direct", "a direct path"
    )
    flow = rooms.start_flow(machine, bob, carol)
    flow.carries_on()
    return flow


def kill_host_and_join(machine, homes, alice, bob, carol):
    """Returns the seconds of play that bob and carol lost, and the seconds until a newcomer was in."""
    flow = start_direct_flow(machine, bob, carol)
    alice.relan.signal(signal.SIGKILL)
    killed = time.monotonic()
    dave = rooms.join(homes[3], alice, name="dave")
    joined = time.monotonic() - killed
    for player in (bob, carol):
        player.relan.says("the room's host now")
        assert_lan_works(dave, player)
    flow.carries_on(4 * RATE)  # until the old membership has ended
    lost = len(flow.stop()) / RATE
    dave.leave()
    return lost, joined


def test_play_goes_on_and_a_newcomer_joins_when_the_host_is_killed(machine, homes):
    lost, _ = kill_host_and_join(machine, homes, *three_players(homes))
    assert lost < 1


def test_the_host_removes_a_member_and_the_others_play_on(machine, homes):
    alice, bob, carol = three_players(homes)
    mallory = rooms.join(homes[3], alice, name="mallory")
    flow = start_direct_flow(machine, bob, carol)
    listener = carol.listen(7000)
    near, far = bob.connect(carol.address, 7000), carol.accept(listener)

    refused = machine.relan("remove", "mallory", "--room", bob.relan.pid)
    assert refused.wait() == 1 and "Ask alice (10.0.0.1)" in refused.stderr
    unknown = machine.relan("remove", "nobody", "--room", alice.relan.pid)
    assert unknown.wait() == 1 and "no other player" in unknown.stderr
    removal = machine.relan("remove", "mallory", "--room", alice.relan.pid)
    assert removal.wait() == 0 and "Removed mallory (10.0.0.4)" in removal.stdout
    invite = invite_of(removal)
    assert invite != invite_of(alice.relan)
    mallory.relan.says("the host has removed you")
    mallory.leave()
    for player in (bob, carol):
        player.relan.says("the host has changed the invite")
        asked = machine.relan("invite", "--room", player.relan.pid)
        assert asked.wait() == 0 and shlex.split(asked.stdout) == ["relan", "join", invite]

    dave = homes[3].play("join", invite, "--name", "dave")
    for player in (bob, carol):
        player.relan.says("dave .*(joined|is here)")
        assert_lan_works(dave, player)
    near.sendall(b"on")
    assert far.recv(2) == b"on"
    flow.carries_on(3 * RATE)
    assert len(flow.stop()) < RATE
    assert "down" not in bob.relan.stderr and "carol (10.0.0.3) left" not in bob.relan.stderr


def test_a_new_invite_on_a_relay_with_a_password_leaves_the_old_room_empty(machine):
    relay = machine.serve("--token", "secret").base
    alice = machine.play("host", "--relay", relay, "--token", "secret", "--name", "alice")
    bob = machine.play("join", invite_of(alice.relan), "--name", "bob")
    replaced = machine.relan("invite", "--new", "--room", alice.relan.pid)
    assert replaced.wait() == 0
    carol = machine.play("join", invite_of(replaced), "--name", "carol")
    bob.relan.says("carol .*joined")
    assert_lan_works(bob, carol)
    stranger = machine.play("join", invite_of(alice.relan), "--name", "stranger")
    wait_until(lambda: stranger.resolve("bob") is None, "the old room to be empty")
    assert "stranger" not in alice.relan.stderr + bob.relan.stderr


@pytest.mark.by_hand
def test_two_homes_that_open_a_saved_room_at_once_end_up_together(machine, homes):
    for player in reversed(three_players(homes, "--room", "friday")):
        player.leave()
    players = Puppet(machine), Puppet(machine)
    started = [homes[i + 1].relan("join", "friday", "--", *players[i].command) for i in range(2)]
    bob, carol = (each.attach(relan) for each, relan in zip(players, started, strict=True))
    wait_until(lambda: (bob.resolve("carol"), carol.resolve("bob")) == ("10.0.0.3", "10.0.0.2"), "one room")
    assert_lan_works(bob, carol)


@pytest.mark.by_hand
@pytest.mark.slow
def test_an_evening_of_two_games_and_the_next_week(machine, desks, homes):
    """With -s, prints the figures that docs/contributors/performance.md has."""
    desks = [*desks, Desk(machine)]
    machine.write(desks[2].folder / "x.cfg", "force_software_renderer 1\n")
    players = alice, bob, carol = three_players(homes, "--room", "friday")

    def run(number, game, **settings):
        return desks[number].relan(["run", "--room", str(players[number].relan.pid)], game, **settings)

    games = [run(0, DOOM + "-privateserver -nodes 3 -deathmatch -nomonsters -warp 1 1".split())]
    games[0].says("D_InitNetGame: Connected")
    games += [run(1, DOOM_GUEST), run(2, DOOM_GUEST)]
    assert sorted(game.says(r"player (\d) of 3 \(3 nodes\)")[1] for game in games) == ["1", "2", "3"]
    assert holds_within(2 * PATIENCE, lambda: play_doom(desks[:2], games))
    assert [game.wait() for game in games] == [255] * 3
    assert len({(desk.folder / "d.lmp").read_bytes()[13 : 13 + 12 * 160] for desk in desks}) == 1

    server = run(0, openttd(desks[0], "player1") + OPENTTD_HOST, stdin=subprocess.PIPE)
    server.says("Map generated, starting game")
    third = run(2, openttd(desks[2], "player3") + OPENTTD_GUEST + ["-n", "alice#255"])
    server.says(r"\(10\.0\.0\.3\) joined as player3")
    third.says("Received FRAME")
    second = run(1, openttd(desks[1], "player2") + OPENTTD_GUEST)
    start_a_company(desks[1], server, second)
    for game in (server, second, third):
        game.signal(signal.SIGKILL)

    lost, joined = kill_host_and_join(machine, homes, alice, bob, carol)
    print(f"\nlost {lost:.2f} s of play; a newcomer joined {joined:.1f} s after the host was killed")
    assert lost < 1 and joined < 20
    for player in (carol, bob):
        player.leave()

    carol = homes[2].play("join", "friday")
    carol.relan.says("nobody else is in the room")
    bob, alice = homes[1].play("join", "friday"), homes[0].play("join", "friday")
    assert [each.address for each in (alice, bob, carol)] == ["10.0.0.1", "10.0.0.2", "10.0.0.3"]
    assert [alice.resolve(name) for name in ("alice", "bob", "carol")] == ["10.0.0.1", "10.0.0.2", "10.0.0.3"]
    assert_lan_works(alice, carol)


def test_lan_is_refused_for_a_saved_room_that_spans_homes(homes):
    reach.host(homes[0], "--room", "friday").leave()
    refused = homes[0].relan("host", "--room", "friday", "--lan", "--", "true")
    assert refused.wait() == 2 and "Leave out --lan" in refused.stderr
