"""One recipe for each game: bob joins alice's game, and something that he does there reaches her.

Unless his command line or his keys name alice, bob has only the game's own search to find her with.
Places and colours hold for Debian 12's versions on a screen of 800x600 without a window manager.
"""

import pytest
from rig.desktop import DOOM_GUEST, DOOM_HOST, assert_same_doom_match, play_doom
from rig.openttd import OPENTTD_GUEST, OPENTTD_HOST, openttd, start_a_company
from rig.party import VethParty
from rig.pioneers import PIONEERS_GUEST, PIONEERS_HOST, play_pioneers
from rig.system_bus import replace_run
from rig.teeworlds import TEEWORLDS_GUEST, TEEWORLDS_HOST, play_teeworlds

pytestmark = [pytest.mark.by_hand, pytest.mark.slow]


def test_armagetronad(alice, bob):
    # Alone in an arena this large, bob can crash in time only by steering into his own wall.
    alice.write("autoexec.cfg", "SP_NUM_AIS 0\nSP_MIN_PLAYERS 0\nSP_SIZE_FACTOR 10\nTALK_TO_MASTER 0\n")
    folders = "--datadir /usr/share/games/armagetronad --configdir /etc/armagetronad"
    alice.start(f"armagetronad-dedicated.real {folders} --userdatadir . --userconfigdir .")
    alice.says("Taking a nap")
    bob.write(".armagetronad/var/user.cfg", "FIRST_USE 0\nPLAYER_1 bob\nINCLUDE keys_cursor.cfg\n")
    bob.start("armagetronad -w")
    bob.wait_for(bob.shows(140, 280, 0x5273EF))  # the title picture
    bob.press("Return Return Return Down Return", until=alice.said("ping poll from 10.0.0.2"), patience=20)
    bob.hesitate()
    bob.press("Down Return", until=alice.said("bob entered the game"), patience=20)
    alice.says(r"Go \(round 1")
    bob.press("Left " * 12, until=alice.said("bob committed suicide"))


def test_blobby(alice, bob):
    lan_game, host_game, first_server, ok = (520, 352), (500, 492), (200, 77), (252, 542)
    for player in alice, bob:
        player.start("blobby")
    for player in alice, bob:
        player.wait_for(player.shows(700, 400, 0x403B20))  # the main menu
    alice.click(lan_game, until=alice.shows(700, 400, 0x2D2916))
    alice.click(host_game, until=alice.said("loaded rules"))
    bob.click(lan_game, until=bob.said('ping response by "10.0.0.1:1234"'))
    bob.says("server is a blobby server")
    bob.hesitate()
    bob.click(first_server, ok, until=bob.shows(700, 400, 0x16150B))  # the lobby
    red = 0xC30101
    bob.click(ok, until=alice.shows(200, 470, red))
    bob.press("Left Left Left", until=alice.shows(310, 470, red, width=80))  # his blob is near the net


def test_bomberclone(alice, bob):
    """The game's own list stays empty on a veth too."""
    alice.start("bomberclone -name alice -host -ogc 0 -debug 1")
    alice.wait_for(alice.shows(0, 0, 0xF8FC00, 20, 16))  # "F1"
    bob.start("bomberclone -name bob -connect alice -ogc 0 -debug 1")
    alice.says(r"do_joingame \(From:10\.0\.0\.2:")
    bob.says("do_servermode")
    for player, name in (alice, "alice"), (bob, "bob"):
        player.press("Control_L", until=alice.said(f"{name} from gfx -1 to gfx [0-9]"))
    alice.press("F4", until=alice.said("do_playerdata"))
    alice.press("F4", until=alice.said("ServerMode : running"))
    bob.press("Control_L", until=alice.said(r"do_bombdata \S+ Player: 1"))
    alice.says("player_died .* - bob")


def test_bzflag(alice, bob):
    """The game's own list stays empty on a veth too."""
    alice.start("bzfs -p 5154 -d -d -printscore")
    alice.says("listening on")
    bob.start("bzflag -window 320x240 -mute bob@alice")
    alice.says(r"Player bob \[0\] has joined from 10\.0\.0\.2")
    alice.says("inbound UDP up")
    # He appears, and starts the five seconds to his tank's self-destruction.
    bob.press("i i i Delete", until=alice.said(r"0-1 bob"), patience=8)


def test_chocolate_doom(alice, bob):
    alice.start(DOOM_HOST)
    alice.says("D_InitNetGame: Connected")
    bob.start(DOOM_GUEST)
    bob.says(r"D_InitNetGame: Connected to 10\.0\.0\.1")
    bob.says(r"player 2 of 2 \(2 nodes\)")
    desks, games = (alice.desk, bob.desk), (alice.game, bob.game)
    bob.wait_for(lambda: play_doom(desks, games))
    assert_same_doom_match(desks, games)


def test_freeciv(alice, bob):
    network_game, first_server, connect, start = (510, 412), (160, 130), (620, 502), (668, 527)
    close, turn_done = (576, 332), (190, 316)
    alice.start("freeciv-server")
    alice.says("Now accepting new client connections")
    bob.start("freeciv-gtk3.22 -P none -n bob")
    bob.wait_for(bob.shows(400, 250, 0xC5A30E))  # the main menu
    bob.click(network_game, until=bob.shows(138, 122, 0x000000, 40, 16))  # a name in the list
    bob.hesitate()
    bob.click(first_server, connect, until=alice.said("bob has connected from"))
    bob.wait_for(bob.shows(650, 87, 0xFF0000))  # his colour
    bob.click(start, until=alice.said("Starting game"))
    bob.wait_for(bob.shows(400, 250, 0xF6F5F4))  # the welcome
    bob.click(close, turn_done, until=alice.said("Game saved as freeciv-T0002"))


def test_frozen_bubble(alice, bob):
    white = 0xFEFEFE
    for player, name in (alice, "alice"), (bob, "bob"):
        player.start(f"frozen-bubble --no-sound --no-fullscreen --private --my-nick {name}")
    for player in alice, bob:
        player.wait_for(player.shows(100, 150, 0x9E2E7F))  # the main menu
    alice.press("Down Down Return", until=alice.shows(100, 150, 0x673A06))  # LAN game
    alice.wait_for(alice.shows(80, 46, white, 100, 14))  # "Create new game"
    alice.press("Down Return", until=alice.shows(80, 94, white, 100, 14))
    bob.press("Down Down Return", until=bob.shows(100, 150, 0x673A06))
    bob.wait_for(bob.shows(110, 30, white, 60, 14))  # "lan-alice"
    bob.hesitate()
    bob.press("Return", until=bob.said("-gs 10.0.0.1:1511"))
    bob.wait_for(bob.shows(80, 62, white, 100, 14))  # "Join game: alice"
    bob.press("Down Down Return", until=alice.shows(80, 110, white, 80, 14))  # "Start game!"
    alice.press("Down Down Down Down Return", until=alice.said(r"running games increments to: 1 \(2 players"))
    alice.wait_for(alice.shows(157, 374, 0x331B0C))  # the tip of his launcher
    bob.press("Left Left Left", until=alice.shows(157, 374, 0xF3EADA))


def test_hunt(alice, bob):
    alice.start_on_terminal("hunt -n alice -t 1")
    alice.wait_for(alice.reads("Enter letter"))  # her new server answers on two addresses
    alice.enter("a", until=alice.reads("Ammo"))
    bob.start_on_terminal("hunt -n bob -t 2")
    bob.wait_for(bob.reads(r"\+alice"))
    bob.enter("s", until=alice.reads(r"\*bob"))  # he scans


def test_netris(alice, bob):
    """The game has no search."""
    alice.start_on_terminal("netris -w -s 1 -i 100")
    alice.wait_for(alice.listens_on_tcp(9284))
    bob.start_on_terminal("netris -c alice -s 1 -i 100")
    bob.wait_for(bob.reads(r"Playing \S+@alice"))
    bob.enter("mmjjjjjj ", until=alice.reads(r"\| \|\[\].*\n\+-"))  # a piece in the corner of his well


def test_openarena(alice, bob):
    alice.start("openarena-server +set dedicated 1 +map oa_dm1")
    alice.says("AAS initialized")
    video = "+set r_mode 3 +set r_fullscreen 0 +set com_maxfps 15 +set s_initsound 0"
    bob.start(f"openarena {video} +set com_introplayed 1 +set ui_setupchecked 1 +set name bob +bind k kill")
    bob.wait_for(bob.shows(380, 110, 0xC3DDE7, 40, 50))  # the main menu
    bob.press("Down Return", until=bob.said("Scanning for servers on the local network"))
    bob.wait_for(bob.shows(640, 250, 0x00FF00, 24, 16))  # the server's ping
    bob.hesitate()
    bob.press("Down Down Down Down Return", until=alice.said("ClientConnect: 0"))  # Fight
    alice.says("ClientBegin: 0")
    bob.press("k", until=alice.said("bob killed bob by MOD_SUICIDE"))


def test_openttd(alice, bob):
    alice.start(openttd(alice.desk, "player1") + OPENTTD_HOST)
    alice.says("Map generated, starting game")
    bob.start(openttd(bob.desk, "player2") + OPENTTD_GUEST)
    start_a_company(bob.desk, alice.game, bob.game)


def test_pioneers(party, alice, bob):
    if isinstance(party, VethParty):
        pytest.skip("it needs an Avahi for each player, which only relan starts")
    replace_run()
    alice.start(PIONEERS_HOST)
    bob.start(PIONEERS_GUEST)
    play_pioneers(bob.desk, alice.game)


def test_teeworlds(alice, bob):
    alice.start(TEEWORLDS_HOST)
    alice.says("server name is")
    bob.start(TEEWORLDS_GUEST)
    play_teeworlds(bob.desk, alice.game, bob.game)


def test_tetrinet(alice, bob):
    """The game has no search."""
    client = "tetrinet-client -log log alice localhost"
    alice.write("host.sh", f"tetrinet-server &\nfor try in $(seq 100); do {client}; sleep 0.1; done\n")
    alice.write("log", "")
    alice.start_on_terminal("sh host.sh")

    def logged(text):
        return lambda: text in (alice.desk.folder / "log").read_bytes()

    alice.wait_for(logged(b"<<< playernum 1"))
    bob.start_on_terminal("tetrinet-client bob alice")
    alice.wait_for(logged(b"<<< playerjoin 2 bob"))
    alice.enter("/start\n", until=logged(b"<<< newgame"))
    f1 = "\x1bOP"
    bob.enter(f1 + " ", until=logged(b"<<< f 2 "))  # he drops a piece, and she gets his new field


def test_tuxmath(alice, bob):
    network_game, run_server, join_game = (400, 212), (400, 150), (400, 298)
    for player in alice, bob:
        player.start("tuxmath -w --nosound")
    for player in alice, bob:
        player.wait_for(player.shows(260, 130, 0x1745D1))  # the main menu
        player.click(network_game, until=player.shows(300, 130, 0x0832B2))
    asks_for_a_name = 300, 130, 0x343686
    alice.click(run_server, until=alice.shows(*asks_for_a_name))
    alice.press("a Return", until=alice.shows(300, 400, 0x50518F))
    alice.press("Return", until=alice.said("Waiting for clients"))  # takes the lesson "Number Typing"
    bob.click(join_game, until=bob.shows(*asks_for_a_name))
    bob.press("b Return", until=bob.shows(300, 130, 0x575C8B))
    yellow = 0xFEFE01
    bob.press("Return", until=bob.shows(0, 52, yellow, 20, 16))  # "b: 0"
    # The list of scores comes from the server, and his score grows to more digits.
    guesses = " ".join(f"{number} Return" for number in range(10))
    bob.press(guesses, until=bob.shows(36, 52, yellow, 24, 16))


def test_widelands(alice, bob):
    host_game, change_map, crater, ok = (625, 342), (625, 456), (130, 260), (700, 547)
    first_game, join_game = (100, 128), (625, 235)
    for player, name in (alice, "alice"), (bob, "bob"):
        player.start(f"widelands --homedir=. --verbose --nosound --xres=800 --yres=600 --nickname={name}")
    button = 0x362B1B
    alice.press("space p", until=alice.shows(520, 342, button))  # LAN / Direct IP
    alice.click(host_game, until=alice.shows(520, 456, button))
    bob.press("space p", until=bob.said("Received GAME packet"))
    bob.hesitate()
    bob.click(first_game, join_game, until=alice.said("Client 0: welcome"))
    alice.click(change_map, until=alice.shows(400, 15, 0x0B2A33))
    alice.click(crater, until=alice.said("load_map_for_render.. for 'Crater'"))
    alice.click(ok, until=bob.said("SETTING_MAP 'Crater'"))
    bob.click((55, 152), (120, 223), until=alice.shows(55, 150, 0xA21A00))  # he takes the red seat
    alice.click((55, 120), (120, 155), until=alice.shows(55, 120, 0x1D2F65))
    alice.click(ok, until=alice.said("Host.: Client 0: Time"))
    alice.says(r"comparing syncreports for time [3-9]\d{3}")
    assert not alice.said("(?i)lost sync|desync")()
