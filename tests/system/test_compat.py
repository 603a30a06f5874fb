"""Today's build against the last release, which scripts/check-compat builds in RELAN_RELEASE."""

import contextlib
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import urllib.request
from pathlib import Path
from subprocess import PIPE

import pytest
from rig import sandbox
from rig.invites import keyed_invite
from rig.ipv6 import assert_ipv6_works, link_local, on_lan, tcp6
from rig.members import Room, in_rooms, invite_of
from rig.ports import BUILD, type_line
from rig.proxies import Proxy
from rig.refusals import GAME, assert_refuses
from rig.traffic import assert_lan_works, heard_before_marker
from rig.wine import SLOW

pytestmark = pytest.mark.compat

TOKEN = "the-admin-token"


@pytest.fixture(scope="session")
def release(tools):
    """A copy that the player's account can read."""
    folder = shutil.copytree(Path(os.environ["RELAN_RELEASE"]), tools / "release", symlinks=True)
    subprocess.run(["chmod", "-R", "a+rX", folder], check=True)
    return folder


@pytest.fixture
def version(machine, release):
    """Within `with version("old")`, the machine starts the release's relan instead of today's."""

    @contextlib.contextmanager
    def use(age):
        current = machine.binary
        machine.binary = str(release / "prefix/bin/relan") if age == "old" else current
        yield
        machine.binary = current

    return use


def assert_share_a_lan(ann, ben):
    assert (ann.resolve("ben"), ben.resolve("ann")) == (ben.address, ann.address)
    listening = ben.udp(4000)
    ann.udp(4001).sendto(b"anyone?", ("255.255.255.255", 4000))
    assert listening.recvfrom(100) == (b"anyone?", (ann.address, 4001))
    listener = ann.listen(5000)
    calling = ben.connect(ann.address, 5000)
    calling.sendall(b"over TCP")
    assert ann.accept(listener).recv(100) == b"over TCP"


def request(room, path, body=None):
    call = urllib.request.Request(
        room.base.replace("ws", "http", 1) + path,
        body and json.dumps(body).encode(),
        {"Authorization": f"Bearer {TOKEN}"},
    )
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(call) as response:
        return response.read().decode()


@pytest.mark.parametrize("relay, client", [("old", "new"), ("new", "old")])
def test_a_client_plays_and_resumes_on_a_relay_of_the_other_version(machine, version, relay, client):
    with version(relay):
        room = machine.serve(plain=True)
        ann = room.join("ann")
    proxy = machine.keep_up(Proxy(room.url))
    with version(client):
        ben = Room(machine, proxy.url).join("ben")
    ann.relan.says(r"ben \(10.0.0.2\) joined")
    proxy.reset()
    ben.relan.says("the link to the relay is back")
    assert_share_a_lan(ann, ben)


@pytest.mark.parametrize("host, guest", [("old", "new"), ("new", "old")])
def test_a_guest_joins_a_host_of_the_other_version(machine, version, host, guest):
    with version(host):
        ann = machine.play(
            "host", "--name", "ann", "--listen", "127.0.0.1:0", *(["--plain"] if host == "new" else [])
        )
    with version(guest):
        ben = Room(machine, invite_of(ann.relan)).join("ben")
    ann.relan.says(r"ben \(10.0.0.2\) joined")
    assert_share_a_lan(ann, ben)


@in_rooms("plain")
def test_ipv6_and_the_ttl_do_not_disturb_a_member_of_the_release(version, room, alice, bob):
    with version("old"):
        old = room.join("old")
    for member in (alice, bob):
        member.relan.says(r"old \(10.0.0.3\) joined")
    assert_ipv6_works(alice, bob)
    sender = alice.udp(0, (socket.IPPROTO_IP, socket.IP_TTL, 255))
    ears = {member: member.udp(4000) for member in (bob, old)}
    for address in ("10.0.0.255", "255.255.255.255"):
        sender.sendto(address.encode(), (address, 4000))
    for member, ear in ears.items():
        assert heard_before_marker(ear, sender, member.address) == [b"10.0.0.255", b"255.255.255.255"]
    ears[old].sendto(b"to a closed port", (alice.address, 9))
    assert_lan_works(alice, old)
    with pytest.raises(OSError, match="No route to host"):
        tcp6(alice).connect(on_lan(alice, link_local(old), 5000))
    old.leave()
    assert "dropped" not in old.relan.stderr


def test_the_release_refuses_a_keyed_invite(machine, version, release, room):
    with version("old"):
        for words in (["join", room.url, *GAME], ["ipx", room.url], ["doctor", room.url]):
            assert_refuses(machine.relan(*words), 2, "it does not start with ws:// or wss://")
    chat, arena = release / "chat/chat", release / "arena/arena"
    for program in (
        machine.start(chat, "old", environment={"RELAN_URL": room.url}),
        machine.start(chat, "old", environment={"RELAN_RELAY": room.url, "RELAN_ROOM": "lobby"}),
        machine.start(arena, room.url),
    ):
        assert program.wait() != 0
        program.says("it does not start with ws:// or wss://")
    assert "joined" not in room.relay.stderr


def test_the_old_relay_hosts_only_plain_rooms_and_the_error_says_so(machine, version):
    with version("old"):
        base = machine.serve().base
    for words in (["host", "--relay", base], ["join", keyed_invite(base)]):
        assert_refuses(machine.relan(*words, *GAME), 1, "cannot host encrypted rooms", "--plain")
    ann = machine.play("host", "--relay", base, "--plain", "--name", "ann")
    with version("old"):
        ben = Room(machine, invite_of(ann.relan)).join("ben")
    ann.relan.says(r"ben \(10.0.0.2\) joined")
    assert_share_a_lan(ann, ben)


@in_rooms("plain")
def test_a_directplay_port_of_the_release_plays_with_a_windows_game(machine, release, wine, room):
    """The Windows game's ops have extensions, which the release must ignore."""
    prefix, program = release / "prefix", machine.folder / "old-session-peer"
    flags = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lrelan"]
    subprocess.run(["gcc", release / "source/tests/ports/session_peer.c", *flags, "-o", program], check=True)
    ann = wine.join(room.url, "ann", wine.program("dplay_peer"), "host", "ann", stdin=PIPE)
    ann.says("playing", SLOW)
    machine.start(program, "old", "", environment={"RELAN_URL": room.url})
    ann.says("new player old")
    type_line(ann, "all hello")
    ann.says("old: heard hello")


@pytest.mark.parametrize("library", ["old", "new"])
@in_rooms("plain")
def test_a_port_linked_with_the_old_library_chats_with_a_new_one(machine, release, ports, room, library):
    """It is linked with the old librelan.so, and runs with that or with today's."""
    prefix, program = release / "prefix", machine.folder / "old-chat"
    sources = [f"{name}.c" for name in ("chat", "console_native", "lan", "packet", "peers", "sap")]
    flags = [f"-I{prefix}/include", f"-I{prefix}/include/relan/compat", f"-L{prefix}/lib", "-lrelan"]
    subprocess.run(["gcc", *sources, *flags, "-o", program], cwd=release / "source/examples/chat", check=True)
    folder = machine.new_folder("lib")
    shutil.copy((prefix / "lib" if library == "old" else BUILD) / "librelan.so.0", folder)

    environment = {"RELAN_URL": room.url, "LD_LIBRARY_PATH": str(folder)}
    old = machine.start(program, "old", stdin=PIPE, environment=environment)
    new = machine.start(ports / "chat", "new", stdin=PIPE, environment={"RELAN_URL": room.url})
    old.says("new joined")
    new.says("old joined")
    type_line(old, "from the release")
    type_line(new, "from today")
    new.says("old: from the release")
    old.says("new: from today")


def test_the_library_still_exports_every_function(release):
    def exports(library):
        table = subprocess.check_output(["nm", "--dynamic", "--defined-only", library], text=True)
        return set(re.findall(r"\brelan_\w+", table))

    old = exports(release / "prefix/lib/librelan.so")
    assert "relan_room_join" in old
    assert old - exports(BUILD / "librelan.so") == set()


@in_rooms("plain")
def test_old_and_new_play_one_match_and_read_each_others_replays(machine, release, ports, room):
    def result_of(process):
        assert process.wait(SLOW) == 0
        return re.search(r"frame 600 hash \w+ scores [ \d]+", process.stdout)[0]

    # Today's Comets has other rules, so the release's game runs with each library.
    prefix, program = release / "prefix", machine.folder / "old-arena"
    sources = [f"{name}.c" for name in ("game", "main_native", "pilot", "table", "vector")]
    flags = [f"-I{prefix}/include", f"-L{prefix}/lib", "-lrelan"]
    subprocess.run(
        ["gcc", *sources, *flags, "-o", program], cwd=release / "source/examples/arena", check=True
    )
    match = ["--players", 2, "--seed", 7, "--delay", 24, "--rate", 600, "--frames", 600]
    players = []
    for age, library in {"old": prefix / "lib", "new": BUILD}.items():
        folder = machine.new_folder(f"lib-{age}")
        shutil.copy(library / "librelan.so.0", folder)
        words = [room.url, "--name", age, "--save", f"{age}.replay", *match]
        players.append(machine.start(program, *words, environment={"LD_LIBRARY_PATH": str(folder)}))
        players[-1].says("playing in slot")
    expected = result_of(players[0])
    assert result_of(players[1]) == expected
    assert result_of(machine.start(ports / "arena", "--replay", "old.replay")) == expected
    assert result_of(machine.start(release / "arena/arena", "--replay", "new.replay")) == expected


def test_the_old_database_opens_with_its_games_bans_and_audit_log(machine, version):
    def stored(room):
        (game,) = json.loads(request(room, "/admin/api/sessions"))
        details = json.loads(request(room, f"/admin/api/sessions/{game['id']}"))
        bans, audit = (json.loads(request(room, f"/admin/api/{name}")) for name in ("bans", "audit"))
        # Later versions add members to an entry, and "editable" to a game.
        audit = [
            [entry.get(name) for name in ("at", "who", "action", "session", "detail")] for entry in audit
        ]
        return game["id"], sorted(set(details) - {"editable"}), details["settings"], bans, audit

    def metric_names(room):
        return set(re.findall(r"(?m)^# TYPE (.*)", request(room, "/metrics")))

    options = ["--admin-token", TOKEN, "--data", machine.new_folder("data")]
    with version("old"):
        old = machine.serve(*options)
    request(
        old, "/admin/api/sessions", {"name": "Flags", "maps": ["T-Flags"], "cvars": {"sv_scoreLimit": "30"}}
    )
    request(old, "/admin/api/bans", {"name": "A network", "ip": "192.0.2.0/24"})
    before, metrics = stored(old), metric_names(old)
    assert "192.0.2.0/24" in str(before) and "sv_scoreLimit" in str(before) and metrics
    old.relay.signal(signal.SIGTERM)
    assert old.relay.wait() == 0

    new = machine.serve(*options)
    assert stored(new) == before
    assert metrics - metric_names(new) == set()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_old_config_file_opens(machine, release, encoding):
    data = machine.new_folder("data")
    text = (release / "source/packaging/relan.conf").read_text()
    text = text.replace("0.0.0.0:9000", "127.0.0.1:4321").replace("/var/lib/relan", str(data))
    config = machine.write("relan.conf", "")
    config.write_text(f"{text}admin-token = {TOKEN}\nno-io-uring = yes\n", encoding)
    room = Room(machine, None)
    room.base = machine.relan("serve", "--config", config).says(r"listening on (ws://127.0.0.1:4321)/")[1]
    assert json.loads(request(room, "/admin/api/bans")) == []
    assert (data / "relan.db").exists()


@pytest.mark.parametrize(
    "command",
    ["host", "join", "ipx", "doctor", "status", "serve", "babo serve", "babo bots", "babo replay"]
    + [f"blur {name}" for name in ("scan", "host", "join", "doctor", "decode")],
)
def test_every_old_option_is_still_listed(machine, version, command):
    def options():
        process = machine.relan(*command.split(), "--help")
        assert process.wait() == 0
        return set(re.findall(r"(?m)^ +(?:-\w, ?)?(--[a-z][\w-]*)", process.stdout + process.stderr))

    with version("old"):
        old = options()
    assert old
    assert old - options() == set()


@in_rooms("plain")
def test_the_old_relan_ini_opens(machine, release, wine, room):
    folder = machine.new_folder("game")
    for file in [*(wine.unpacked / "drop-in").iterdir(), wine.folder / "32" / "game.exe"]:
        shutil.copy(file, folder)
    text = (release / "source/src/windows/drop_in/relan.ini").read_text()
    (folder / "relan.ini").write_text(
        text.replace("url =", f"url = {room.url}").replace("name =", "name = Zoe")
    )
    subprocess.run(["chown", "-R", str(sandbox.UID), folder], check=True)
    game = wine.start(folder / "game.exe", "where", environment={"WINEDLLOVERRIDES": "wsock32=n,b"})
    game.says("Zoe is 10.0.0.1", SLOW)
