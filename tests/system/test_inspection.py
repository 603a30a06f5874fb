"""Tests the diagnostics: --trace, --pcap, --delay, --loss, hints, `relan status` and `relan doctor`."""

import json
import os
import pty
import signal
import socket
import time

import pytest
from rig import sandbox
from rig.captures import assert_sound, read_capture
from rig.certificates import certify, serve_tls
from rig.proxies import SlowProxy
from rig.stock import StockRelay
from rig.traffic import noise, read_exactly
from rig.waiting import wait_until


def chat_until(one, other, condition, what):
    """Sends datagrams both ways between two members until `condition` is true, and returns its value."""
    ends = one.udp(7000), other.udp(7000)

    def step():
        for end, to in zip(ends, (other, one), strict=True):
            end.sendto(b"x" * 100, (to.address, 7000))
        return condition()

    return wait_until(step, what, pause=0.05)


@pytest.mark.slow
def test_a_capture_and_a_trace_have_each_kind_of_traffic(machine, room, alice):
    path = machine.home / "a b.pcap"
    bob = room.join("bob", "--pcap", path, "--trace", "2")
    brief = room.join("carol", "--trace")
    here, there, data = bob.udp(40001), alice.udp(40002), noise(65507)
    for address in ("10.0.0.1", "10.0.0.255", "239.1.2.3"):
        here.sendto(b"odd", (address, 40002))
    assert there.recv(100) == there.recv(100) == b"odd"
    there.sendto(data, ("10.0.0.2", 40001))
    assert here.recv(70000) == data
    listener = alice.listen(40003)
    with bob.connect("10.0.0.1", 40003) as stream, alice.accept(listener) as served:
        stream.sendall(data)
        stream.shutdown(socket.SHUT_WR)
        assert (read_exactly(served, len(data)), served.recv(1)) == (data, b"")
        served.close()
        assert stream.recv(1) == b""
    bob.run("ping", "-c", "1", "alice")
    gateway = machine.relan("ipx", room.url, "--listen", "127.0.0.1:0")
    dos = machine.keep(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
    dos.connect(("127.0.0.1", int(gateway.says(r"127.0.0.1 (\d+)")[1])))
    dos.send(bytes.fromhex("ffff 001e 00 00" + "00000000 000000000000 0002" * 2))
    dos.recv(100)
    dos.send(bytes.fromhex("ffff 0020 00 04 00000000 ffffffffffff 869c" + "00" * 10 + "869c 6869"))
    bob.relan.says("in  IPX 10.0.0.4:34460 > 255.255.255.255:34460 2 bytes: 6869")
    assert f" > 10.0.0.2:40001 65507 bytes: {data[:2048].hex()}...\n" in bob.relan.stderr
    brief.relan.says(r"in  UDP 10.0.0.2:40001 > 10.0.0.255:40002 3 bytes\n")
    assert " UDP " not in alice.relan.stderr
    bob.leave()

    assert path.stat().st_mode & 0o777 == 0o600
    assert_sound(machine, path)
    assert read_capture(
        machine, path, "udp || icmp || ipx", "eth.dst", "udp.length", "icmp.type", "ipx.src.node"
    ) == [
        ("02:00:0a:00:00:01", "11", "", ""),
        ("ff:ff:ff:ff:ff:ff", "11", "", ""),
        ("01:00:5e:01:02:03", "11", "", ""),
        ("02:00:0a:00:00:02", "65515", "", ""),
        ("02:00:0a:00:00:01", "", "8", ""),
        ("02:00:0a:00:00:02", "", "0", ""),
        ("ff:ff:ff:ff:ff:ff", "", "", "00:00:0a:00:00:04"),
    ]
    segments = read_capture(
        machine, path, "tcp", "tcp.payload", "tcp.analysis.lost_segment", "tcp.analysis.retransmission"
    )
    assert "".join("".join(segment) for segment in segments) == data.hex()


def test_a_stalled_capture_and_trace_hold_nothing_up(machine, room, alice):
    path = machine.home / "pipe"
    os.mkfifo(path)
    os.chown(path, sandbox.UID, sandbox.GID)
    unread, errors = os.pipe()
    machine.keep(os.fdopen(unread))
    traced = machine.play("join", room.url, "--trace=2", stderr=errors)
    os.close(errors)
    captured = room.join("carol", "--pcap", path)
    there = alice.udp(5000)
    for member in (traced, captured):
        here = member.udp()
        for _ in range(2500):
            here.sendto(bytes(4000), ("10.0.0.1", 5000))
            assert len(there.recv(5000)) == 4000
    status = machine.relan("status", "--json")
    assert status.wait() == 0
    assert {name for one in json.loads(status.stdout)["rooms"] for name in one["drops"]} >= {
        "trace_overflow",
        "pcap_overflow",
    }
    traced.leave()
    captured.leave()
    assert "is incomplete" in captured.relan.stderr


def test_bad_values_are_refused_before_the_game_starts(room):
    for options, status, text in (
        (["--pcap", "/no/such/folder"], 1, "cannot write the capture"),
        (["--loss", "101"], 2, "--loss takes a percentage"),
        (["--loss", "."], 2, "--loss takes a percentage"),
        (["--delay", "1001"], 2, "--delay takes 0 to 1000"),
        (["--trace=3"], 2, "--trace takes 0 to 2"),
    ):
        relan = room.start("echo", "ran", options=options)
        assert (relan.wait(), relan.stdout, text in relan.stderr) == (status, "", True)


def test_delay_is_felt_and_both_ends_are_told_whose_it_is(room, alice):
    bob = room.join("bob", "--delay", "120ms", "--jitter", "5")
    start = time.monotonic()
    with pytest.raises(ConnectionRefusedError):
        bob.connect("10.0.0.1", 3979)
    assert time.monotonic() - start >= 0.24
    bob.relan.says("hint: 10.0.0.1 refused TCP 3979")
    chat_until(
        alice,
        bob,
        lambda: (
            "the slow part is between the relay and 10.0.0.2" in alice.relan.stderr
            and "hint: the link to the relay is the slow part" in bob.relan.stderr
        ),
        "the hints",
    )
    assert "the link to the relay is the slow part" not in alice.relan.stderr


def test_loss_is_named_and_spares_streams(room, alice):
    bob = room.join("bob", "--loss", "50.5%")
    listener, data = alice.listen(5000), noise(100_000)
    bob.connect("10.0.0.1", 5000).sendall(data)
    assert read_exactly(alice.accept(listener), len(data)) == data
    chat_until(
        alice,
        bob,
        lambda: "hint: datagrams are lost between here and 10.0.0.1" in bob.relan.stderr,
        "the hint",
    )


def test_a_program_that_only_called_the_internet_is_told_so(room):
    for options, told in (([], True), (["--internet"], False), (["--quiet"], False)):
        relan = room.start(
            "getent",
            "hosts",
            "master.example.com",
            options=options,
            environment={"RES_OPTIONS": "timeout:1 attempts:1"},
        )
        relan.wait()
        assert ("hint: the game tried to reach the internet; add --internet" in relan.stderr) == told


def test_status_shows_a_running_room(machine, room):
    nothing = machine.relan("status")
    assert (nothing.wait(), "you are in no room" in nothing.stderr) == (1, True)
    alice, bob, killed = room.join("alice"), room.join("bob", "--delay", "30"), room.join("carol")
    killed.relan.signal(signal.SIGKILL)
    alice.relan.says("carol .* is away")
    alice.udp().sendto(b"x", ("10.0.0.9", 1))
    asking = []

    def alices_room():
        asking[:] = asking or [machine.relan("status", "--json")]
        if asking[0].running:
            return None
        rooms = {one["name"]: one for one in json.loads(asking.pop().stdout)["rooms"]}
        assert set(rooms) == {"alice", "bob"}
        first, relay = rooms["alice"]["members"][0], rooms["alice"]["relay"]
        known = first["in"]["packets_per_second"] and first["round_trip_us"] and relay["round_trip_us"]
        return known and rooms["alice"]

    seen = chat_until(alice, bob, alices_room, "a rate")
    assert [(one["name"], one["address"], one["away"]) for one in seen["members"]] == [
        ("bob", "10.0.0.2", False),
        ("carol", "10.0.0.3", True),
    ]
    assert seen["members"][0]["round_trip_us"] >= 60_000
    assert seen["members"][0]["out"]["bytes"] == 100 * seen["members"][0]["out"]["packets"] > 0
    assert (seen["relay"]["kind"], seen["relay"]["round_trip_us"] > 0, seen["drops"]["absent_address"]) == (
        "relan",
        True,
        1,
    )

    table = alice.run("relan", "status")
    assert "absent_address=1" in table
    assert "/room" not in table
    assert any(line.split()[:3] == ["carol", "10.0.0.3", "away"] for line in table.splitlines())
    screen, terminal = pty.openpty()
    machine.relan("status", stdout=terminal)
    os.close(terminal)
    with os.fdopen(screen, "rb", 0) as shown:
        text = bytearray()
        wait_until(
            lambda: (
                text.extend(shown.read(9999))
                or text.count(b"\033[H\033[Jalice") + text.count(b"\033[H\033[Jbob") > 1
            ),
            "two tables",
        )


def doctor(machine, *words):
    """Runs `relan doctor`. Returns its exit status, and the verdict and stage of each line ("ok DNS")."""
    process = machine.relan("doctor", *words)
    return process.wait(), [" ".join(line.split(":")[0].split()) for line in process.stdout.splitlines()]


def test_the_doctor_names_the_stage_that_fails(machine, room):
    machine.cover("/etc/nsswitch.conf", "hosts: files\n")
    reached = ["ok namespaces", "ok DNS", "ok TCP"]
    assert doctor(machine) == (0, ["ok namespaces", "note relay"])
    assert doctor(machine, room.url)[1][:6] == [*reached, "note TLS", "ok upgrade", "ok relay"]
    assert doctor(machine, machine.keep_up(StockRelay()).url)[1][4:6] == ["ok upgrade", "note relay"]
    assert doctor(machine, "ws://nowhere.invalid/room") == (1, ["ok namespaces", "FAIL DNS"])
    assert doctor(machine, "ws://127.0.0.1:1/room") == (1, [*reached[:2], "FAIL TCP"])
    assert doctor(machine, room.url.replace("ws:", "wss:")) == (1, [*reached, "FAIL TLS"])
    assert doctor(machine, machine.serve("--token", "x").url) == (1, [*reached, "note TLS", "FAIL upgrade"])
    status, lines = doctor(machine, machine.keep_up(SlowProxy(room.url, 0.1, 0.1)).url)
    assert (status, lines[6]) == (1, "FAIL round trip")
    assert lines[7].endswith(" jitter")

    certify(machine, "relay", "subjectAltName=IP:127.0.0.1")
    secure = serve_tls(machine, "relay", "127.0.0.1")
    assert doctor(machine, secure.url) == (1, [*reached, "FAIL TLS"])
    assert doctor(machine, secure.url, "--ca", "relay.pem")[1][:5] == [*reached, "ok TLS", "ok upgrade"]
