"""The line between a router and the lab's internet, with its delay, loss and rate limit.

A thread carries the packets between two TUN devices, because not every kernel has netem. The thread shares
Python's lock, so keep the rest of the process idle while timing.
"""

import fcntl
import os
import random
import select
import struct
import threading
import time
from collections import Counter, deque

TUNSETIFF, IFF_TUN_NO_PI = 0x400454CA, 0x1001
MAX_PACKETS_IN_FLIGHT = 10000


class RandomLoss:
    """Loses each packet with the same chance."""

    def __init__(self, dice, share):
        self._dice, self._share = dice, share

    def strikes(self, _now):
        return self._dice.random() < self._share


class BurstLoss:
    """Loses every packet during bursts of `seconds`, which come at random and fill `share` of the time."""

    def __init__(self, dice, share, seconds):
        self._dice, self._seconds = dice, seconds
        self._mean_gap = seconds * (1 - share) / share
        self._start = time.monotonic() + self._gap()

    def _gap(self):
        return self._dice.expovariate(1 / self._mean_gap)

    def strikes(self, now):
        while now >= self._start + self._seconds:
            self._start += self._seconds + self._gap()
        return now >= self._start


class Direction:
    """One direction of a line: a queue in front of a rate limit, then loss, then delay."""

    def __init__(self, source, sink, delay):
        self.source, self._sink, self._delay = source, sink, delay
        self.loss = None
        self.bits_per_second, self.queue_seconds = float("inf"), 0.0
        self.drops = Counter()
        self._busy_until = 0.0
        self._in_flight = deque()

    def take(self):
        packet, now = os.read(self.source, 65536), time.monotonic()
        if self._busy_until - now > self.queue_seconds or len(self._in_flight) >= MAX_PACKETS_IN_FLIGHT:
            self.drops["queue_full"] += 1
            return
        self._busy_until = max(self._busy_until, now) + 8 * len(packet) / self.bits_per_second
        if self.loss and self.loss.strikes(now):
            self.drops["loss"] += 1
        else:
            self._in_flight.append((self._busy_until + self._delay, packet))

    def deliver(self):
        """Delivers the packets that are due, and returns when the next one is."""
        while self._in_flight and self._in_flight[0][0] <= time.monotonic():
            os.write(self._sink, self._in_flight.popleft()[1])
        return self._in_flight[0][0] if self._in_flight else float("inf")


def open_tun(node, device):
    """With no offloads, a TUN device gives whole packets with their checksums."""
    with node.entered():
        handle = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(handle, TUNSETIFF, struct.pack("16sH22x", device.encode(), IFF_TUN_NO_PI))
    return handle


class Uplink:
    """Gives `router` the device `wan`, with the public `address`. `delay_ms` applies to each direction."""

    def __init__(self, lab, router, delay_ms):
        self._router, self._seed = router, f"{lab.seed} {router.number}"
        self._addresses = (f"11.{router.number}.0.{last}" for last in range(2, 255))
        self.address = next(self._addresses)
        near, far = open_tun(router, "wan"), open_tun(lab.internet, router.name)
        router.ip(f"address add {self.address}/32 dev wan", "link set wan up", "route add default dev wan")
        lab.internet.ip(
            f"link set {router.name} up", f"route add 11.{router.number}.0.0/24 dev {router.name}"
        )
        if router.subnet.ipv6:
            router.ip("route add ::/0 dev wan")
            lab.internet.ip(f"route add {router.subnet.ipv6}/64 dev {router.name}")
        self.up, self.down = Direction(near, far, delay_ms / 1000), Direction(far, near, delay_ms / 1000)
        self._bell, self._rope = os.pipe()
        self._thread = threading.Thread(target=self._forward, daemon=True)
        self._thread.start()

    def lose(self, share, burst_ms=0):
        """Loses `share` (0 to 1) of the packets in each direction: one by one, or in bursts of `burst_ms`."""
        for name, direction in (("up", self.up), ("down", self.down)):
            dice = random.Random(f"{self._seed} {name}")
            direction.loss = BurstLoss(dice, share, burst_ms / 1000) if burst_ms else RandomLoss(dice, share)

    def limit(self, bits_per_second, queue_ms):
        """Limits the upload, IP headers included. A packet that would wait over `queue_ms` is dropped."""
        self.up.queue_seconds, self.up.bits_per_second = queue_ms / 1000, bits_per_second

    def renumber(self):
        old, self.address = self.address, next(self._addresses)
        self._router.ip(f"address add {self.address}/32 dev wan", f"address delete {old}/32 dev wan")

    def _forward(self):
        directions = {direction.source: direction for direction in (self.up, self.down)}
        while True:
            wait = min(self.up.deliver(), self.down.deliver()) - time.monotonic()
            ready = select.select([self._bell, *directions], [], [], min(max(wait, 0), 60))[0]
            if self._bell in ready:
                return
            for source in ready:
                directions[source].take()

    def close(self):
        os.close(self._rope)
        self._thread.join()
        for handle in (self._bell, self.up.source, self.down.source):
            os.close(handle)
