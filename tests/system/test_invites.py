"""Tests how the commands read invites: as people paste them, damaged, or in the wrong place."""

import pytest
from rig.members import CODE, in_rooms, keyed_invite
from rig.peers import assert_only_one_is_direct
from rig.refusals import GAME, assert_refuses
from rig.stock import StockRelay

INVITE = keyed_invite("ws://127.0.0.1:9")
FIND_ALICE = ["--name", "bob", "--", "getent", "hosts", "alice"]


def assert_keeps_the_secret(relan):
    pieces = (CODE[start : start + 6] for start in range(len(CODE) - 5))
    assert not [piece for piece in pieces if piece in relan.stderr.lower()]


def test_a_pasted_invite_is_the_same_room(machine, room, alice):
    url = room.url
    for words in (
        [url.upper()],
        [f" {url}\r\n"],
        [f"'{url}'"],
        [f'"{url}"'],
        [url + "/"],
        ["relan", "join", url],
    ):
        relan = machine.relan("join", *words, *FIND_ALICE)
        assert (relan.wait(), relan.stdout.split()) == (0, ["10.0.0.1", "alice"]), words


@pytest.mark.parametrize("command", ["join", "ipx", "doctor"])
@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([INVITE[:-1]], "damaged"),
        ([INVITE + "."], "damaged"),
        ([INVITE[:-15], INVITE[-15:]], "damaged"),
        ([f"{INVITE[:-21]} {INVITE[-21:-10]} {INVITE[-10:]}"], "damaged"),
        ([INVITE[1:]], "does not start with relan://"),
        ([f"\u201c{INVITE}\u201d"], "does not start with relan://"),
        ([CODE], "does not start with relan://"),
        ([INVITE.replace("relan", "ws")], "must start with relan://"),
        ([INVITE.replace(":9", ":x")], "port"),
    ],
)
def test_a_damaged_invite_is_refused_and_not_quoted(machine, command, words, cause):
    relan = machine.relan(command, *words)
    assert_refuses(relan, 2, "bad invite", cause)
    assert_keeps_the_secret(relan)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{}", "unknown command"),
        ("host {}", "relan join INVITE"),
        ("host -- {}", "relan join INVITE"),
        ("host --relay {}", "--relay takes ws://HOST:PORT, not an invite"),
        ("host --listen {}", "not an invite"),
        ("join ws://127.0.0.1:9/room {}", "unexpected invite"),
        ("join --name {}", "--name takes NAME, not an invite"),
        ("join --alias {}", "not an invite"),
        ("join --pcap={}", "not an invite"),
        ("join --ca {}", "not an invite"),
        ("join --invite={}", "unknown option"),
        ("join --quiet={}", "relan://..."),
        ("ipx ws://127.0.0.1:9/room {}", "unexpected"),
        ("status {}", "unexpected"),
        ("serve {}", "cannot listen"),
        ("babo bots {}", "bad URL"),
        ("blur join {}", "not an IP address"),
        ("blur decode {}", "cannot read"),
    ],
)
def test_a_misplaced_invite_is_refused_and_not_quoted(machine, line, cause):
    for invite in (INVITE, INVITE[:-1], INVITE[1:]):
        relan = machine.relan(*line.format(invite).split())
        assert relan.wait() in (1, 2) and cause in relan.stderr
        assert_keeps_the_secret(relan)


def test_a_stock_relay_gets_no_keyed_room_and_no_fallback(machine):
    base = machine.keep_up(StockRelay()).url.removesuffix("/room")
    for words in (
        ["host", "--relay", base, *GAME],
        ["join", keyed_invite(base), *GAME],
        ["ipx", keyed_invite(base)],
    ):
        assert_refuses(machine.relan(*words), 1, "cannot host encrypted rooms", "--plain")
    assert machine.relan("host", "--relay", base, "--plain", *GAME).wait() == 0


@in_rooms("plain")
def test_a_rejoin_does_not_repeat_that_the_room_is_plain(machine, room, alice):
    room.relay.popen.kill()
    room.relay.wait()
    machine.serve(port=room.base.rsplit(":", 1)[1])
    alice.relan.says("rejoined the room")
    assert alice.relan.stderr.count("not encrypted") == 1


@pytest.mark.parametrize(("options", "environment"), [(["--no-direct"], {}), ([], {"RELAN_NO_DIRECT": "1"})])
def test_the_gateway_honours_no_direct(machine, room, alice, options, environment):
    def gateway(name, *words, **settings):
        machine.relan("ipx", room.url, "--listen", "127.0.0.1:0", "--name", name, *words, **settings)

    gateway("hidden", *options, environment=environment)
    assert_only_one_is_direct(machine, alice, "hidden", gateway)
