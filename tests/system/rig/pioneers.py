"""A game of Pioneers between a console server with one computer player, and a player at a Desk."""

from .desktop import clicks

# The server looks for the computer player on the PATH. That player writes the log of the game.
PIONEERS_HOST = "env PATH=/usr/games pioneers-server-console -P 2 -c 1".split()
PIONEERS_GUEST = "pioneers -n carol".split()


def play_pioneers(desk, host):
    """Has carol, at `desk`, join the game in her Avahi list and build a settlement."""
    join, settlement = (495, 254), (505, 60)
    desk.act_until(clicks(join), host, r"Player \d is now carol")
    host.says("[Ss]etup for carol")
    # The computer may have built first, but cannot have blocked both corners.
    desk.act_until(clicks(settlement, (321, 316), (369, 398)), host, "carol built a settlement")
