"""A game of Teeworlds between a dedicated server and a player at a Desk."""

TEEWORLDS_HOST = ["teeworlds-server", "sv_name lan-test", "sv_register 0", "sv_map dm1"]
TEEWORLDS_GUEST = (
    "teeworlds;player_name player2;gfx_fullscreen 0;gfx_screen_width 640;gfx_screen_height 480;snd_enable 0;"
    "cl_show_welcome 0;cl_skip_start_menu 1;cl_show_menu_map 0;ui_browser_page 6;bind k kill"
).split(";")


def play_teeworlds(desk, host, guest):
    """Has player2, at `desk`, join the first server on the Local page and press a key.

    The guest searches only once, so start it after the host has said "server name is".
    """
    guest.says(r"\[client\]: version")
    entered = r"player has entered the game\. ClientID=0 addr=10\.0\.0\.2:"
    desk.act_until("sleep 1 key Down sleep 0.5 key Return", host, entered)
    desk.act_until("keydown k sleep 0.2 keyup k", host, "kill killer='0:0:player2' victim='0:0:player2'")
