"""Tests the resolution of member names and aliases, and the messages printed when members join and leave."""

from rig import sandbox
from rig.machine import HOST_NAME
from rig.waiting import wait_until


def test_each_name_resolves_on_each_member_from_the_start_and_for_late_joiners(room, alice, bob):
    assert [bob.resolve(name) for name in ("alice", "ALICE", "bob")] == ["10.0.0.1", "10.0.0.1", "10.0.0.2"]
    assert alice.resolve("carol") is None
    carol = room.join("carol")
    assert (carol.resolve("alice"), carol.resolve("bob")) == (alice.address, bob.address)
    for member in (alice, bob):
        member.relan.says("carol .* joined")
        assert member.resolve("carol") == carol.address
    assert alice.call("socket.gethostbyaddr", carol.address)[0] == "carol"


def test_a_leavers_name_goes_with_it(alice, bob):
    bob.leave()
    alice.relan.says("bob .* left")
    assert alice.resolve("bob") is None


def test_a_name_that_is_taken_gets_a_number(room, alice):
    twin = room.join("alice")
    alice.relan.says("alice-2 .* joined")
    for member in (alice, twin):
        assert (member.resolve("alice"), member.resolve("alice-2")) == (alice.address, twin.address)


def test_a_player_who_is_named_like_our_machine_is_found_and_we_still_find_ourselves(room, alice):
    assert alice.resolve(HOST_NAME) == alice.address
    namesake = room.join(HOST_NAME)
    alice.relan.says("joined")
    assert alice.call("socket.gethostbyname_ex", HOST_NAME)[2] == [namesake.address]
    assert alice.call("socket.gethostbyname_ex", alice.call("socket.gethostname"))[2] == ["10.0.0.1"]


def test_the_default_name_is_the_login_made_fit_for_a_host_name(machine, room):
    member = machine.play("join", room.url, environment={"USER": "j.doe"})
    name = member.relan.says(r"you are (\S+) \(10\.0\.0\.1\)")[1]
    assert "doe" in name and "." not in name
    assert member.resolve(name) == member.address


def test_an_alias_follows_its_member(room):
    alice = room.join("alice", "--alias", "lobby.example.com=bob", "--alias", "gone.example.net=alice")
    assert alice.resolve("gone.example.net") == alice.address
    assert alice.resolve("lobby.example.com") is None
    bob = room.join("bob")
    wait_until(lambda: alice.resolve("lobby.example.com") == bob.address, "the alias")
    assert bob.resolve("lobby.example.com") is None
    bob.leave()
    room.join("carol")
    bob = room.join("bob")
    wait_until(lambda: alice.resolve("lobby.example.com") == bob.address, "the alias to move")


def test_the_machines_own_hosts_file_is_untouched(machine, alice, bob):
    with open("/etc/hosts") as file:
        assert "bob" not in file.read()


def test_names_survive_the_machine_replacing_its_hosts_file(machine, room):
    etc = machine.new_folder("etc")
    (etc / "hosts").write_text("127.0.0.1 localhost\n")
    sandbox.bind(etc, "/etc")
    alice = room.join("alice")
    (etc / "new").write_text("127.0.0.1 localhost renamed\n")
    (etc / "new").rename(etc / "hosts")
    bob = room.join("bob")
    wait_until(lambda: alice.resolve("bob") == bob.address, "names after a rename")
    (etc / "hosts").unlink()
    wait_until(lambda: alice.resolve("bob") is None, "the file to be gone")
    (etc / "hosts").write_text("127.0.0.1 localhost\n")
    wait_until(lambda: alice.resolve("bob") == bob.address, "names in a new file")
    assert "bob" not in (etc / "hosts").read_text()


def test_arrivals_and_departures_are_told_on_stderr_unless_quiet(room, alice):
    quiet = room.join("quiet", "--quiet")
    bob = room.join("bob")
    bob.leave()
    alice.relan.says("bob .* left")
    wait_until(lambda: quiet.resolve("bob") is None, "the quiet member to know")
    assert alice.relan.stderr.splitlines() == [
        "relan: you are alice (10.0.0.1)",
        "relan: quiet (10.0.0.2) joined",
        "relan: bob (10.0.0.3) joined",
        "relan: bob (10.0.0.3) left",
    ]
    assert "relan: alice (10.0.0.1) is here" in bob.relan.stderr
    assert alice.relan.stdout == quiet.relan.stderr == ""
