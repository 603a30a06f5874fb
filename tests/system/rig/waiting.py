"""Polling waits. Tests wait for a condition, with a timeout so long that only a hang reaches it."""

import time

PATIENCE = 30.0


def wait_until(condition, what, patience=PATIENCE, pause=0.005):
    """Polls `condition` and returns its first true value. Fails the test after `patience` seconds."""
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause)
    return value


def holds_within(seconds, condition, pause=0.005):
    """Returns whether `condition` becomes true in time. Unlike wait_until(), a timeout is no failure."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() >= deadline:
            return False
        time.sleep(pause)
    return True
