"""Tests interoperation with mocks of OpenNFSPU and gasm-relay, which lack relan's protocol extensions."""

import random
import re
import socket

import pytest
from rig import stock
from rig.members import Room
from rig.stock import EVERYONE, Frame, StockPeer, StockRelay
from rig.traffic import assert_lan_works, noise, port_of, read_to_end


@pytest.fixture(params=["our relay", "a stock relay"])
def room(request, machine):
    if request.param == "our relay":
        return machine.serve(plain=True)
    return Room(machine, machine.keep_up(StockRelay()).url)


@pytest.fixture
def peer(machine, room, alice):
    stock_peer = machine.keep(StockPeer(room.url))
    # The peer can get WELCOME before alice gets the JOIN. Until then, alice treats its address as absent.
    alice.relan.says(rf"\({re.escape(stock_peer.address)}\) joined")
    return stock_peer


def test_two_members_have_the_whole_lan_and_each_others_names(alice, bob):
    assert_lan_works(alice, bob)
    alice.relan.says("bob .* joined")
    bob.relan.says("alice .* is here")
    assert (alice.resolve("bob"), bob.resolve("alice")) == (bob.address, alice.address)


def test_datagrams_cross_both_ways(alice, peer):
    game = alice.udp(9845)
    peer.send(EVERYONE, 9845, 1234, stock.UDP, b"anyone?")
    assert game.recvfrom(99) == (b"anyone?", (peer.address, 1234))
    for address, on_the_wire in ((peer.address, peer.address), ("10.0.0.255", EVERYONE)):
        game.sendto(noise(65507), (address, 1234))
        assert peer.receive() == Frame(on_the_wire, 1234, 9845, stock.UDP, noise(65507))


def test_the_stock_peer_connects_to_the_game(alice, peer):
    peer.send(alice.address, 7000, 50000, stock.SYN)
    assert peer.receive()[:4] == (peer.address, 50000, 7000, stock.RST)
    door = alice.listen(7000)
    peer.send(alice.address, 7000, 50001, stock.SYN)
    assert peer.receive()[:4] == (peer.address, 50001, 7000, stock.SYNACK)
    peer.send(alice.address, 7000, 50001, stock.STREAM, b"hello")
    peer.send(alice.address, 7000, 50001, stock.FIN)
    stream = alice.accept(door)
    assert (stream.getpeername(), read_to_end(stream)) == ((peer.address, 50001), b"hello")


def test_the_game_connects_to_the_stock_peer_which_gives_no_credit(alice, peer):
    stream = alice.tcp()
    stream.setblocking(False)
    stream.connect_ex((peer.address, 7000))
    assert peer.receive()[:4] == (peer.address, 7000, port_of(stream), stock.SYN)
    peer.send(alice.address, port_of(stream), 7000, stock.SYNACK)
    stream.settimeout(socket.getdefaulttimeout())
    for seed in range(40):
        stream.sendall(noise(100_000, seed))
        received = b""
        while len(received) < 100_000:
            received += peer.receive().data
        assert received == noise(100_000, seed)
    stream.close()
    assert peer.receive().kind == stock.FIN


def test_malformed_frames_are_counted_and_change_nothing(alice, bob, peer):
    generator = random.Random(1)
    for size in range(9):
        peer.send_payload(generator.randbytes(size))
    for _ in range(500):
        ports = generator.randrange(65536), generator.randrange(65536)
        peer.send(bob.address, *ports, generator.randrange(256), generator.randbytes(generator.randrange(40)))
    ear = bob.udp(5000)
    peer.send(bob.address, 5000, 1, stock.UDP, b"done")
    assert ear.recv(99) == b"done"
    assert_lan_works(alice, bob)
    bob.leave()
    assert int(re.search(r"malformed_frame=(\d+)", bob.relan.stderr)[1]) >= 8
