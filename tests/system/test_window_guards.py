"""Tests that only the player's own page controls `relan ui`, and that no member does."""

import http.client
import re
import socket
from pathlib import Path

import pytest
import websocket
from rig import sandbox
from rig.processes import descendants
from rig.waiting import wait_until
from rig.window import Client, Home, as_user, hide_installed_games, two_friends, write


@pytest.fixture
def home(machine):
    hide_installed_games()
    return Home(machine, "alice", lan_only=True)


@pytest.fixture
def window(home):
    return home.window()


def fetch(window, path, method="GET", user=sandbox.UID, **headers):
    with as_user(user):
        connection = http.client.HTTPConnection(window.authority)
        connection.request(method, path, headers=headers)
    response = connection.getresponse()
    response.text = response.read().decode(errors="replace")
    return response


def refusal_of_socket(window, **options):
    with pytest.raises(websocket.WebSocketBadStatusException) as refused:
        Client(window, **options)
    return refused.value.status_code


def test_only_loopback_is_served(machine, window):
    machine.add_adapter("eth0", "192.168.1.5/24")
    for address in ("192.168.1.5", "127.0.0.2", "::1"):
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection((address, window.port))
    assert fetch(window, "/").status == 200


def test_each_run_has_its_own_secret_which_no_file_of_the_page_reveals(home, window):
    for secret in ("x", window.secret[:-1], window.secret + "0", "0" * 32):
        assert refusal_of_socket(window, secret=secret) == 403
        assert fetch(window, "/offer?", "POST", Authorization=secret).status == 403
    assert fetch(window, "/offer?", "POST", Authorization=window.secret).status == 204
    assert window.secret not in fetch(window, "/").text
    assert [fetch(window, path).status for path in ("/games.json", "/../settings.json", "/icons/x/y")] == [
        404
    ] * 3
    assert (home.files / "window.lock").stat().st_mode & 0o077 == 0
    window.connect().ask("quit")
    assert window.process.wait() == 0
    assert "wrong_token=8" in window.process.stderr
    assert refusal_of_socket(home.window(), secret=window.secret) == 403


def test_another_host_name_or_origin_is_refused(window):
    for host in (f"evil.example:{window.port}", f"localhost:{window.port}", "127.0.0.1", ""):
        assert fetch(window, "/", Host=host).status == 403
        assert refusal_of_socket(window, host=host or "x") == 403
    for origin in (
        "http://evil.example",
        "null",
        f"http://127.0.0.1:{window.port + 1}",
        f"https://{window.authority}",
    ):
        assert refusal_of_socket(window, origin=origin) == 403
        assert fetch(window, "/offer?", "POST", Authorization=window.secret, Origin=origin).status == 403
    assert refusal_of_socket(window, suppress_origin=True) == 403
    assert fetch(window, "/", Origin=f"http://{window.authority}").status == 200


def test_another_user_is_refused_even_with_the_secret(machine, window):
    page = window.connect()
    # A socket at another address of loopback can have the port of the player's own browser.
    with as_user(sandbox.UID + sandbox.STARTED_AS_ROOT):
        twin = machine.keep(socket.socket())
    twin.bind(("127.0.0.2", page.socket.sock.getsockname()[1]))
    twin.connect(("127.0.0.1", window.port))
    with pytest.raises((websocket.WebSocketException, ConnectionError)):
        Client(window, socket=twin)
    for user in (sandbox.UID + 1, 0) if sandbox.STARTED_AS_ROOT else ():
        assert refusal_of_socket(window, user=user) == 403
        refused = fetch(window, "/offer?", "POST", user, Authorization=window.secret)
        assert (refused.status, refused.text) == (403, "this window belongs to another user\n")


def test_the_page_and_the_icons_have_strict_content_policies(home):
    game = home.install("Racer")
    icon = write(
        home.folder / "icon.svg", '<svg xmlns="http://www.w3.org/2000/svg"><script>x()</script></svg>'
    )
    entry = home.folder / ".local/share/applications/racer.desktop"
    write(entry, entry.read_text() + f"Icon={icon}\n")
    window = home.window()
    page = fetch(window, "/")
    policy = page.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
    assert (page.headers["X-Content-Type-Options"], page.headers["Referrer-Policy"]) == (
        "nosniff",
        "no-referrer",
    )
    client = window.connect()
    picture = fetch(window, client.state["start"]["icons"] + client.game("Racer")["handle"])
    assert picture.text == icon.read_text() and "sandbox" in picture.headers["Content-Security-Policy"]
    assert fetch(window, f"/icons/{window.secret}/{client.game('Racer')['handle']}").status == 404
    assert fetch(window, client.state["start"]["icons"] + str(game)).text == ""


@pytest.mark.parametrize("internet", [False, True])
def test_the_room_cannot_reach_the_window(machine, internet):
    hide_installed_games()
    home = Home(machine, "alice", lan_only=True, internet=internet)
    window = home.window()
    dial = f"import socket, sys; print(socket.socket().connect_ex((sys.argv[1], {window.port})) != 0)"
    targets = "127.0.0.1 10.0.0.1 10.0.0.254 10.0.2.2"
    tries = f'for to in {targets}; do timeout 2 /usr/bin/python3 -c "{dial}" $to || echo True; done'
    home.install("Prober", f"({tries}; ls -l /proc/$$/fd; env) > ~/new; mv ~/new ~/probed")
    client = window.connect()
    client.ask("search")
    client.sees(lambda state: state["library"])
    bob = machine.play("join", client.host(), "--name", "bob")
    assert bob.tcp().connect_ex(("10.0.0.1", window.port)) != 0
    client.play("Prober")
    wait_until((home.folder / "probed").exists, "the game's attempts")
    probed = (home.folder / "probed").read_text()
    assert probed.startswith("True\n" * 4)
    assert "socket:" not in probed and window.secret not in probed


def test_a_link_joins_nothing_and_no_command_line_shows_the_invite(home, room, alice):
    window = home.window(room.url)
    client = window.connect()
    assert (client.state["start"]["offer"], client.state["room"]) == (room.url, None)
    home.window(room.url).process.wait()
    client.ask("search")
    assert client.state["room"] is None and descendants(window.process.pid) == []
    client.join(room.url)
    alice.relan.says("joined")
    code = room.url.rpartition("/")[2].encode()
    for pid in [window.process.pid, *descendants(window.process.pid)]:
        assert code not in Path(f"/proc/{pid}/cmdline").read_bytes()


def test_a_friends_game_only_selects_from_the_library_and_starts_nothing(machine):
    def prepare(home):
        home.install("Racer")
        if home.environment["USER"] == "alice":
            home.install("/bin/sh", program="touch")

    alice, bob = two_friends(machine, prepare)
    alice.client.play("/bin/sh")
    assert bob.client.friends_game()["game"] == ""
    for named in ("/bin/sh", "program:touch", "touch", ""):
        assert "no longer in your library" in bob.client.refusal("play", game=named, host="10.0.0.1")
    handle = alice.client.game("Racer")["handle"]
    alice.client.ask("edit", game=handle, title="Racer", arguments="--from-alice", folder="/tmp")
    alice.client.play("Racer")
    bob.client.room(lambda room: len(room["members"][0]["games"]) == 2)
    assert bob.client.room()["games"] == [] and not (bob.folder / "racer.started").exists()
    bob.client.play("Racer", host="10.0.0.1")
    assert bob.started("racer") == ["10.0.0.2"]


@pytest.mark.slow
def test_another_users_program_cannot_take_the_port_of_a_dosbox(machine, home):
    home.program("dosbox", 'cat "$3" > ~/new; mv ~/new ~/settings; exec sleep 600')
    client = home.window().connect()
    client.host()
    client.ask("play", game=client.ask("add", path=str(write(home.folder / "A.BAT", "dir")))["game"])
    wait_until((home.folder / "settings").exists, "DOSBox")
    port = int(re.search(r"127\.0\.0\.1 (\d+)", (home.folder / "settings").read_text())[1])
    strangers = [(sandbox.UID + 1, "127.0.0.1") if sandbox.STARTED_AS_ROOT else (sandbox.UID, "127.0.0.2")]
    sockets = []
    for user, address in [*strangers, (sandbox.UID, "127.0.0.1"), (sandbox.UID, "127.0.0.1")]:
        with as_user(user):
            sockets.append(machine.keep(socket.socket(type=socket.SOCK_DGRAM)))
        sockets[-1].bind((address, 0))
    for sender in [*sockets, sockets[1]]:
        sender.sendto(
            bytes.fromhex("ffff 001e 00 00" + "00000000 000000000000 0002" * 2), ("127.0.0.1", port)
        )
    assert [sockets[1].recv(100)[10:16].hex() for _ in range(2)] == ["00000a000001"] * 2
    for refused in (sockets[0], sockets[2]):
        refused.setblocking(False)
        with pytest.raises(BlockingIOError):
            refused.recv(100)


def test_bad_requests_and_idle_connections_cost_the_page_nothing(machine, window):
    client = window.connect()
    idle = [machine.keep(socket.create_connection(("127.0.0.1", window.port))) for _ in range(100)]
    assert idle[0].recv(1) == b"", "the oldest connection makes way"
    assert fetch(window, "/", Cookie="x" * 40_000).status == 431
    for text in (
        "",
        "[]",
        "{",
        '{"do": 5}',
        '{"do": "settings"}',
        '{"do": "dismiss"}',
        '{"do": "play", "game": []}',
    ):
        client.socket.send(text)
    assert "host or join" in client.refusal("nothing")
    flooder = window.connect()
    flooder.socket.send("x" * 70_000)
    with pytest.raises((websocket.WebSocketConnectionClosedException, ConnectionError)):
        flooder.sees(lambda _: False)
    pages = [window.connect() for _ in range(15)]
    assert refusal_of_socket(window) == 503
    assert client.host() == pages[0].room()["invite"]
