"""Every wait is for a condition, with a bound that only a hang reaches."""

import time

PATIENCE = 30.0


def wait_until(condition, what, patience=PATIENCE, pause=0.005):
    """Gives the condition's first true value."""
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause)
    return value


def holds_within(seconds, condition):
    """For a step that is tried again if it did not take."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.005)
    return True
