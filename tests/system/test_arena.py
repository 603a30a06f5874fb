"""Tests the arena game that the relay serves at /play, in Chromium and as a native bot, on a real relay."""

import http.client
import re
import signal
from urllib.parse import urlsplit

import pytest
from rig import sandbox
from rig.browser import SLOW, Page
from rig.invites import hosted_invite, readdress
from rig.members import in_rooms
from rig.proxies import Proxy, SlowProxy
from rig.waiting import wait_until

# With a fixed input delay, the bots' inputs depend only on the game state, so every run is identical.
MATCH = {"players": 3, "seed": 7, "delay": 24, "rate": 600}

# Finds the first player's comet by its colour, and evaluates to its x position from 0 (left) to 1 (right).
FIND_COMET = """(() => {
  const { width, height } = arena, { data } = arena.getContext('2d').getImageData(0, 0, width, height);
  return new Uint32Array(data.buffer).indexOf(0xffffc94c) % width / width;
})()"""


@pytest.fixture
def bot(machine, ports):
    def start(url, name, **settings):
        options = [word for key, value in settings.items() for word in (f"--{key}", value)]
        process = machine.start(ports / "arena", url, "--name", name, *options)
        process.says("playing in slot")
        return process

    return start


@pytest.fixture
def visit(machine, room):
    sandbox.replace_tmp([machine.tools])
    return lambda query="": machine.keep(Page(machine, room.base.replace("ws", "http", 1) + "/play" + query))


def ending_of(process, code=0):
    """Waits for an arena process to exit, and returns its final frame number, state hash and scores."""
    assert process.wait(SLOW) == code
    return re.search(r"frame (\d+) hash (\w+) scores ([ \d]+)", process.stdout).groups()


def text_of(page, name):
    return page.evaluate(f"document.getElementById('{name}')?.innerText") or ""


def frame_of(page):
    return int(re.search(r"\d+|$", text_of(page, "state"))[0] or 0)


def runs_on(page, frames):
    goal = frame_of(page) + frames
    wait_until(lambda: frame_of(page) >= goal, f"frame {goal}", SLOW, 0.05)


def fetch(room, path, method="GET", headers=None):
    connection = http.client.HTTPConnection(urlsplit(room.url).netloc)
    connection.request(method, path, headers=headers or {})
    with connection.getresponse() as response:
        return response.status, response.headers, response.read()


@pytest.mark.slow
@in_rooms("plain")
def test_two_pages_and_a_bot_end_on_one_hash_as_do_a_slow_network_and_the_replay(
    machine, ports, room, bot, visit
):
    settings = MATCH | {"frames": 3600}
    native = bot(room.url, "bot", save="match.replay", **settings)
    pages = []
    for name in ("ann", "ben"):
        pages.append(visit(f"?room=room&name={name}&bot=1&frames=3600&rate=600"))
        wait_until(lambda: re.search("Waiting for pl|Frame [1-9]", pages[-1].text), "a slot", SLOW, 0.05)
    frames, state, scores = ending = ending_of(native)
    assert frames == "3600"
    assert all(int(score) > 0 for score in scores.split()) and len(scores.split()) == 3
    for page in pages:
        page.shows(f"Frame 3600 · hash {state}")
        assert "Out of step" not in page.text

    slow = machine.keep_up(SlowProxy(room.base + "/slow", 0.005, 0.04))
    for other in [bot(slow.url, name, **settings) for name in "abc"]:
        assert ending_of(other) == ending
    assert ending_of(machine.start(ports / "arena", "--replay", "match.replay")) == ending


def test_one_flipped_bit_is_reported_with_its_frame_and_peer_and_the_replay_shows_it(
    machine, ports, room, bot
):
    settings = MATCH | {"frames": 600}
    good = [bot(room.url, name, save=f"{name}.replay", **settings) for name in ("ann", "ben")]
    odd = bot(room.url, "cy\x1b[2J", flip=321, save="cy.replay", **settings)
    for process in good:
        ending_of(process, 3)
        assert "Out of step since frame 321: cy?[2J differs from the others." in process.stdout
    ending_of(odd, 3)
    assert "since frame 321: this game differs from the others" in odd.stdout

    assert ending_of(machine.start(ports / "arena", "--replay", "ann.replay")) == ending_of(good[0], 3)
    replay = machine.start(ports / "arena", "--replay", "cy.replay")
    assert ending_of(replay, 3) == ending_of(good[0], 3)
    assert "since frame 321: the recording differs" in replay.stdout

    (machine.home / "cut.replay").write_bytes((machine.home / "ann.replay").read_bytes()[:-9])
    damaged = machine.start(ports / "arena", "--replay", "cut.replay")
    assert damaged.wait() == 1
    assert "damaged" in damaged.stderr


def test_the_rules_pass_the_self_test(machine, ports):
    assert machine.start(ports / "arena", "--self-test").wait(SLOW) == 0


@pytest.mark.slow
def test_a_visitor_shares_the_link_flies_and_is_told_whom_it_waits_for(machine, room, bot, visit):
    page = visit()
    page.shows("Drone")
    link = page.evaluate("document.getElementById('link').value")
    name = re.fullmatch(r"http://127.0.0.1:\d+/play\?room=(\w{16})", link)[1]
    friend = bot(f"{room.base}/{name}", '<img src=x>"\\')
    wait_until(
        lambda: re.search(r'<img src=x>"\\\s+\d+ ms', page.text), "the friend's round trip", SLOW, 0.05
    )
    assert "Drone" not in page.text

    friend.signal(signal.SIGSTOP)
    page.shows("Waiting for <img src=x>")
    friend.signal(signal.SIGCONT)
    runs_on(page, 200)
    assert text_of(page, "notice") == ""

    assert 0 < page.evaluate(FIND_COMET) < 0.4
    page.call("Input.dispatchKeyEvent", type="keyDown", code="ArrowRight", key="ArrowRight")
    wait_until(lambda: page.evaluate(FIND_COMET) > 0.6, "the comet to cross", SLOW, 0.05)


@pytest.mark.slow
def test_a_hidden_tab_plays_on_and_a_frozen_one_holds_nobody_up(room, bot, visit):
    hidden = visit("?room=room&name=ann")
    hidden.shows("Drone")
    watcher = visit("?room=room&name=ben")
    watcher.shows("ann")
    hidden.call("Target.createTarget", url="about:blank")
    wait_until(lambda: hidden.evaluate("document.hidden"), "the tab to be hidden")
    # Chromium only gradually throttles a hidden tab's timers. Disable them completely, as the worst case.
    hidden.evaluate("globalThis.timer = setTimeout; setTimeout = () => 0")
    runs_on(watcher, 180)
    assert "ann" in text_of(watcher, "players")

    hidden.evaluate("setTimeout = timer")
    hidden.call("Page.setWebLifecycleState", state="frozen")
    watcher.shows("Drone")
    hidden.call("Page.setWebLifecycleState", state="active")
    hidden.call("Page.bringToFront")
    watcher.shows("ann")
    runs_on(watcher, 60)
    assert "Out of step" not in watcher.text


def scores_of(page):
    """Returns each player's score by name."""
    rows = page.evaluate("[...players.rows].map((row) => [row.cells[0].innerText, +row.cells[3].innerText])")
    return dict(rows or [])


def click(page, name):
    page.evaluate(f"document.getElementById('{name}').click()")


def is_greyed_out(page):
    return page.evaluate("getComputedStyle(players).opacity < 1 && getComputedStyle(arena).opacity < 1")


def fits(page, name):
    """Returns whether an element is wholly on the screen, with no need to scroll."""
    return page.evaluate(f"""(({{ left, top, right, bottom, width }}) =>
      width > 0 && left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight &&
      document.documentElement.scrollWidth <= innerWidth
    )(document.getElementById('{name}').getBoundingClientRect())""")


@pytest.mark.slow
def test_a_round_outlasts_a_rename_a_reload_a_cut_and_a_hang_and_pages_return_after_a_restart(machine, room):
    sandbox.replace_tmp([machine.tools])
    proxy = machine.keep(Proxy(room.base))
    ann = machine.keep(
        Page(machine, f"{room.base.replace('ws', 'http', 1)}/play?room=r&name=ann&bot=1&seed=7")
    )
    ann.shows("Drone")
    phone = machine.keep(Page(machine, "about:blank"))
    phone.become_phone()
    phone.open(f"http://127.0.0.1:{proxy.port}/play?room=r&bot=1")
    wait_until(
        lambda: "ann" in scores_of(phone) and "Drone" not in scores_of(phone), "two players", SLOW, 0.05
    )
    assert "Drag anywhere in the arena to fly" in phone.text and fits(phone, "touch")
    assert "Drag anywhere" not in ann.text
    wait_until(lambda: "Drone" not in scores_of(ann), "ann to see the phone", SLOW, 0.05)
    wait_until(lambda: min(scores_of(ann).values()) > 0, "both to score", SLOW, 0.05)
    ann.screenshot("comets-desktop")
    phone.screenshot("comets-phone")
    (made_up,) = set(scores_of(ann)) - {"ann"}

    def keeps_scores(action, old_name, name):
        before = scores_of(ann)
        action()
        wait_until(lambda: name in scores_of(phone) and name in scores_of(ann), f"{name} to play", SLOW, 0.05)
        runs_on(ann, 20)
        after = wait_until(lambda: name in (now := scores_of(ann)) and now, f"{name}'s score", SLOW, 0.05)
        assert after["ann"] >= before["ann"] and after[name] >= before[old_name] > 0

    def reload():
        left = room.relay.stderr.count(" left")
        phone.call("Page.reload")
        wait_until(lambda: room.relay.stderr.count(" left") > left, "the page to leave")

    def rename():
        phone.evaluate("document.getElementById('name').focus(); document.getElementById('name').select()")
        phone.type_line("ben")
        phone.evaluate("scrollTo(0, 0)")

    def cut():
        with proxy.blackhole():
            phone.shows("This page has lost its connection to the server")
            ann.shows("Waiting for ben. The game goes on in")
            assert "Waiting for" not in phone.text and is_greyed_out(phone) and fits(phone, "banner")
            ann.screenshot("comets-waiting")
            phone.screenshot("comets-cut")

    def hang():
        phone.call("Debugger.enable")
        phone.call("Debugger.pause")
        ann.shows("Drone")
        phone.call("Debugger.disable")
        phone.shows("This page hung and was dropped. You are back")
        phone.screenshot("comets-dropped")

    keeps_scores(reload, made_up, made_up)
    joins = room.relay.stderr.count(" joined")
    keeps_scores(rename, made_up, "ben")
    assert room.relay.stderr.count(" joined") == joins
    keeps_scores(cut, "ben", "ben")
    keeps_scores(hang, "ben", "ben")
    assert "Out of step" not in ann.text + phone.text and not is_greyed_out(phone)

    room.relay.signal(signal.SIGTERM)
    room.relay.wait()
    ann.shows("Cannot reach the server")
    click(ann, "again")
    ann.shows("Trying again in")
    assert "Cannot reach the server" in ann.text and "TypeError" not in ann.text and is_greyed_out(ann)
    ann.screenshot("comets-down")
    machine.serve(port=urlsplit(room.base).port)
    proxy.reset()
    for page in (ann, phone):
        wait_until(
            lambda page=page: not is_greyed_out(page) and len(scores_of(page)) == 2, "a match", SLOW, 0.05
        )
    wait_until(lambda: set(scores_of(ann)) == {"ann", "ben"}, "both players", SLOW, 0.05)


@pytest.mark.slow
def test_a_phone_is_told_of_a_full_room_and_a_reserved_name_and_flies_by_dragging(machine, bot):
    sandbox.replace_tmp([machine.tools])
    room = machine.serve("--max-peers", "2", plain=True)
    site = room.base.replace("ws", "http", 1) + "/play"
    bots = [bot(room.url, name) for name in ("ann", "ben")]
    page = machine.keep(Page(machine, "about:blank"))
    page.become_phone()
    page.open(f"{site}?room=room")
    page.shows("This room is full")
    assert fits(page, "banner")
    page.screenshot("comets-full")
    bots[1].signal(signal.SIGTERM)
    wait_until(lambda: "ann" in scores_of(page), "the free place", SLOW, 0.05)

    page.open(f"{site}?room=admin")
    page.shows('A room cannot be called "admin"')
    assert fits(page, "banner") and "Send this link" not in page.text
    page.screenshot("comets-reserved")
    click(page, "elsewhere")
    page.shows("Drone")
    page.call("Input.dispatchTouchEvent", type="touchStart", touchPoints=[{"x": 100, "y": 100}])
    page.call("Input.dispatchTouchEvent", type="touchMove", touchPoints=[{"x": 200, "y": 100}])
    wait_until(lambda: page.evaluate(FIND_COMET) > 0.6, "the drag to move the comet", SLOW, 0.05)


def make_invite(machine, relay_url):
    """Returns the invite of a new keyed room, which is empty again."""
    host = machine.relan("host", "--relay", relay_url, "--", "true")
    assert host.wait() == 0
    return re.search(r"relan join (relan://\S+)", host.stderr)[1]


class RecordingProxy(Proxy):
    """Keeps every byte that passes, in either direction."""

    seen = b""

    async def pieces(self, reader):
        async for piece in super().pieces(reader):
            self.seen += piece
            yield piece


@pytest.mark.slow
def test_a_page_and_a_bot_play_in_a_keyed_room_and_resume_without_sending_the_invite(machine, room, bot):
    sandbox.replace_tmp([machine.tools])
    proxy = machine.keep(RecordingProxy(room.base))
    invite = make_invite(machine, proxy.url)
    site = f"http://127.0.0.1:{proxy.port}/play"
    bot(readdress(invite, netloc=urlsplit(room.base).netloc), "native-bot")
    page = machine.keep(Page(machine, f"{site}?name=ann#<{invite}>."))
    page.shows("native-bot")
    runs_on(page, 30)
    assert page.evaluate("document.getElementById('link').value") == f"{site}#%3C{invite}%3E."

    left = room.relay.stderr.count(" left")
    proxy.reset()
    wait_until(lambda: b"relan_resumes_total 0" not in fetch(room, "/metrics")[2], "a resume", SLOW, 0.05)
    runs_on(page, 120)
    assert room.relay.stderr.count(" left") == left
    assert "native-bot" in page.text and "Out of step" not in page.text
    assert b"GET /keyed-" in proxy.seen
    assert invite.rsplit("/", 1)[1].encode() not in proxy.seen and b"native-bot" not in proxy.seen


@pytest.mark.slow
def test_a_misplaced_or_damaged_invite_is_explained_and_joins_no_room(machine, room, visit):
    invite = make_invite(machine, room.base)
    page = visit(f"?room={invite}")
    page.shows("The server has seen this invite's secret")
    for fragment, explanation in {
        readdress(invite, host="127.0.0.2"): "for another relay",
        hosted_invite(("127.0.0.1", 9)): "only with the relan program",
        invite.replace("relan:", "ws:"): "give a whole invite",
        invite[:-1]: "it is damaged",
    }.items():
        page.evaluate(f"location.href = '/play#{fragment}'")
        page.shows(explanation)
        assert invite[-32:-1] not in page.text
    assert room.relay.stderr.count(" joined") == 1

    status, _, body = fetch(room, urlsplit(invite).path)
    assert status == 426 and b"new invite" in body and invite[-32:].encode() not in body
    assert b"ask its host for the invite" in fetch(room, "/keyed-" + "ab" * 32)[2]


def test_pages_are_whole_and_cached_and_nothing_else_is_served(machine, ports, room):
    status, fields, body = fetch(room, "/play/arena.wasm")
    assert (status, fields["Content-Type"], body) == (
        200,
        "application/wasm",
        (ports / "arena.wasm").read_bytes(),
    )
    assert fetch(room, "/play/arena.wasm", headers={"If-None-Match": "W/" + fields["ETag"]})[0] == 304
    assert "default-src 'self'" in fetch(room, "/play?room=a", "HEAD")[1]["Content-Security-Policy"]
    assert fetch(room, "/play/")[1]["Location"] == "../play"
    for path, expected in {"/play/../../etc/passwd": 404, "/play/js": 404, "/player": 426}.items():
        assert fetch(room, path)[0] == expected
    assert fetch(room, "/play", "POST")[0] == 405
    assert fetch(machine.serve("--token", "secret"), "/play")[0] == 403
