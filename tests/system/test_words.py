"""Tests names in any script, dashes that a chat program has changed, and the wording of `relan status`."""

import json
import os
import pty
import re
from pathlib import Path

import pytest
from rig import sandbox
from rig.inspection import row_of, table_of
from rig.invites import keyed_invite
from rig.members import in_rooms, invite_of
from rig.refusals import GAME, assert_refuses
from rig.waiting import wait_until

EM_DASH, EN_DASH, HYPHEN = "\N{EM DASH}", "\N{EN DASH}", "\N{NON-BREAKING HYPHEN}"


def status_text(machine, *options):
    status = machine.relan("status", *options)
    assert status.wait() == 0
    return status.stdout


def test_names_in_any_script_are_shown_and_lead_to_their_players(machine, room, alice):
    # The second name is the first with a combining accent, as macOS writes it.
    typed = ["Jörg", "Jo\N{COMBINING DIAERESIS}rg", "李雷", "韩梅"]
    shown = ["Jörg", "Jörg-3", "李雷", "韩梅"]
    members = [room.join(name) for name in typed]
    for name, member in zip(shown, members, strict=True):
        member.relan.says(rf"you are {name} \({member.address}\)")
        alice.relan.says(rf"relan: {name} \({member.address}\) joined")
        host_name = member.call("socket.gethostname")
        assert re.fullmatch(r"[A-Za-z0-9-]+", host_name)
        assert alice.resolve(host_name) == member.address
        assert alice.run("getent", "--no-idn", "ahostsv4", name).startswith(member.address + " ")
    assert members[0].call("socket.gethostname") == "Jorg"
    assert "Jörg (10.0.0.2) is here" in members[2].relan.stderr
    table = table_of(status_text(machine), "alice")
    assert [row_of(table, name)["address"] for name in shown] == [member.address for member in members]
    # A Chinese character takes two columns.
    assert "\nJörg        10.0.0.2 " in table and "\n李雷        10.0.0.4 " in table
    members[0].leave()
    alice.relan.says(r"Jörg \(10.0.0.2\) left")


def test_a_login_name_and_an_alias_may_have_any_letters(machine, room):
    alice = room.join("alice", "--alias", "lobby.example.com=Zoë")
    zoe = machine.play("join", room.url, environment={"USER": "zoë"})
    alice.relan.says("zoë .* joined")
    assert alice.resolve("lobby.example.com") == zoe.address


@pytest.mark.parametrize(
    ("options", "phrases"),
    [
        (["--name", "Jörg Müller"], ["'Jörg Müller' cannot be a name", "Try --name Jörg-Müller"]),
        (["--name", "Jörg\033[2J\x9b\u202e"], [r"'Jörg\x1b[2J\xc2\x9b\xe2\x80\xae'"]),
        (["--name", os.fsdecode(b"J\xf6rg")], [r"'J\xf6rg'"]),
        (["--hold", "fünf"], ["'fünf'"]),
    ],
)
def test_a_message_quotes_letters_and_escapes_controls(machine, options, phrases):
    assert_refuses(machine.relan("join", "ws://127.0.0.1:1/room", *options, *GAME), 2, *phrases)


@pytest.mark.parametrize("dash", [EM_DASH, EN_DASH, 2 * HYPHEN])
def test_a_line_with_changed_dashes_works_like_the_clean_one(machine, room, dash):
    relan = machine.relan(
        "join", room.url, f"{dash}name", "bob", f"{dash}no{HYPHEN}direct", dash, "echo", "ran"
    )
    assert (relan.wait(), relan.stdout) == (0, "ran\n")
    assert "you are bob" in relan.stderr and "your IP address is hidden" in relan.stderr
    assert "warning" not in relan.stderr


def test_a_token_after_a_changed_dash_is_hidden_from_other_users(machine):
    relay = machine.serve("--token", "s3cret")
    alice = machine.play("host", f"{EM_DASH}relay", relay.base, f"{EM_DASH}token=s3cret")
    assert b"s3cret" not in Path(f"/proc/{alice.relan.pid}/cmdline").read_bytes()


def test_a_changed_dash_in_the_games_option_is_passed_on_with_a_warning(machine, room):
    relan = machine.relan("join", room.url, EM_DASH, "echo", f"{EN_DASH}iwad")
    assert (relan.wait(), relan.stdout) == (0, f"{EN_DASH}iwad\n")
    assert (
        f"the game's option '{EN_DASH}iwad' has a dash that a chat program may have changed" in relan.stderr
    )


def test_a_keyed_invite_with_changed_dashes_leads_into_its_room(machine, room):
    for path, changes in (("a-b", [HYPHEN, EN_DASH]), ("a--b", [EM_DASH])):
        invite = keyed_invite(f"{room.base}/{path}")
        machine.play("join", invite, "--name", "alice")
        for dash in changes:
            relan = machine.relan("join", re.sub("-+", dash, invite), *GAME)
            assert relan.wait() == 0 and "alice (10.0.0.1) is here" in relan.stderr


def test_a_plain_invite_with_a_changed_dash_works_or_names_the_cause(machine):
    invite = invite_of(machine.play("host", "--plain", "--listen", "127.0.0.1:0", "--name", "alice").relan)
    relan = machine.relan("join", invite.replace("-", HYPHEN), *GAME)
    assert relan.wait() == 0 and "alice (10.0.0.1) is here" in relan.stderr
    assert_refuses(machine.relan("join", invite.replace("-", EN_DASH), *GAME), 2, "long dash", "chat program")
    assert_refuses(machine.relan("host", "--relay", f"ws://a{EN_DASH}b.invalid", *GAME), 2, "long dash")


def test_status_shows_the_invite_on_a_terminal_and_elsewhere_only_on_request(machine):
    machine.add_adapter("lan0", "192.168.7.2/24")
    invite = invite_of(machine.play("host", "--lan", "--name", "alice").relan)
    assert "192.168.7.2" in invite
    machine.play("join", invite, "--name", "bob")
    screen, terminal = pty.openpty()
    machine.relan("status", stdout=terminal)
    os.close(terminal)
    asked = [["--invite"], ["--invite", "--json"], [], ["--json"]]
    runs = [machine.relan("status", *options) for options in asked]
    assert [run.wait() for run in runs] == [0] * len(runs)
    for name in ("alice", "bob"):
        assert f"relan join {invite}\n" in table_of(runs[0].stdout, name)
    assert [room["invite"] for room in json.loads(runs[1].stdout)["rooms"]] == [invite, invite]
    assert invite.rpartition("/")[2][:32] not in runs[2].stdout + runs[3].stdout
    assert "relan status --invite" in runs[2].stdout
    with os.fdopen(screen, "rb", 0) as shown:
        text = bytearray()
        wait_until(lambda: text.extend(shown.read(9999)) or invite.encode() in text, "the invite")


def test_status_is_not_offered_in_a_folder_that_other_users_can_enter(machine, room):
    sandbox.replace_tmp(keep=[machine.tools])
    open_folder = Path(machine.environment["XDG_RUNTIME_DIR"], f"relan-{sandbox.UID}")
    open_folder.mkdir(0o755)
    os.chown(open_folder, sandbox.UID, sandbox.GID)
    alice = room.join("alice")
    assert room.url in status_text(machine, "--invite")
    assert list(open_folder.iterdir()) == []
    used = Path("/tmp", open_folder.name)
    assert (used / str(alice.relan.pid)).is_socket() and used.stat().st_mode & 0o077 == 0


@in_rooms("keyed", "plain")
def test_status_says_who_runs_what_and_shows_no_counters(machine, room, alice):
    room.start("/bin/sleep", "600", options=["--name", "Jörg"])
    alice.relan.says("Jörg .* joined")
    for _ in range(8):
        alice.udp().sendto(b"x", ("192.0.2.1", 9))
    wanted = f"  alice (you): {Path(machine.python[0]).name}\n  Jörg (host name Jorg): sleep\n"
    wait_until(lambda: wanted in table_of(status_text(machine), "alice"), "the programs")
    text = status_text(machine)
    assert "8 packets that the game sent to addresses outside the room" in text
    assert not re.search(r"\w=\d|[a-z]_[a-z]|600|/bin", text)
    report = {one["name"]: one for one in json.loads(status_text(machine, "--json"))["rooms"]}["alice"]
    assert report["drops"]["outside_lan"] == 8
    assert [(one["name"], one["host_name"], one["running"]) for one in report["members"]] == [
        ("Jörg", "Jorg", ["sleep"])
    ]


def test_status_shows_the_relay_of_a_host_whose_game_has_ended_as_up(machine):
    alice = machine.play("host", "--listen", "127.0.0.1:0", "--name", "alice")
    invite = invite_of(alice.relan)
    bob = machine.play("join", invite, "--name", "bob")
    alice.end_game()
    bob.relan.says("alice .* left")
    alice.relan.says("The relay stays up")
    assert [room["relay"]["up"] for room in json.loads(status_text(machine, "--json"))["rooms"]] == [
        True,
        True,
    ]
    text = status_text(machine, "--invite")
    assert "Your relay is up" in text and "down" not in text and text.count(invite) == 2
