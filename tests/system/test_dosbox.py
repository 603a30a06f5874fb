"""Tests `relan ipx`, the gateway for DOSBox's IPX tunnel, with real DOSBox and with mock clients."""

import signal
import socket
import struct
import subprocess

import pytest
from rig.captures import assert_sound, read_capture
from rig.dosbox import assert_dosboxes_meet, dosbox, start_gateway
from rig.members import in_rooms
from rig.ports import CHECKOUT

REGISTRATION = bytes.fromhex("ffff 001e 00 00" + "00000000 000000000000 0002" * 2)


@pytest.fixture
def gateway(machine, room):
    return lambda name: start_gateway(machine, room.url, name)


@pytest.mark.slow
def test_two_dosboxes_answer_each_others_ping(machine, gateway):
    assert_dosboxes_meet(machine, [(machine, gateway("ann")), (machine, gateway("ben"))])


@pytest.mark.slow
def test_a_windows_program_exchanges_packets_with_a_dos_one(machine, wine, room, gateway):
    folder = machine.new_folder("dos")
    subprocess.run(
        ["as", "--32", "-o", folder / "echo.o", CHECKOUT / "tests" / "windows" / "ipx_echo.s"], check=True
    )
    linking = ["ld", "-m", "elf_i386", "-Ttext=0x100", "-e0x100", "--oformat=binary"]
    subprocess.run([*linking, "-o", folder / "REPLY.COM", folder / "echo.o"], check=True)
    own = gateway("dos")
    dosbox(machine, own, folder, "REPLY")
    own.says("is 10.0.0.1")
    options = ["--pcap", "ipx.pcap", "--trace", "--delay", "5"]
    peer = wine.join(room.url, "win", wine.program("ipx_peer"), options=options)
    assert peer.wait(120) == 0
    assert peer.stdout == "Anyone there from node 00000a000001\nGood, only you from node 00000a000001\n"
    assert " in  IPX 10.0.0.1:" in peer.stderr
    assert_sound(machine, machine.home / "ipx.pcap")
    assert ("00:00:0a:00:00:01",) in read_capture(machine, machine.home / "ipx.pcap", "ipx", "ipx.src.node")
    doctor = wine.relan("doctor", room.url)
    doctor.says("ok    DLLs(?s:.*)ok    relay(?s:.*)round trip", 120)


def register(machine, gateway):
    client = machine.keep(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
    client.connect(("127.0.0.1", gateway.port))
    client.send(REGISTRATION)
    return client, client.recv(100)[10:16]


@in_rooms("keyed", "plain")
def test_each_client_has_a_seat_until_its_port_closes(machine, room, gateway):
    own = gateway("dos")
    (first, one), (second, other) = register(machine, own), register(machine, own)
    assert (one.hex(), other.hex()) == ("00000a000001", "00000a000002")
    own.says("dos-2 .* joined")
    first.send(b"junk")
    first.send(struct.pack(">HHBBI6sHI6sH2s", 0xFFFF, 32, 0, 4, 0, other, 0x869C, 0, b"forged", 7, b"hi"))
    assert second.recv(100) == struct.pack(
        ">HHBBI6sHI6sH2s", 0xFFFF, 32, 0, 4, 0, other, 0x869C, 0, one, 7, b"hi"
    )
    first.close()
    own.says("has gone")
    assert register(machine, own)[1] == one
    own.signal(signal.SIGINT)
    assert own.wait() == 0
    assert "dropped: malformed_packet=1" in own.stderr
    assert own.stderr.count("not encrypted") == room.url.startswith("ws://")


def test_says_why_it_cannot_start(machine, room, gateway):
    taken = machine.relan("ipx", room.url, "--listen", f"127.0.0.1:{gateway('dos').port}")
    unreachable = machine.relan("ipx", "ws://127.0.0.1:1/room", "--listen", "127.0.0.1:0")
    for process, text in (
        (taken, "Stop the program that has the port"),
        (unreachable, "cannot reach the relay"),
    ):
        assert process.wait() == 1
        assert text in process.stderr
