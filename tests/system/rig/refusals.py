"""Checks how relan reports that it cannot start a game."""

GAME = ["--", "echo", "the game started"]


def assert_refuses(relan, status, *phrases):
    """Asserts the exit status, that the game did not run, and one printable message with all `phrases`."""
    assert relan.wait() == status
    assert relan.stdout == ""
    assert relan.stderr.startswith("relan: ") and relan.stderr.count("relan: ") == 1
    assert all(line.isprintable() for line in relan.stderr.split("\n"))
    for phrase in phrases:
        assert phrase in relan.stderr
