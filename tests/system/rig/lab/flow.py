"""A game's traffic: numbered datagrams at 60 Hz, which the other end echoes."""

import select
import threading
import time

from ..waiting import PATIENCE, holds_within, wait_until

RATE = 60
MAX_DATAGRAMS = 3600 * RATE


class Flow:
    """Sends from the socket `near` to `address` on its own thread, until stop() or close().

    The flow also echoes on the socket `far`, unless a program does that. `trips` maps each number that came
    back to its round trip in seconds. `duplicates` lists the numbers that reached either end again.
    """

    def __init__(self, near, address, far=None, size=100):
        self._near, self._address, self._far, self.size = near, address, far, size
        self._sent_at, self._echoed = [], set()
        self.trips, self.duplicates = {}, []
        self._sending = self._open = True
        self._lock = threading.Lock()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def sent(self):
        return len(self._sent_at)

    def _run(self):
        sockets, due = [each for each in (self._near, self._far) if each], time.monotonic()
        while self._open:
            for ready in select.select(sockets, [], [], max(due - time.monotonic(), 0))[0]:
                self._receive(ready)
            if time.monotonic() >= due:
                due += 1 / RATE
                self._send()

    def _send(self):
        with self._lock:
            if self._sending and self.sent < MAX_DATAGRAMS:
                data = self.sent.to_bytes(self.size, "big")
                self._sent_at.append(time.monotonic())
                self._near.sendto(data, self._address)

    def _receive(self, ready):
        data, sender = ready.recvfrom(65536)
        number = int.from_bytes(data, "big")
        assert len(data) == self.size and number < self.sent, "a datagram that the flow did not send"
        if number in (self.trips if ready is self._near else self._echoed):
            self.duplicates.append(number)
        elif ready is self._near:
            self.trips[number] = time.monotonic() - self._sent_at[number]
        else:
            self._echoed.add(number)
            ready.sendto(data, sender)

    def carries_on(self, count=RATE // 2):
        """Waits for the echoes of `count` datagrams that are yet to be sent."""
        first = self.sent
        wait_until(
            lambda: sum(number in self.trips for number in range(first, self.sent)) >= count,
            f"{count} more echoes",
            PATIENCE + count / RATE,
            pause=1 / RATE,
        )

    def stop(self, patience=5):
        """Stops sending, and returns the numbers whose echo has not come within `patience` seconds."""
        with self._lock:
            self._sending = False
        holds_within(patience, lambda: len(self.trips) == self.sent)
        assert self._thread.is_alive(), "the flow's thread failed"
        return [number for number in range(self.sent) if number not in self.trips]

    def close(self):
        self._open = False
        self._thread.join(PATIENCE)
