"""Tests DirectPlay programs under relan.exe and Wine."""

import json
import re

import pytest
from rig.members import in_rooms
from rig.ports import type_line
from rig.waiting import wait_until
from rig.wine import SLOW, output_of, start_player, windows_path

pytestmark = pytest.mark.slow


def test_three_directplay_programs_and_a_native_peer_outlive_their_host(machine, ports, wine, room):
    ann = start_player(wine, room.url, "host", "ann")
    wrong = wine.join(room.url, "eve", wine.program("dplay_peer"), "join", "eve", "guess")
    assert "found Rally with 1 of 8, flags 404\nrefused: 88770154" in output_of(wrong, 1)
    ben, cy = start_player(wine, room.url, "join", "ben"), start_player(wine, room.url, "com", "cy")
    assert "listed ann\nlisted ben" in cy.stdout
    machine.start(ports / "session_peer", "native", "secret", environment={"RELAN_URL": room.url})
    type_line(ann, "group Reds")
    for player in (ann, ben, cy):
        player.says("new player native")
        player.says("new group Reds")
    type_line(cy, "enter")
    ann.says("entered cy")
    type_line(ann, "team only for reds")
    type_line(ann, "all for everyone")
    ann.says("native: heard for everyone")
    cy.says("ann: only for reds\nann: for everyone")
    ben.says("ann: for everyone")
    assert "reds" not in ben.stdout

    type_line(ann, "die")
    ben.says("gone ann\nnow the host")
    type_line(ben, "team still here")
    cy.says("gone ann\nben: still here")
    type_line(cy, "all and you?")
    cy.says("native: heard and you")
    assert "listed native" in start_player(wine, room.url, "join", "dan").stdout
    assert "now the host" not in cy.stdout


@in_rooms("keyed", "plain")
def test_directplays_methods(wine, room):
    methods = wine.join(room.url, "bob", wine.program("dplay_methods"))
    assert int(methods.says(r"(\d+) checks, 0 failed", SLOW)[1]) > 100
    assert methods.stderr.count("not encrypted") == room.url.startswith("ws://")


@pytest.mark.parametrize("program", ["dplay_rules", "dplay_lobby"])
@pytest.mark.parametrize("bits", [32, 64])
def test_directplays_rules_and_lobby(wine, room, program, bits):
    assert " checks, 0 failed" in output_of(wine.join(room.url, "bob", wine.program(program, bits)))


def test_a_join_that_crosses_the_hosts_close_finds_no_session(wine, room):
    late = wine.join(room.url, "bob", wine.program("dplay_rules"), "late", options=["--delay", "100"])
    assert " checks, 0 failed" in output_of(late)


def test_a_game_that_imports_the_dll_of_directx_1_is_in_the_room(machine, wine, room):
    program, count = re.subn(
        rb"(?i)dplayx\.dll\0", b"DPLAY.dll\0\0", (wine.folder / "32" / "dplay_peer.exe").read_bytes()
    )
    assert count > 0
    old = machine.new_folder("old") / "old.exe"
    old.write_bytes(program)
    start_player(wine, room.url, "host", "ann")
    wine.join(room.url, "eve", windows_path(old), "join", "eve", "guess").says("found Rally", SLOW)


def test_status_has_directplays_drop_counters(machine, wine, room):
    start_player(wine, room.url, "host", "ann")
    machine.play("join", room.url, "--name", "lin")  # whose HELLO is no DirectPlay message

    def drops():
        return json.loads(output_of(wine.relan("status", "--json")))["rooms"][0]["drops"]

    wait_until(lambda: drops().get("directplay_other_protocol", 0) > 0, "the counter")


def test_large_values_cross_the_room_under_delay_and_loss(wine, room):
    host = wine.join(room.url, "ann", wine.program("dplay_remote", 64), "host")
    host.says("hosting", SLOW)
    impairments = ["--delay", "100", "--jitter", "10", "--loss", "50"]
    guest = wine.join(room.url, "ben", wine.program("dplay_remote"), "join", options=impairments)
    for player in (guest, host):
        assert " checks, 0 failed" in output_of(player)
    guest.says(r"the host is at 10\.0\.0\.1\b")
    assert int(guest.says(r"round trip (\d+) ms")[1]) >= 180  # Windows' clock has steps of 16 ms
    arrived = guest.says(r"of 200, (\d+) arrived there and (\d+) here")
    assert 40 < int(arrived[1]) < 160
    assert 40 < int(arrived[2]) < 160
    assert "dropped" not in host.stderr + guest.stderr
