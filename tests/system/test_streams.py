"""Tests TCP between two games under `relan join`."""

import errno
import select
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from rig.processes import MIB
from rig.servers import SlowLink
from rig.traffic import (
    SMALL_RECEIVE_BUFFER,
    assert_lan_works,
    assert_same,
    connected,
    noise,
    port_of,
    read_exactly,
    read_to_end,
    reset,
    transfer,
    wait_until_acknowledged,
    write_until_stalled,
)
from rig.waiting import PATIENCE, wait_until

TCP_CLOSE = 7


@pytest.fixture(params=["client", "server"])
def ends(request, alice, bob):
    """Returns both sockets of a connection, alice's first. Runs with alice as client, then as server."""
    return connected(alice, bob) if request.param == "client" else connected(bob, alice)[::-1]


def wait_until_closed(stream):
    wait_until(lambda: stream.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 1)[0] == TCP_CLOSE, "the close")


@pytest.mark.parametrize("port, source_port", [(1, 65535), (80, 20), (65535, 1), (7000, 7000)])
def test_a_stream_joins_any_two_ports_and_both_ends_see_them(alice, bob, port, source_port):
    listener = bob.listen(port)
    client = alice.connect(bob.address, port, source_port=source_port)
    server = bob.accept(listener)
    assert client.getsockname() == server.getpeername() == (alice.address, source_port)
    assert client.getpeername() == server.getsockname() == (bob.address, port)
    transfer(server, client, b"the server speaks first")
    transfer(client, server, b"and is answered")


def test_bulk_data_crosses_in_both_directions_at_once(alice, bob):
    client, server = connected(alice, bob)
    with ThreadPoolExecutor(1) as pool:
        back = pool.submit(transfer, server, client, noise(16 * MIB, 1))
        transfer(client, server, noise(16 * MIB, 2))
        back.result()


def test_after_a_half_close_the_other_direction_goes_on(ends):
    near, far = ends
    near.sendall(b"request")
    near.shutdown(socket.SHUT_WR)
    assert read_to_end(far) == b"request"
    transfer(far, near, noise(2 * MIB))
    far.close()
    assert near.recv(1) == b""


def test_a_reset_arrives_as_a_reset(ends):
    near, far = ends
    reset(near)
    with pytest.raises(ConnectionResetError):
        far.recv(1)


def test_data_sent_before_a_reset_is_read_before_it(ends):
    near, far = ends
    near.sendall(noise(50_000))
    wait_until_acknowledged(near)
    reset(near)
    assert_same(read_exactly(far, 50_000), noise(50_000))
    with pytest.raises(ConnectionResetError):
        far.recv(1)


def test_closing_with_unread_data_resets_the_peer(ends):
    near, far = ends
    far.sendall(b"never read")
    near.recv(1, socket.MSG_PEEK)
    near.close()
    with pytest.raises(ConnectionResetError):
        far.recv(1)


def test_writing_to_an_end_that_has_closed_breaks_the_stream(ends):
    near, far = ends
    near.close()
    assert far.recv(1) == b""
    far.sendall(b"too late")
    wait_until_closed(far)
    with pytest.raises(ConnectionError):
        far.sendall(b"still there?")


def test_a_reset_reaches_a_writer_that_is_stalled(ends):
    near, far = ends
    write_until_stalled(far, bytes(64 * MIB))
    reset(near)
    wait_until_closed(far)


def test_a_server_that_greets_and_hangs_up_at_once_is_heard(alice, bob):
    listener = bob.listen(7000)
    for _ in range(50):
        with alice.tcp() as client:
            client.setblocking(False)
            client.connect_ex((bob.address, 7000))
            with bob.accept(listener) as server:
                server.sendall(b"server full")
            client.settimeout(PATIENCE)
            assert read_to_end(client) == b"server full"


def test_a_closed_port_refuses_and_can_be_opened_later(alice, bob):
    for _ in range(20):
        with pytest.raises(ConnectionRefusedError):
            alice.connect(bob.address, 7000, source_port=7001)
    listener = bob.listen(7000)
    transfer(alice.connect(bob.address, 7000, source_port=7001), bob.accept(listener), b"now")


def test_a_connection_is_not_made_until_the_other_game_has_taken_it(alice, bob):
    listener, client = bob.listen(7000), alice.tcp()
    bob.relan.signal(signal.SIGSTOP)
    client.setblocking(False)
    assert client.connect_ex((bob.address, 7000)) == errno.EINPROGRESS
    # Long enough for the game's kernel to retransmit its SYN, which must not open a second stream.
    assert select.select([], [client], [], 1.3)[1] == []
    bob.relan.signal(signal.SIGCONT)
    client.settimeout(PATIENCE)
    transfer(client, bob.accept(listener), b"once")


@pytest.mark.parametrize("address", ["10.0.0.77", "10.0.0.254", "198.51.100.7"])
def test_an_absent_address_fails_on_the_first_try(alice, address):
    for _ in range(20):
        # With TCP_SYNCNT at 1, an unanswered SYN would fail with ETIMEDOUT instead.
        with pytest.raises(OSError) as failure:
            alice.connect(address, 7000, (socket.IPPROTO_TCP, socket.TCP_SYNCNT, 1))
        assert failure.value.errno in (errno.EHOSTUNREACH, errno.ENETUNREACH)


def test_a_member_who_leaves_resets_its_streams_and_becomes_absent(room, alice):
    bob, carol = room.join("bob", "--hold", "1"), room.join("carol")
    outgoing, _ = connected(alice, bob)
    _, incoming = connected(bob, alice)
    unrelated = connected(alice, carol)
    bob.relan.signal(signal.SIGKILL)
    for stream in (outgoing, incoming):
        with pytest.raises(ConnectionResetError):
            stream.recv(1)
    with pytest.raises(OSError) as failure:
        alice.connect(bob.address, 7000)
    assert failure.value.errno == errno.EHOSTUNREACH
    transfer(*unrelated, b"unharmed")


def test_a_newcomer_in_a_leavers_seat_inherits_no_stream(room, alice):
    bob = room.join("bob", "--hold", "1")
    listener = alice.listen(7000)
    bob.connect(alice.address, 7000, source_port=7001)
    old = alice.accept(listener)
    bob.relan.signal(signal.SIGKILL)
    wait_until_closed(old)
    dave = room.join("dave")
    assert dave.address == bob.address
    transfer(dave.connect(alice.address, 7000, source_port=7001), alice.accept(listener), b"new")


def test_a_game_that_writes_and_exits_has_everything_delivered(machine, room, alice):
    listener = alice.listen(7000)
    machine.write("map", "").write_bytes(noise(8 * MIB))
    game = room.start("bash", "-c", "cat map > /dev/tcp/alice/7000")
    assert_same(read_to_end(alice.accept(listener)), noise(8 * MIB))
    assert game.wait() == 0


def test_the_last_bytes_of_a_game_that_exits_cross_a_slow_link(machine, room, alice):
    link = machine.keep_up(SlowLink(room.url))
    link.rate = 200_000
    listener = alice.listen(7000)
    machine.write("map", "").write_bytes(noise(400_000))
    game = machine.relan("join", link.url, "--", "bash", "-c", "cat map > /dev/tcp/alice/7000")
    assert_same(read_to_end(alice.accept(listener)), noise(400_000))
    assert game.wait() == 0


def test_a_reader_that_starts_after_the_sender_has_left_gets_everything(alice, bob):
    # The data exceeds the reader's receive buffer, so relan has to buffer the rest.
    sender, reader = connected(bob, alice, 7000, SMALL_RECEIVE_BUFFER)
    sender.sendall(noise(100_000))
    sender.close()
    bob.leave()
    alice.relan.says("bob .* left")
    assert_same(read_to_end(reader), noise(100_000))


def test_a_reader_that_stalls_stalls_the_writer_and_nothing_else(room, alice, bob):
    writer, reader = connected(alice, bob)
    data = noise(MIB) * 128
    taken = write_until_stalled(writer, data)
    assert taken < len(data) // 2
    assert_lan_works(alice, bob)
    for process in (alice.relan, bob.relan, room.relay):
        process.assert_small()
    writer.close()
    assert_same(read_to_end(reader), data[:taken])


def test_memory_does_not_grow_with_what_a_stream_has_carried(room, alice, bob):
    writer, reader = connected(alice, bob)
    data = noise(MIB) * 16
    for _ in range(8):
        transfer(writer, reader, data)
    for process in (alice.relan, bob.relan, room.relay):
        process.assert_small()


@pytest.mark.parametrize("ending", ["client closes", "server closes", "client resets", "server resets"])
def test_the_same_two_ports_can_be_used_again_at_once(alice, bob, ending):
    listener = bob.listen(7000)
    for turn in range(30):
        client = alice.connect(bob.address, 7000, source_port=7001)
        server = bob.accept(listener)
        transfer(client, server, b"turn %d" % turn)
        first, second = (client, server) if ending.startswith("client") else (server, client)
        if ending.endswith("resets"):
            reset(first)
        else:
            first.shutdown(socket.SHUT_WR)
            assert second.recv(1) == b""
            second.shutdown(socket.SHUT_WR)
            assert first.recv(1) == b""
        # The game's own kernel refuses to reuse the ports until the old socket reaches CLOSED.
        if client.fileno() >= 0:
            wait_until_closed(client)
        client.close()
        server.close()


def test_hundreds_of_streams_keep_apart_and_leave_nothing_open(alice, bob):
    files = [member.relan.open_files for member in (alice, bob)]
    listener = bob.listen(7000)
    clients = [alice.tcp() for _ in range(400)]
    for client in clients:
        client.setblocking(False)
        client.connect_ex((bob.address, 7000))
        client.settimeout(PATIENCE)
    servers = {server.getpeername()[1]: server for server in (bob.accept(listener) for _ in clients)}
    for client in clients:
        client.sendall(noise(10_000, port_of(client)))
        client.close()
    for port, server in servers.items():
        assert_same(read_to_end(server), noise(10_000, port))
        server.close()
    wait_until(lambda: [member.relan.open_files for member in (alice, bob)] == files, "the sockets to close")


def test_short_connections_can_go_on_past_any_limit_on_streams(alice, bob):
    listener = bob.listen(7000)
    for _ in range(1200):
        with alice.connect(bob.address, 7000) as client:
            with bob.accept(listener) as server:
                server.sendall(b"status")
            assert read_to_end(client) == b"status"


@pytest.mark.parametrize("size", [1, 4096, 16384])
def test_small_receive_buffers_still_move_bulk_data(alice, bob, size):
    client, server = connected(alice, bob, 7000, (socket.SOL_SOCKET, socket.SO_RCVBUF, size))
    transfer(client, server, noise(MIB))
    transfer(server, client, noise(MIB))


def test_a_receive_buffer_made_small_after_connecting_still_moves_bulk_data(ends):
    near, far = ends
    far.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 8192)
    transfer(near, far, noise(MIB))
