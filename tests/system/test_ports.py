"""Tests librelan through the programs in tests/ports: switches, simulated LAN, exit, sessions and wasm."""

import re
import signal
import socket
import time
from subprocess import PIPE

import pytest
import websocket
from rig import sandbox
from rig.members import in_rooms
from rig.peers import assert_only_one_is_direct
from rig.ports import make_lan, run_guest
from rig.stock import WebSocketServer
from rig.traffic import noise, read_exactly, read_to_end
from rig.waiting import holds_within, wait_until


@pytest.fixture
def mesh(machine, ports):
    def start(count, **switches):
        environment = {f"BLUR_{name.upper()}": str(value) for name, value in switches.items()}
        return machine.start(ports / "mesh", count, stdin=PIPE, environment=environment)

    return start


def test_twenty_lansim_instances_form_a_full_mesh_on_loopback(machine, mesh):
    machine.add_adapter("lan", "192.168.77.5/24")
    instances = {k: mesh(20, lansim=k) for k in range(1, 21)}
    for k, instance in instances.items():
        instance.says("all here")
        assert f"I am 10.77.0.{k}\n" in instance.stdout
        assert sorted(map(int, re.findall(r"met 10\.77\.0\.(\d+)", instance.stdout))) == [
            j for j in instances if j != k
        ]

    with open("/proc/thread-self/net/udp") as table:
        bound = {line.split()[1] for line in list(table)[1:]}
    assert bound == {f"0100007F:{port + 100 * k:04X}" for port in (3074, 50001) for k in instances}
    for instance in instances.values():
        instance.popen.stdin.close()
        assert instance.wait() == 0


@in_rooms("keyed", "plain")
def test_a_socket_on_its_own_address_hears_broadcasts_in_a_room(room, mesh):
    for instance in [mesh(3, url=room.url) for _ in range(3)]:
        instance.says("all here")


@pytest.mark.parametrize("switch", [{"RELAN_NO_DIRECT": "1"}, {"BLUR_NO_DIRECT": "ja"}])
def test_the_no_direct_switch_holds_under_any_prefix(machine, ports, room, alice, mesh, switch):
    environment = {"BLUR_URL": room.url, "BLUR_NAME": "hidden", **switch}
    machine.start(ports / "mesh", 9, stdin=PIPE, environment=environment)
    assert_only_one_is_direct(
        machine, alice, "hidden", lambda name: mesh(9, url=room.url, name=name, no_direct=0)
    )


def test_the_real_lan_comes_before_a_containers_bridge(machine, mesh):
    machine.add_adapter("docker0", "172.17.0.1/16")
    make_lan(machine)
    sandbox.ip("route add default dev docker0")
    mesh(2).says("I am 192.168.77.5")


def test_offline_is_a_machine_with_no_network(machine, room, mesh):
    make_lan(machine)
    instance = mesh(2, offline=" yes ", url=room.url, portmap="")
    instance.says("socket failed: error 10050")
    assert instance.wait() == 1


def test_portmap_and_adapter_ip_make_room_for_a_second_instance(machine, mesh):
    make_lan(machine)
    mesh(1, nettrace=1).says(r"bind udp socket \d+ 192.168.77.5:3074\n")
    mesh(1).says("bind failed: error 10048")
    second = mesh(1, portmap=" 3074 = 3174 , 50001=50101,", adapter_ip="10.77.0.2", nettrace=1)
    second.says(r"bind udp socket \d+ 10.77.0.2:50101\n.*bind udp socket \d+ 10.77.0.2:3174\n")


def test_the_second_trace_level_shows_payloads(mesh):
    mesh(2, lansim=3, nettrace=2).says(r"trace: recv udp socket \d+ 10.77.0.3:50001, 4 bytes: 0a4d0003\n")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("url", "ftp://relay/room"),
        ("offline", "maybe"),
        ("portmap", "3074"),
        ("adapter_ip", "10.77.0"),
        ("lansim", "21"),
        ("nettrace", "3"),
        ("netdrop", "2"),
        ("alias", "lobby"),
        ("name", "a b"),
    ],
)
def test_a_malformed_switch_is_named(mesh, name, value):
    instance = mesh(2, **{name: value})
    assert instance.wait() == 2
    assert f"bad BLUR_{name.upper()} '{value}'" in instance.stdout


def test_a_program_that_ends_frees_its_seat(room, alice, mesh):
    instance = mesh(2, url=room.url, name="porter")
    wait_until(lambda: "porter" in alice.call("read", "/etc/hosts"), "the port's name")
    instance.popen.stdin.close()
    assert instance.wait() == 0
    # Without a clean leave, the relay would hold the membership for 30 s.
    assert holds_within(10, lambda: "porter" not in alice.call("read", "/etc/hosts"))


def test_a_program_that_ends_still_sends_what_an_open_socket_had_taken(machine, ports, room, alice):
    listener = alice.listen(7000)
    hasty = machine.start(ports / "hasty", "10.0.0.1", 60_000, environment={"RELAN_URL": room.url})
    stream = alice.accept(listener)
    assert len(read_exactly(stream, 60_000)) == 60_000
    assert hasty.wait() == 0


def test_what_an_ending_program_could_not_send_shows_as_a_reset(machine, ports):
    listener = machine.keep(socket.create_server(("127.0.0.1", 7000)))
    hasty = machine.start(ports / "hasty", "127.0.0.1", 8_000_000)
    stream = machine.keep(listener.accept()[0])
    assert hasty.wait() == 0
    with pytest.raises(ConnectionResetError):
        read_to_end(stream)


@pytest.mark.slow
def test_a_signal_handler_may_exit_in_the_middle_of_a_call(machine, ports):
    machine.keep(socket.create_server(("127.0.0.1", 7000)))
    for _ in range(3):
        hasty = machine.start(ports / "hasty", "127.0.0.1", 0)
        hasty.says("polling")
        hasty.signal(signal.SIGINT)
        assert hasty.wait() == signal.SIGINT


def test_sessions_agree_through_the_c_api_natively_and_in_wasm(machine, ports):
    for runner in (
        machine.start(ports / "schedules", 20),
        run_guest(machine, ports, "schedules", {"count": 20}),
    ):
        members, hosts = runner.says(r"(\d+) members agreed, and (\d+) hosts went", 60).groups()
        assert int(members) > 100 and int(hosts) > 20


def test_link_room_and_lan_add_under_295_kb_of_wasm(ports):
    added = (ports / "polling_guest.wasm").stat().st_size - (ports / "empty_guest.wasm").stat().st_size
    assert 50_000 < added < 295_000


@in_rooms("keyed", "plain")
def test_a_guest_with_no_threads_serves_the_lan(machine, ports, room, alice):
    run_guest(machine, ports, "polling_guest", {"RELAN_URL": room.url, "relan_name": "guest"})
    wait_until(lambda: "guest" in alice.call("read", "/etc/hosts"), "the guest's name")
    datagrams = alice.udp()
    datagrams.sendto(b"ping", ("10.0.0.2", 7))
    assert datagrams.recvfrom(100) == (b"ping", ("10.0.0.2", 7))
    stream = alice.connect("10.0.0.2", 7)
    data = noise(50_000)
    stream.sendall(data)
    assert read_exactly(stream, len(data)) == data
    stream.shutdown(socket.SHUT_WR)
    assert stream.recv(1) == b""


def test_a_guests_link_carries_whole_messages_and_says_why_it_ended(machine, ports):
    messages = [b"a", noise(60_000), b"z"]
    echoed = []

    async def handle(peer, *_):
        for message in messages:
            await peer.send(message)
            echoed.append(await peer.recv())

    server = machine.keep(WebSocketServer(handle))
    guest = run_guest(machine, ports, "polling_guest", {"link": server.url})
    guest.says(r"lost the relay at 127.0.0.1:\d+: it closed the connection")
    assert echoed == messages


@in_rooms("plain")
def test_a_guest_whose_frames_stop_keeps_its_seat_beyond_the_hold(machine, ports, room):
    other = machine.keep(websocket.create_connection(room.url, http_no_proxy=["*"]))
    assert other.recv()[0] == 0x01
    guest = run_guest(machine, ports, "polling_guest", {"room_url": room.url})
    guest.says("seated")
    assert other.recv() == b"\x02\x01"

    guest.signal(signal.SIGUSR2)
    time.sleep(5)  # longer than the guest's hold time of 2 s
    other.send_binary(b"\x10still there?")
    guest.signal(signal.SIGUSR2)

    assert other.recv() == b"\x10\x01still there?"
    assert "unseated" not in guest.stdout
