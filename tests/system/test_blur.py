"""Tests `relan blur` on real sockets. tests/games/blur covers every fault that its doctor can report."""

import collections
import json
import os
import signal
import socket
import struct
import subprocess

import pytest
from rig.captures import read_capture
from rig.members import hints_of
from rig.ports import make_lan
from rig.processes import SANITIZED, status_of

REQUEST = bytes.fromhex("0f000000 0000002c 01000000 3f8f66df 936453b0 01000000")
INIT = bytes.fromhex("01020000 00003412 e2cf6e9e c2993320")
DATA = bytes.fromhex("0602cdab01003a43d4b1760e49a10b00e3cd599ecf9933204874a29fc3983221")


def blur(machine, instance, *words, **switches):
    simulated = {"RELAN_LANSIM": str(instance)} if instance else {}
    return machine.relan("blur", *words, environment=simulated | switches)


def result(process):
    return process.wait(), process.stdout


def test_five_peers_under_lansim_race_on_without_their_host(machine):
    make_lan(machine)
    host = blur(machine, 1, "host", "--name", "ann", "--start-with", 5, "--load", 1, "--race", 14)
    host.says("hosting")
    scan, table = blur(machine, 19, "scan", "--json"), blur(machine, 20, "scan")
    # Instance 5 joins first, so that the peer with the lowest slot does not have the lowest address.
    first = blur(machine, 5, "join", "--name", "eve", "--verbose")
    first.says(r"joined as eve \(slot 1\)")
    assert (scan.wait(), table.wait()) == (0, 0)
    peers = [first] + [blur(machine, number, "join", "--name", f"p{number}") for number in (2, 3, 4)]
    (game,) = json.loads(scan.stdout)["games"]
    assert (game["name"], game["max_players"], game["addresses"]) == ("ann", 10, ["10.77.0.1:3074"])
    assert table.stdout.splitlines()[1].split()[2:] == ["custom", "0x0f000000", "11", "10.77.0.1:3074"]
    for peer in peers:
        peer.says("racing")
    host.signal(signal.SIGKILL)
    first.says("now the host")
    again = blur(machine, 20, "scan", "--json")
    assert [(game["name"], game["players"]) for game in json.loads(result(again)[1])["games"]] == [("eve", 4)]
    for peer in peers:
        assert (peer.wait(), "the race is over" in peer.stderr) == (0, True)
    assert "DTLS established" in first.stderr
    assert "DTLS established" not in peers[1].stderr


@pytest.mark.slow
def test_twenty_peers_race_in_a_room_with_the_games_traffic(machine, room):
    capture = machine.home / "race.pcap"
    hosting = ["host", "--max-players", 20, "--load", 1, "--race", 8]
    host = room.start("relan", "blur", *hosting, options=["--pcap", capture])
    host.says("hosting")
    peers = [room.start("relan", "blur", "join", "--name", f"p{number}") for number in range(19)]
    for peer in [host, *peers]:
        assert (peer.wait(60), "with 20 players" in peer.stderr, bool(hints_of(peer))) == (0, True, False)

    rows = read_capture(machine, capture, "ip.addr==10.0.0.2", "frame.time_relative", "ip.src", "udp.length")
    sizes = {
        source: [int(size) - 8 for _, other, size in rows if other == source]
        for source in ("10.0.0.1", "10.0.0.2")
    }
    assert ({160, 29, 38, 114, 24} - set(sizes["10.0.0.1"]), {29, 16, 177} - set(sizes["10.0.0.2"])) == (
        set(),
        set(),
    )
    start = sizes["10.0.0.1"].index(1048)
    assert sizes["10.0.0.1"][start - 1 : start + 4] == [40, 1048, 1048, 1048, 80]
    for source in sizes:
        times = [float(time) for time, other, size in rows if other == source and int(size) - 8 == 72][-40:]
        gaps = sorted(later - earlier for earlier, later in zip(times, times[1:], strict=False))
        print(source, f"{1 / gaps[len(gaps) // 2]:.2f} a second", collections.Counter(sizes[source]))
        # The rate has only an upper bound, because a busy machine may send fewer packets.
        assert len(times) == 40 and sizes[source].count(72) + sizes[source].count(80) <= 9.2 * 12
    decoded = blur(machine, 0, "decode", capture)
    assert (decoded.wait(60), "not understood" in decoded.stdout) == (0, False)
    assert "T1: message 0x10, channel 0, reliable" in decoded.stdout


def test_the_doctor_on_real_sockets(machine):
    make_lan(machine)
    lonely = blur(machine, 10, "doctor")
    assert result(lonely)[0] == 1
    assert lonely.stdout.startswith("FAIL  discovery: no game answered")

    # Instance 0 uses the machine's real network, where this host occupies both UDP ports.
    real = blur(machine, 0, "host", "--name", "real", "--max-players", 1, "--race", 600)
    simulated = blur(machine, 1, "host", "--name", "ann")
    real.says("hosting")
    simulated.says("hosting")
    blur(machine, 2, "join").says("joined as")
    sound, beside = blur(machine, 3, "doctor"), blur(machine, 0, "doctor")
    assert (sound.wait(), [line.split()[:2] for line in sound.stdout.splitlines()]) == (
        0,
        [["ok", f"{stage}:"] for stage in ("discovery", "version", "probe", "handshake", "session", "mesh")],
    )
    assert beside.wait() == 1
    assert "FAIL  ports: another process holds UDP 50001" in beside.stdout
    assert "FAIL  discovery: real at 192.168.77.5 is full (1/1)" in beside.stdout
    second = blur(machine, 0, "host")
    assert (second.wait(), "RELAN_LANSIM" in second.stderr) == (1, True)


def test_a_second_instance_needs_an_address_of_its_own(machine):
    make_lan(machine)
    host = blur(machine, 0, "host", "--max-players", 2, "--load", 0, "--race", 1)
    host.says("hosting")
    mapped = {"RELAN_PORTMAP": "3074=3174,50001=50101"}
    guest = blur(machine, 0, "join", **mapped, RELAN_ADAPTER_IP="10.77.0.2")
    assert (guest.wait(), host.wait()) == (0, 0)


def test_the_doctor_in_a_room(room):
    host = room.start("env", "RELAN_ADAPTER_IP=172.17.0.1", "relan", "blur", "host")
    host.says("hosting")
    other = room.start("relan", "blur", "doctor")
    twin = room.start("env", "RELAN_ADAPTER_IP=172.17.0.1", "relan", "blur", "doctor")
    assert (other.wait(), twin.wait()) == (1, 1)
    assert "FAIL  probe: the host answers at 10.0.0.1, and not at what it advertises" in other.stdout
    assert "FAIL  identity: both machines have 172.17.0.1:3074" in twin.stdout


def test_a_flood_of_inits_takes_no_memory(machine):
    host = blur(machine, 1, "host")
    host.says("hosting")

    def flood(count):
        for number in range(count):
            with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as stranger:
                stranger.sendto(INIT[:6] + struct.pack("<H", number) + INIT[8:], ("127.0.0.1", 3174))
                assert len(stranger.recv(100)) == 38
        return int(status_of(host.pid)["RssAnon"].split()[0])

    before = flood(15000)
    growth = flood(20000) - before
    # In KiB. Even minimal state per Init would exceed this. Skipped under ASan, whose heap varies by more.
    assert SANITIZED or growth < 1024


def decode(machine, content):
    path = machine.new_path("dump")
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    process = blur(machine, 0, "decode", path)
    return *result(process), process.stderr


def test_decode_reads_hex_as_tools_and_people_write_it(machine):
    def shown(*command):
        return "\n".join(
            subprocess.check_output(command, input=packet).decode() for packet in (INIT, DATA, REQUEST)
        )

    def each(form):
        return "".join(form(packet) for packet in (INIT, DATA, REQUEST))

    tools = (
        "xxd",
        "xxd -p",
        "xxd -g1",
        "xxd -u",
        "xxd -i",
        "hexdump -C",
        "hexdump",
        "od -A x -t x1z",
        "od -t x1",
    )
    dumps = [shown(*tool.split()) for tool in tools] + [
        each(lambda packet: packet.hex() + "\n"),
        shown("xxd").replace("\n", "\n\n"),
        each(lambda packet: f'"udp.payload": "{packet.hex(":")}",\n'),
        each(lambda packet: f"Packet: {packet.hex(' ')}\n"),
        each(lambda packet: f"Here it is:\r\n```\r\n> {packet.hex(' ', -4).upper()}\r\n```\r\n").encode(
            "utf-16"
        ),
        each(lambda packet: packet.hex(":") + "  # a packet\n").encode("utf-8-sig"),
        each(lambda packet: packet.hex(" ").replace(" ", "\u00a0") + "\r\r"),
        each(lambda packet: "b'\\x" + packet.hex(" ").replace(" ", "\\x") + "'\n"),
        each(lambda packet: f"relan: 1.500 out UDP 10.0.0.1:3074 > 10.0.0.2:3074 9 bytes: {packet.hex()}\n"),
    ]
    for dump in dumps:
        status, output, _ = decode(machine, dump)
        assert (
            status,
            [line.split(" ", 2)[2] for line in output.splitlines() if line.startswith("line")],
        ) == (
            0,
            [
                "16 bytes Init: initiator 0x1234, security ID e2cf6e9ec2993320",
                "32 bytes Data: tag 0xabcd, number 1, T1: message 0x02, channel 0, 3 of 3 bytes",
                "24 bytes Request: nonce 3f8f66df936453b0, slots needed 1, network version 0x0f000000",
            ],
        ), dump
    assert "wrong length" in decode(machine, REQUEST[:-1].hex())[1]
    assert decode(machine, f"{INIT.hex()}\n{REQUEST[:-1].hex()}\n{DATA.hex()}")[1].count("line ") == 3
    for content, text in (("", "has no packets"), (b"\x1f\x8b\x08", "is compressed")):
        status, _, errors = decode(machine, content)
        assert (status, text in errors) == (1, True)


@pytest.mark.slow
def test_decode_reads_wiresharks_files_up_to_a_cut(machine):
    dump = machine.write("dump", "".join(f"0000 {packet.hex(' ')}\n" for packet in (INIT, DATA, REQUEST)))
    for kind in ("pcap", "nsecpcap", "pcapng"):
        path = machine.home / kind
        making = ["text2pcap", "-F", kind, "-4", "10.0.0.1,10.0.0.2", "-u", "3074,3074", dump, path]
        assert machine.start(*making).wait() == 0
        status, output, _ = decode(machine, path.read_bytes())
        assert (status, output.count(" 10.0.0.1:3074 > 10.0.0.2:3074 "), "aabbcc" in output) == (0, 3, True)
        status, part, errors = decode(machine, path.read_bytes()[:-9])
        assert (status, part, "cut short or damaged after frame 2" in errors) == (
            1,
            output[: output.index("3 0.000")],
            True,
        )
    shown = machine.start("tshark", "-r", path, "-x")
    assert shown.wait() == 0
    read, write = os.pipe()
    os.write(write, shown.stdout.encode())
    os.close(write)
    piped = machine.relan("blur", "decode", "-", stdin=read)
    os.close(read)
    assert (piped.wait(), piped.stdout.count(" 10.0.0.1:3074 > 10.0.0.2:3074 ")) == (0, 3)
