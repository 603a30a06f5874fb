"""Tests how the commands read invites: as people paste them, damaged, or in the wrong place."""

import pytest
from rig.invites import CODE, hosted_invite, keyed_invite, split_invite
from rig.members import Room, in_rooms, invite_of
from rig.peers import assert_only_one_is_direct
from rig.refusals import GAME, assert_refuses
from rig.stock import StockRelay

INVITE = keyed_invite("ws://127.0.0.1:9")
HOSTED = hosted_invite(("127.0.0.1", 9), ("::1", 9))
FIND_ALICE = ["--name", "bob", "--", "getent", "hosts", "alice"]
AWAIT_ALICE = ["--name", "bob", "--", "sh", "-c", "until getent hosts alice; do sleep 0.1; done"]


def assert_keeps_the_secret(relan):
    pieces = (CODE[start : start + 6] for start in range(len(CODE) - 5))
    assert not [piece for piece in pieces if piece in relan.stderr.lower()]


def assert_finds_alice(machine, *words):
    relan = machine.relan("join", *words, *AWAIT_ALICE)
    assert (relan.wait(), relan.stdout.split()) == (0, ["10.0.0.1", "alice", "alice.local"]), words


def pastes_of(url):
    return (
        [f" {url}\r\n"],
        [f"'{url}'"],
        [f"(<{url}>)."],
        [f"\u201c{url}\u201d\u2026"],
        ["\u00ab", url, "\u00bb", "!"],
        [f"\ufeff{url[:-2]}\u200b{url[-2:]}\u00a0"],
        [url + "/"],
        ["relan", "join", "relan.exe", "join", url],
        [f"`scripts/run join '{url}'`"],
    )


@in_rooms("keyed", "plain")
def test_a_pasted_invite_is_the_same_room(machine, room, alice):
    for words in pastes_of(room.url):
        assert_finds_alice(machine, *words)


def test_a_keyed_invite_may_be_in_capitals_or_in_pieces(machine, room, alice):
    for url in (room.url, hosted_invite(("127.0.0.1", split_invite(room.url).port))):
        assert_finds_alice(machine, url.upper())
        assert_finds_alice(machine, url[:-30], url[-30:-9], url[-9:] + ".")
        assert_finds_alice(machine, f"{url[:-20]}\r\n  {url[-20:]}")


@pytest.mark.parametrize("flags", [[], ["--plain"], ["--token", "secret"]])
def test_the_web_address_that_host_prints_is_the_same_room(machine, room, flags):
    front_page = room.base.replace("ws", "http", 1) + "/games/"
    alice = machine.play("host", *flags, "--relay", front_page, "--name", "alice")
    address = alice.relan.says(r"do not have relan yet can open (\S+)\n")[1]
    invite = alice.relan.stderr.split("relan join ")[1].split()[0]
    assert invite.startswith("ws://" if "--plain" in flags else "relan://")
    assert address == front_page + ("" if "--plain" in flags else "#") + invite.rsplit("/", 1)[1]
    assert_finds_alice(machine, address)


def test_a_damaged_plain_invite_makes_no_room(machine, room):
    alice = machine.play("host", "--plain", "--relay", room.base, "--name", "alice")
    url = invite_of(alice.relan)
    assert_finds_alice(machine, url.upper())
    for damaged in (url[:-1], url[:-25] + url[-24:], url + "x", url[:-10]):
        assert_refuses(machine.relan("join", damaged, *GAME), 2, "bad invite", "damaged")
    assert room.relay.stderr.count(" joined") == 2


def test_a_slash_keeps_the_punctuation_of_a_plain_room(machine, room):
    Room(machine, room.base + "/party!/").join("alice")
    assert_finds_alice(machine, room.base + "/party!/.")
    assert machine.relan("join", room.base + "/party!", *FIND_ALICE).wait() != 0


@pytest.mark.parametrize("command", ["join", "ipx", "doctor"])
@pytest.mark.parametrize("tail", ["", "/", "/?a=b"])
def test_a_relay_without_a_room_is_refused(machine, command, tail):
    assert_refuses(machine.relan(command, "ws://127.0.0.1:9" + tail), 2, "no room", "ws://127.0.0.1:9/lobby")


@pytest.mark.parametrize("command", ["join", "ipx", "doctor"])
@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([INVITE[:-1]], "damaged"),
        ([INVITE[:-15], INVITE[-14:]], "damaged"),
        ([f"{INVITE[:-21]} {INVITE[-20:-10]} {INVITE[-10:]}"], "damaged"),
        ([INVITE[1:]], "damaged"),
        ([CODE], "damaged"),
        ([INVITE.replace("relan", "ws")], "must start with relan://"),
        ([INVITE.replace("relan", "relans")], "damaged"),
        ([INVITE.replace(":9", ":x")], "damaged"),
        ([INVITE.replace(":9", ":8")], "damaged"),
        ([INVITE.replace("relan", "http")], "must start with relan://"),
        ([INVITE.replace("relan", "http").replace(":9/", ":8/#")], "damaged"),
        ([HOSTED[:-1]], "damaged"),
        ([HOSTED.replace("relan", "ws")], "damaged"),
        ([f"{HOSTED[:30]}/{HOSTED[30:]}"], "damaged"),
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
    for invite in (INVITE, INVITE[:-1], INVITE[1:], HOSTED, HOSTED[1:]):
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
