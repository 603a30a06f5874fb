"""Tests the lab's DHT (rig/lab/dht.py), with a small read-only client and without relan."""

import hashlib
import os
import select
import socket

import libtorrent
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from rig.lab.dht_nodes import FALSE_ENDPOINT, INVENTED_PRIVATE, compact, node_id

PORT = 4000
SIGNER = Ed25519PrivateKey.generate()
KEY = SIGNER.public_key().public_bytes(Encoding.Raw, PublicFormat.Raw)
TARGET = hashlib.sha1(KEY).digest()


def send(client, node, name, **arguments):
    query = {"t": "aa", "y": "q", "q": name, "ro": 1, "a": {"id": os.urandom(20), **arguments}}
    client.sendto(libtorrent.bencode(query), node)


def ask(client, node, name, **arguments):
    send(client, node, name, **arguments)
    # After a put, libtorrent adds even a read-only client to its routing table, and may query the client.
    while (reply := libtorrent.bdecode(client.recv(2048)))[b"y"] == b"q":
        pass
    return reply


def get(client, node, target=TARGET):
    return ask(client, node, "get", target=target)[b"r"]


def put(client, node, value):
    signature = SIGNER.sign(b"3:seqi1e1:v" + libtorrent.bencode(value))
    token = get(client, node)[b"token"]
    assert b"r" in ask(client, node, "put", token=token, k=KEY, seq=1, sig=signature, v=value)


def nodes_in(result):
    raw = result[b"nodes"]
    entries = (raw[at + 20 : at + 26] for at in range(0, len(raw), 26))
    return {(socket.inet_ntoa(each[:4]), int.from_bytes(each[4:], "big")) for each in entries}


def test_the_nodes_know_each_other_store_an_item_and_report_the_clients_address(lab, dht):
    writer, reader = lab.home("cone"), lab.home("symmetric")
    one, other = writer.udp(PORT), reader.udp(PORT)
    for node in dht.honest:
        put(one, node, b"an entry")
        result = get(other, node)
        assert (result[b"v"], result[b"k"]) == (b"an entry", KEY)
        assert len(nodes_in(result) & set(dht.honest)) >= 7
        assert ask(one, node, "ping")[b"ip"] == compact(writer.public_address, PORT)
    assert len({ask(other, node, "ping")[b"ip"] for node in dht.honest}) > 2
    assert [dht.queries_from(each) for each in (writer, reader)] == [3 * len(dht.honest), 2 * len(dht.honest)]
    assert (
        dht.meter.sent_to(reader.public_address).bytes > dht.meter.received_from(reader.public_address).bytes
    )
    writer.start("printenv", "RELAN_DHT").says(dht.setting)
    writer.start("printenv", "RELAN_DHT", environment={"RELAN_DHT": "replaced"}).says("replaced")


def test_the_nodes_are_known_by_their_own_valid_ids(lab, dht):
    client = lab.home().udp()
    results = {node: get(client, node) for node in dht.honest}
    entries = {result[b"id"] + compact(*node) for node, result in results.items()}
    for (address, _), result in results.items():
        own, named = result[b"id"], result[b"nodes"]
        assert own[:2] == node_id(address, own[-1])[:2]
        assert {named[at : at + 26] for at in range(0, len(named), 26)} <= entries


def test_a_node_ignores_a_client_that_asks_too_often(lab, dht):
    client, friend = lab.home().udp(), lab.home().udp()
    for _ in range(70):
        send(client, dht.honest[0], "ping")
    answers = 0
    while select.select([client], [], [], 0.5)[0]:
        answers += bool(client.recv(2048))
    assert answers <= 50
    assert b"r" in ask(friend, dht.honest[0], "ping")


def test_a_bad_dht_names_nodes_that_are_dead_and_nodes_that_lie(lab):
    dht, client = lab.dht(bad=True), lab.home().udp()
    targets = [node_id(address) for address, _ in dht.dead + dht.lying]
    named = set().union(*(nodes_in(get(client, dht.honest[n % 8], each)) for n, each in enumerate(targets)))
    assert named >= {*dht.dead, *dht.lying}
    for node in dht.dead:
        send(client, node, "ping")
    assert not select.select([client], [], [], 0.2)[0]
    for node in dht.lying:
        put(client, node, b"an entry")
        reply = ask(client, node, "get", target=TARGET)
        result = reply[b"r"]
        assert reply[b"ip"] == compact(*FALSE_ENDPOINT) and result[b"id"][:16] == TARGET[:16]
        assert result[b"k"] == KEY and result[b"v"] != b"an entry"
        assert {address for address, _ in nodes_in(result)} & set(INVENTED_PRIVATE)
    put(client, dht.honest[0], b"an entry")
    assert get(client, dht.honest[0])[b"v"] == b"an entry"
