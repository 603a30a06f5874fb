"""Tests `relan babo` (the Babo Violent server, master and bots) over real WebSockets."""

import json
import re
import shutil
import signal
import struct
from subprocess import PIPE

import pytest
import websocket
from rig.certificates import certify
from rig.ports import CHECKOUT, type_line
from rig.waiting import PATIENCE, wait_until

MAPS = CHECKOUT / "src" / "games" / "babo" / "maps"


def serve(machine, *options, command=("babo", "serve"), **settings):
    server = machine.relan(*command, "127.0.0.1:0", "--port", 0, "--master-port", 0, *options, **settings)
    server.base = server.says(r"listening on (wss?://[^/]+)")[1]
    server.master = "ws://127.0.0.1:" + server.says(r"the master is at /master, and on port (\d+)")[1]
    return server


def port_of(server, game="main"):
    return int(server.says(rf"at /bv2/{game}, and on port (\d+)")[1])


class Client:
    """A minimal Babo client that shares no code with relan."""

    def __init__(self, machine, url):
        self.socket = websocket.create_connection(url, timeout=PATIENCE, suppress_origin=True)
        self.close = self.socket.shutdown
        machine.keep(self)

    def send(self, number, payload):
        self.socket.send_binary(struct.pack("<HH", number, 0) + payload)

    def expect(self, number):
        while not (message := self.socket.recv()).startswith(struct.pack("<H", number)):
            pass
        return message[4:]

    def rows(self):
        """Asks the master for its game list, and returns the decoded rows."""
        self.send(999, b"2.11\0")
        rows = [self.expect(997) for _ in range(*struct.unpack("<h", self.expect(1002)))]
        fields = [struct.unpack("<17s64s16s16sxHbb6x5sxH2x", row) for row in rows]
        return [
            [item.rstrip(b"\0").decode() if isinstance(item, bytes) else item for item in row]
            for row in fields
        ]


@pytest.mark.slow
def test_sixteen_bots_find_a_game_at_the_master_and_finish_each_mode(machine):
    limits = ("scoreLimit 25", "winLimit 1", "roundTimeLimit 8", "gameTimeLimit 20")
    matches = []
    for mode in range(4):
        options = [word for line in (*limits, f"gameType {mode}") for word in ("--command", f"set sv_{line}")]
        server = serve(machine, *options)
        matches.append(machine.relan("babo", "bots", server.base + "/master", "--count", 16, "--matches", 1))
    for mode, bots in enumerate(matches):
        assert bots.wait(90) == 0
        print(bots.stdout)
        assert "the master lists Babo Violent 2 - Server on T-Hall" in bots.stdout
        assert "16 bots have the map T-Hall" in bots.stdout
        assert re.search(f"in mode {mode}: .* 16 of 16 bots agree", bots.stdout)


def test_a_client_joins_by_each_way_in_and_a_bad_one_is_closed(machine):
    log = machine.home / "packets"
    server = serve(machine, "--netlog", log, "--command", "set sv_password x", stdin=PIPE)
    port = port_of(server)
    row = ["T-Hall", "Babo Violent 2 - Server", "*", "", port, 0, 16, "2.11", 8]
    assert Client(machine, server.master).rows() == Client(machine, server.base + "/master").rows() == [row]
    urls = (f"ws://127.0.0.1:{port}/", f"{server.base}/bv2/main", f"{server.base}/bv2/port/{port}")
    clients = []
    for slot, url in enumerate(urls):
        clients.append(client := Client(machine, url))
        assert (client.expect(101)[0], client.expect(116)) == (slot, struct.pack("<I", 21100))
    client.socket.send("text is ignored")
    client.send(4, b"\2x" + bytes(15))
    assert client.expect(102)[4:11] == b"T-Hall\0"
    client.send(209, b"T-Hall".ljust(20, b"\0"))
    file = b""
    while size := struct.unpack_from("<H", chunk := client.expect(210))[0]:
        file += chunk[2 : 2 + size]
    assert file == (MAPS / "T-Hall.bvm").read_bytes()

    clients[0].socket.send_binary(b"\1\0\0")
    assert client.expect(104) == b"\0"
    type_line(server, "@main sayall hello")
    wait_until(lambda: b"console : \x08hello" in client.expect(202), "the line")
    with pytest.raises(websocket.WebSocketBadStatusException, match="404"):
        Client(machine, server.base + "/bv2/other")
    server.signal(signal.SIGTERM)
    assert server.wait() == 0
    assert "netlog send type=116 size=4 data=6c520000\n" in log.read_text()
    assert "netlog recv type=209 size=20 data=542d48616c6c" in log.read_text()


def test_a_damaged_map_or_a_failed_game_leaves_the_rest_running(machine):
    maps = machine.new_folder("maps")
    shutil.copy(MAPS / "T-Pit.bvm", maps)
    (maps / "Cut.bvm").write_bytes((MAPS / "T-Pit.bvm").read_bytes()[:99])
    scripts = {
        "good": "\ufeff// a comment\r\nset sv_gameName ^2Good\r\nendscript\r\nquit",
        "flags": "set sv_gameType 2",
        "brief": "",
    }
    options = [
        word for name, text in scripts.items() for word in ("--babo", machine.write(f"{name}.cfg", text))
    ]
    certify(machine, "relay", "subjectAltName=IP:127.0.0.1")
    tls = ("--tls-cert", "relay.pem", "--tls-key", "relay.key")
    server = serve(machine, "--maps", maps, *options, *tls, command=["serve"], stdin=PIPE)
    assert "the map 'Cut.bvm' is left out: it is cut short" in server.stderr
    server.says("babo flags: not started, since no map suits its mode")
    leaving = machine.relan("babo", "bots", f"ws://127.0.0.1:{port_of(server, 'brief')}")
    staying = machine.relan("babo", "bots", server.base + "/bv2/good", "--ca", "relay.pem")
    for bots in (leaving, staying):
        bots.says("1 bots have the map T-Pit")
    type_line(server, "@brief quit")
    assert (leaving.wait(), "has closed the connection" in leaving.stderr, staying.running) == (1, True, True)
    assert [row[1] for row in Client(machine, server.master).rows()] == ["\2Good"]
    assert machine.relan("join", server.base + "/room", "--ca", "relay.pem", "--", "true").wait() == 0


def test_a_game_reports_to_another_master_and_withdraws(machine):
    master = serve(machine, "--master-register", command=["serve"])
    server = serve(machine, "--report-to", master.master)

    def listed():
        return [row[3:5] for row in Client(machine, master.master).rows()]

    assert wait_until(listed, "the report", pause=0.5) == [["127.0.0.1", port_of(server)]]
    server.signal(signal.SIGTERM)
    assert (server.wait(), listed()) == (0, [])


def test_replay_prints_each_frame_and_names_a_bad_line(machine):
    frames = [{"f": number, "in": [["open", "192.0.2.1"]] * (number == 0)} for number in range(8)]
    lines = [json.dumps(line) for line in ({"seed": 5, "setup": ["dedicate T-Pit"]}, *frames)]
    with machine.write("trace", "\r\n".join([*lines, "{"])).open() as trace:
        replay = machine.relan("babo", "replay", stdin=trace)
    assert (replay.wait(), "line 10 of the trace" in replay.stderr) == (1, True)
    admitted = [["admit", 1], ["msg", 0, 101, 0, "0000000001000000"], ["msg", 1, 116, 0, "6c520000"]]
    assert json.loads(replay.stdout.splitlines()[7]) == {"f": 7, "out": admitted, "rng": 5}
