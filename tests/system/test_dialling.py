"""Tests how a member connects to its relay: TLS, IPv6, proxies and tokens."""

import base64

import pytest
from rig.certificates import certify, serve_tls
from rig.invites import OTHER_CODE, keyed_invite, readdress
from rig.members import Room, invite_of
from rig.proxies import ConnectProxy, Proxy
from rig.refusals import GAME, assert_refuses
from rig.traffic import assert_lan_works, connected, noise, transfer


@pytest.fixture
def secure(machine):
    machine.cover("/etc/hosts", "127.0.0.1 localhost relay.example.com other.example.com\n")
    certify(machine, "ca", "basicConstraints=CA:TRUE")
    certify(machine, "relay", "subjectAltName=DNS:relay.example.com,IP:127.0.0.1,IP:::1", "ca")
    return serve_tls(machine, "relay", "[::]")


def url_at(room, host):
    return readdress(room.url, host=host)


@pytest.mark.parametrize("host", ["relay.example.com", "127.0.0.1", "[::1]"])
def test_members_play_over_tls(machine, secure, host):
    url = url_at(secure, host)
    alice = machine.play("join", url, "--ca", "ca.pem")
    bob = machine.play("join", url, environment={"SSL_CERT_FILE": "ca.pem"})
    assert_lan_works(alice, bob)
    near, far = connected(alice, bob)
    with near, far:
        transfer(near, far, noise(20_000_000))
    bob.leave()
    alice.relan.says("left")
    alice.relan.assert_small()


def test_the_systems_store_is_trusted_and_ca_replaces_it(machine, secure):
    url = url_at(secure, "relay.example.com")
    machine.cover("/usr/lib/ssl/cert.pem", (machine.home / "ca.pem").read_text())
    assert machine.relan("join", url, *GAME).wait() == 0
    assert machine.relan("join", url, "--ca", "relay.pem", *GAME).wait() == 0
    certify(machine, "stranger", "basicConstraints=CA:TRUE")
    assert_refuses(machine.relan("join", url, "--ca", "stranger.pem", *GAME), 1, "is not trusted")


def test_a_certificate_that_is_unknown_misnamed_or_expired_is_refused(machine, secure):
    def refuses(url, *options, why):
        assert_refuses(machine.relan("join", url, *options, *GAME), 1, "is not trusted", why, "--ca")

    refuses(url_at(secure, "127.0.0.1"), why="unable to get local issuer")
    refuses(url_at(secure, "other.example.com"), "--ca", "ca.pem", why="hostname mismatch")
    refuses(url_at(secure, "127.0.0.2"), "--ca", "ca.pem", why="IP address mismatch")
    certify(machine, "old", "subjectAltName=IP:127.0.0.1", "ca", days=-1)
    refuses(serve_tls(machine, "old").url, "--ca", "ca.pem", why="expired")
    assert "joined" not in secure.relay.stderr


def test_the_wrong_scheme_or_ca_file_is_explained(machine, room, secure):
    plain = readdress(secure.url, host="127.0.0.1", scheme="relan")
    assert_refuses(machine.relan("join", plain, *GAME), 1, "starts with wss://")
    assert_refuses(machine.relan("join", readdress(room.url, scheme="relans"), *GAME), 1, "ws:// relay")
    for file in ("missing.pem", "ca.key"):
        assert_refuses(machine.relan("join", room.url, "--ca", file, *GAME), 1, file, "PEM")


def test_a_link_resumes_over_tls(machine, secure):
    proxy = machine.keep_up(Proxy(url_at(secure, "127.0.0.1")))
    alice, bob = (machine.play("join", proxy.url, "--ca", "ca.pem") for _ in range(2))
    ends = connected(alice, bob)
    for seed in range(3):
        proxy.reset()
        transfer(*ends, noise(500_000, seed))


def test_https_proxy_carries_the_link_and_resolves_the_name(machine, secure):
    proxy = machine.keep_up(ConnectProxy(url_at(secure, "127.0.0.1")))
    machine.cover("/etc/hosts", "127.0.0.1 localhost\n")
    environment = {"HTTPS_PROXY": f"http://me:p%40ss@localhost:{proxy.port}/"}
    alice = machine.play(
        "join", keyed_invite("wss://relay.example.com"), "--ca", "ca.pem", environment=environment
    )
    bob = machine.play("join", url_at(secure, "127.0.0.1"), "--ca", "ca.pem")
    proxy.reset()
    assert_lan_works(alice, bob)
    assert len(proxy.requests) >= 2
    for request in proxy.requests:
        assert request.startswith("CONNECT relay.example.com:443 HTTP/1.1\r\n")
        assert f"Proxy-Authorization: Basic {base64.b64encode(b'me:p@ss').decode()}\r\n" in request


def test_no_proxy_and_a_hosts_own_relay_go_direct(machine, secure):
    dead = {"https_proxy": "127.0.0.1:9"}
    join = ["join", url_at(secure, "relay.example.com"), "--ca", "ca.pem", *GAME]
    assert_refuses(machine.relan(*join, environment=dead), 1, "the proxy of HTTPS_PROXY failed")
    assert machine.relan(*join, environment=dead | {"NO_PROXY": "a.test, .example.com"}).wait() == 0
    host = machine.play("host", environment=dead)
    assert machine.relan("join", invite_of(host.relan), *GAME, environment=dead).wait() == 0


def test_a_proxy_that_refuses_or_is_mistyped_is_explained_without_its_password(machine, room):
    proxy = machine.keep_up(ConnectProxy(room.url, status=407))
    for setting, phrase in [
        (f"me:hunter2@127.0.0.1:{proxy.port}", "password"),
        ("socks5://me:hunter2@a", "http://"),
    ]:
        relan = machine.relan(
            "join", "ws://relay.example.com/room", *GAME, environment={"HTTPS_PROXY": setting}
        )
        assert_refuses(relan, 1, "HTTPS_PROXY", phrase)
        assert "hunter2" not in relan.stderr


@pytest.mark.parametrize("by_variable", [False, True])
def test_a_token_makes_a_room_and_its_invite_alone_joins_it(machine, by_variable):
    relay = machine.serve("--token", "secret").base
    given = {"environment": {"RELAN_TOKEN": "secret"}} if by_variable else {}
    host = machine.play("host", "--relay", relay, *([] if by_variable else ["--token", "secret"]), **given)
    assert_lan_works(host, Room(machine, invite_of(host.relan)).join("bob"))
    assert "secret" not in host.relan.stderr + host.run("env")
    for options in ([], ["--token", "guess"]):
        assert_refuses(machine.relan("host", "--relay", relay, *options, *GAME), 1, "--token")


def test_a_busy_relay_says_to_try_again(machine):
    room = machine.serve("--max-rooms", "1")
    room.join("alice")
    assert_refuses(
        machine.relan("join", keyed_invite(room.base, OTHER_CODE), *GAME), 1, "too many rooms", "Try again"
    )
