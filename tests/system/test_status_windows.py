"""Tests `relan.exe status` and `relan.exe doctor` under Wine."""

import json
import shutil
import subprocess

import pytest
from rig import sandbox
from rig.inspection import finding, row_of
from rig.lab import rooms as lab_rooms
from rig.members import invite_of
from rig.waiting import wait_until
from rig.wine import SLOW, Wine

pytestmark = pytest.mark.slow


def rooms_of(wine):
    status = wine.relan("status", "--json")
    status.wait(SLOW)
    return {room["name"]: room for room in json.loads(status.stdout)["rooms"]}


def test_status_and_doctor_show_a_direct_path(machine, windows, lab, server):
    alice = lab_rooms.host(lab.home(), *lab_rooms.relay_option(server))
    invite, home = invite_of(alice.relan), lab.home()
    with home.entered():
        wine = Wine(machine, windows)
        nothing = wine.relan("status")
        assert (nothing.wait(SLOW), "you are in no room" in nothing.stderr) == (1, True)
        bob = wine.join(invite, "bob", "cmd", stdin=subprocess.PIPE)
        bob.says("you are bob", SLOW)

        def measured_room():
            room = rooms_of(wine)["bob"]
            (member,) = room["members"]
            return (
                member["path"] == "direct"
                and member["round_trip_us"]
                and member["path_loss"] is not None
                and room
            )

        room = wait_until(measured_room, "a measured direct path", SLOW)
        assert (room["encrypted"], room["nat"], room["relay"]["round_trip_us"] > 0) == (True, "cone", True)
        assert room["public_address"].startswith(home.public_address + ":")
        assert set(room) == set(lab_rooms.status(machine, alice.relan))

        tables = [wine.relan("status") for _ in range(3)]
        for table in tables:
            assert table.wait(SLOW) == 0
            assert row_of(table.stdout, "alice")["path"] == "direct"
            assert "Your router is a cone NAT" in table.stdout

        bob.popen.stdin.close()
        bob.wait(SLOW)
        assert rooms_of(wine) == {}
        alice.relan.says("bob .* left")

        check = wine.relan("doctor", invite)
        check.wait(SLOW)
    assert [finding(check, stage)[0] for stage in ("encryption", "UDP", "NAT")] == ["ok"] * 3
    assert "direct, round trip" in finding(check, "member: alice ")[1]
    assert invite.rpartition("/")[2][:32] not in check.stdout + check.stderr


def test_status_finds_the_room_of_a_drop_in_broker(machine, wine, room, alice):
    folder = machine.new_folder("game")
    for file in [*(wine.unpacked / "drop-in").iterdir(), wine.folder / "32" / "game.exe"]:
        shutil.copy(file, folder)
    (folder / "relan.ini").write_text(f"url = {room.url}\nname = zoe\n")
    subprocess.run(["chown", "-R", str(sandbox.UID), folder], check=True)
    # The game loads the drop-in DLLs to start cmd, and runs until cmd's input ends.
    game = wine.start(
        folder / "game.exe",
        "start",
        "cmd",
        stdin=subprocess.PIPE,
        environment={"WINEDLLOVERRIDES": "wsock32=n,b"},
    )
    alice.relan.says("zoe .* joined", SLOW)
    seen = wait_until(lambda: rooms_of(wine).get("zoe"), "the broker's room", SLOW)
    assert (seen["encrypted"], [member["name"] for member in seen["members"]]) == (True, ["alice"])
    game.popen.stdin.close()
    game.wait(SLOW)
