"""Tests the diagnostics: --trace, --pcap, --delay, --loss, hints, `relan status` and `relan doctor`."""

import json
import os
import pty
import re
import signal
import socket
import time

import pytest
from rig import sandbox
from rig.captures import assert_sound, read_capture
from rig.certificates import certify, serve_tls
from rig.inspection import doctor, finding, row_of, table_of
from rig.lab import rooms as lab_rooms
from rig.lab.capture import Capture
from rig.members import in_rooms, invite_of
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


@pytest.mark.slow
def test_a_capture_and_a_trace_show_the_games_packets_on_a_direct_path(machine, lab, server):
    path = machine.home / "direct.pcap"
    alice = lab_rooms.host(lab.home(), *lab_rooms.relay_option(server))
    bob = lab_rooms.join(lab.home(), alice, "--pcap", path, "--trace", "2")
    lab_rooms.wait_for_path(machine, alice, bob, "direct")
    here, there, large = bob.udp(40001), alice.udp(40002), noise(5000)
    before = sum(server.traffic())
    for _ in range(10):
        here.sendto(b"move", (alice.address, 40002))
        assert there.recv(100) == b"move"
        there.sendto(large, (bob.address, 40001))
        assert here.recv(9000) == large
    assert sum(server.traffic()) - before < 10 * len(large)
    bob.relan.says(f"out UDP 10.0.0.2:40001 > 10.0.0.1:40002 4 bytes: {b'move'.hex()}\n")
    bob.relan.says(f"in  UDP 10.0.0.1:40002 > 10.0.0.2:40001 5000 bytes: {large[:2048].hex()}")
    bob.leave()

    assert "dropped:" not in bob.relan.stderr
    assert_sound(machine, path)
    exchange = [("10.0.0.2", "10.0.0.1", b"move".hex()), ("10.0.0.1", "10.0.0.2", large.hex())]
    assert read_capture(machine, path, "frame", "ip.src", "ip.dst", "udp.payload") == 10 * exchange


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


@in_rooms("plain")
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
    assert "1 packet that the game sent to addresses that no player has" in table
    assert "/room" not in table
    assert "The room is not encrypted" in table and "NAT" not in table
    assert (seen["encrypted"], seen["nat"], seen["public_address"]) == (False, "unknown", None)
    assert (seen["members"][0]["path"], seen["members"][0]["path_loss"]) == ("relay_tcp", None)
    assert row_of(table_of(table, "alice"), "bob")["path"] == "relay (TCP)"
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


@pytest.fixture
def street(machine, lab, server):
    """alice's home and her Puppet, in a room that has one member for each kind of path."""
    home = lab.home()
    alice = lab_rooms.host(home, *lab_rooms.relay_option(server))
    guests = {
        "far": (lab.home(delay_ms=10), "direct"),
        "mate": (lab.housemate(home), "direct"),
        "strict": (lab.home("symmetric"), "relay_udp"),
        "office": (lab.home("no-udp"), "relay_tcp"),
    }
    for name, (node, _) in guests.items():
        lab_rooms.join(node, alice, name=name)
    wait_until(
        lambda: all(
            lab_rooms.peer_status(machine, alice.relan, name).get("path") == path
            for name, (_, path) in guests.items()
        ),
        "the paths",
    )
    return home, alice


PATHS = {"far": "direct", "mate": "direct (LAN)", "strict": "relay (UDP)", "office": "relay (TCP)"}


def code_of(invite):
    return invite.rpartition("/")[2][:32]


def test_status_names_each_path_and_the_nat(machine, street):
    home, alice = street

    def settled_status():
        status = home.relan("status")
        assert status.wait() == 0
        return "Your NAT is unknown" not in status.stdout and status

    text = wait_until(settled_status, "every kind of NAT")
    table = table_of(text.stdout, "alice")
    assert {name: row_of(table, name)["path"] for name in PATHS} == PATHS
    assert "The room is encrypted" in table and "Your router is a cone NAT, so" in table
    assert "symmetric NAT, so" in table_of(text.stdout, "strict")
    assert "UDP port does not answer, so" in table_of(text.stdout, "office")
    assert max(len(line) for line in table.splitlines() if not line.startswith("hint")) < 80
    assert home.public_address not in text.stdout

    report = lab_rooms.status(machine, alice.relan)
    assert (report["encrypted"], report["no_direct"], report["nat"]) == (True, False, "cone")
    assert report["public_address"].startswith(home.public_address + ":")
    addresses = {member["name"]: member["path_address"] for member in report["members"]}
    assert addresses["mate"].startswith("192.168.1.") and addresses["strict"] is None
    assert code_of(invite_of(alice.relan)) not in text.stdout + json.dumps(report)


def test_status_shows_the_paths_loss_and_its_repair(machine, lab, server):
    lossy = lab.home()
    alice, bob = lab_rooms.meet(server, lab.home(), lossy)
    lab_rooms.wait_for_path(machine, alice, bob, "direct")
    lossy.router.uplink.lose(0.1)
    lab_rooms.start_flow(machine, alice, bob)

    def repaired_loss():
        status = machine.relan("status")
        assert status.wait() == 0
        return re.fullmatch(r"([\d.]+)%\*", row_of(table_of(status.stdout, "alice"), "bob")["loss"])

    assert 0 < float(wait_until(repaired_loss, "loss in the table")[1]) < 30
    lossy.router.uplink.lose(0)


def test_the_doctor_measures_each_member(lab, street):
    home, alice = street
    invite = invite_of(alice.relan)
    check = lab.housemate(home).relan("doctor", invite)
    check.wait()
    assert finding(check, "encryption")[0] == finding(check, "UDP")[0] == "ok"
    assert finding(check, "public address")[1].startswith(home.public_address + ":")
    assert finding(check, "NAT") == (
        "ok",
        "Your router is a cone NAT, so most players can reach you directly.",
    )
    for name, path in PATHS.items():
        verdict, text = finding(check, f"member: {name} ")
        assert re.search(rf": {re.escape(path)}, round trip [\d.]+ ms, \d+ of \d+ probes lost", text)
        assert verdict == "note" or path.startswith("direct")
    assert float(re.search(r"round trip ([\d.]+) ms.*path loss", finding(check, "member: far ")[1])[1]) >= 20
    assert "symmetric NAT" in finding(check, "member: strict ")[1]
    assert "blocks UDP" in finding(check, "member: office ")[1]
    assert "TLS" not in check.stdout and "FAIL  member" not in check.stdout
    assert code_of(invite) not in check.stdout + check.stderr


@pytest.mark.parametrize(
    ("kind", "options", "environment", "udp", "member"),
    [
        ("symmetric", [], [], "port answers", r"relay \(UDP\).*Your router's NAT prevents"),
        ("no-udp", [], [], "does not answer", r"relay \(TCP\).*See the note on UDP"),
        ("cone", ["--no-direct"], [], "port answers", r"relay \(UDP\).*You gave --no-direct"),
        ("cone", [], ["RELAN_NO_DIRECT=1"], "port answers", r"relay \(UDP\).*You gave --no-direct"),
    ],
)
def test_the_doctor_says_why_a_path_is_relayed(lab, server, kind, options, environment, udp, member):
    home, guest = lab.home(), lab.home(kind)
    alice = lab_rooms.host(home, *lab_rooms.relay_option(server))
    capture = Capture(lab)
    check = guest.start("env", *environment, guest.machine.binary, "doctor", invite_of(alice.relan), *options)
    check.wait()
    assert udp in finding(check, "UDP")[1]
    verdict, text = finding(check, "member: alice ")
    assert verdict == "note" and re.search(member, text)
    ends = {home.public_address, guest.public_address}
    tried_directly = any({packet.source, packet.destination} == ends for packet in capture.packets)
    assert tried_directly == (kind == "symmetric")


def test_the_doctor_tells_a_relay_without_udp_from_one_on_the_lan(machine):
    for options, verdict, text in (([], "ok", "port answers"), (["--udp", "off"], "note", "offers no UDP")):
        alice = machine.play("host", "--relay", machine.serve(*options).base)
        check = machine.relan("doctor", invite_of(alice.relan))
        check.wait()
        assert finding(check, "UDP")[0] == verdict and text in finding(check, "UDP")[1]
        assert finding(check, "NAT")[1].startswith("Your NAT is unknown")


def test_a_slow_relay_is_no_failure_when_every_path_is_direct(lab, server):
    home = lab.home(delay_ms=100)
    alice = lab_rooms.host(home, *lab_rooms.relay_option(server))
    check = lab.housemate(home).relan("doctor", invite_of(alice.relan))
    assert check.wait() == 0
    assert finding(check, "round trip")[0] == "note"
    assert "direct (LAN)" in finding(check, "member: alice ")[1]


@in_rooms("plain")
def test_the_doctor_names_the_stage_that_fails(machine, room):
    machine.cover("/etc/nsswitch.conf", "hosts: files\n")
    reached = ["ok namespaces", "ok DNS", "ok TCP"]
    assert doctor(machine) == (0, ["ok namespaces", "note router", "note relay"])
    assert doctor(machine, room.url)[1][:7] == [
        *reached,
        "note TLS",
        "ok upgrade",
        "note encryption",
        "ok relay",
    ]
    assert doctor(machine, machine.keep_up(StockRelay()).url)[1][4:7] == [
        "ok upgrade",
        "note encryption",
        "note relay",
    ]
    assert doctor(machine, "ws://nowhere.invalid/room") == (1, ["ok namespaces", "FAIL DNS"])
    assert doctor(machine, "ws://127.0.0.1:1/room") == (1, [*reached[:2], "FAIL TCP"])
    assert doctor(machine, room.url.replace("ws:", "wss:")) == (1, [*reached, "FAIL TLS"])
    assert doctor(machine, machine.serve("--token", "x").url) == (1, [*reached, "FAIL upgrade"])
    status, lines = doctor(machine, machine.keep_up(SlowProxy(room.url, 0.1, 0.1)).url)
    assert (status, lines[7]) == (1, "FAIL round trip")
    assert lines[8].endswith(" jitter")

    certify(machine, "relay", "subjectAltName=IP:127.0.0.1")
    secure = serve_tls(machine, "relay", "127.0.0.1")
    assert doctor(machine, secure.url) == (1, [*reached, "FAIL TLS"])
    assert doctor(machine, secure.url, "--ca", "relay.pem")[1][:5] == [*reached, "ok TLS", "ok upgrade"]
