"""Tests that a game which works gets no hint. test_inspection.py has the hints that must appear."""

from rig.members import hints_of

EVERYONE = "255.255.255.255"


def test_a_game_that_searches_and_then_serves_gets_no_hint(alice, bob, carol):
    """Frozen Bubble and Blobby Volley search the LAN before they host. Any member may host."""
    hosts = {alice: 1511, bob: 1234}
    for host, port in hosts.items():
        host.udp().sendto(b"any server?", (EVERYONE, port))
        host.udp(port)
    bystanders = [host.udp(5000) for host in hosts]
    carol.udp().sendto(b"any server?", (EVERYONE, 2342))
    carol.relan.says("hint: the game searched on UDP 2342")
    # The hosts' searches are older than carol's, so a relan that delivers this has judged its own.
    carol.udp().sendto(b"later", (EVERYONE, 5000))
    assert [bystander.recv(100) for bystander in bystanders] == [b"later", b"later"]
    for host in hosts:
        host.leave()
    assert hints_of(alice.relan, bob.relan) == []


def test_looking_up_a_member_gets_no_hint(room, alice):
    relan = room.start("getent", "hosts", "alice")
    assert (relan.wait(), "alice" in relan.stdout.split()) == (0, True)
    assert hints_of(relan) == []
