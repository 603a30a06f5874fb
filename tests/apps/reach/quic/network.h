// A client and a server, joined by a seeded model of a network and driven by a fake clock.
#pragma once

#include <functional>
#include <map>

#include "apps/reach/quic/connection.h"
#include "support/random.h"

namespace relan::test::quic_network {

using namespace std::chrono_literals;
using quic::Connection;
using quic::StreamId;

// Applies to each direction.
struct Path {
  Duration delay = 40ms;
  size_t loss_percent = 0;
  size_t megabits = 0;  // the bottleneck's rate per second, or 0 for none
  Duration max_queue = 200ms;
  Duration jitter{};  // reorders packets
  size_t duplicate_percent = 0;
  Duration timer = 1ms;  // a deadline in the future is rounded up to a multiple
};

class Network {
 public:
  explicit Network(Path initial = {}, uint64_t seed = 1) : path(initial), random(seed) {}

  // Calls `step` after every event until it returns true. Returns false if `limit` passes first.
  bool run(Duration limit, const std::function<bool()>& step) {
    const Time end = now + limit;
    for (size_t turns_at_once = 0;;) {
      const bool done = step();
      flush(client, 0);
      flush(server, 1);
      if (done || now >= end) return done;
      Time next = std::min({end, wake_time(client), wake_time(server)});
      if (!packets_.empty()) next = std::min(next, packets_.begin()->first);
      turns_at_once = next > now ? 0 : turns_at_once + 1;
      require(turns_at_once < 10'000);  // a deadline that stays in the past would be a busy loop
      now = std::max(now, next);
      while (!packets_.empty() && packets_.begin()->first <= now) {
        const auto node = packets_.extract(packets_.begin());
        (node.mapped().first == 0 ? server : client).handle_packet(node.mapped().second, now);
      }
    }
  }

  void wait(Duration time) {
    run(time, [] { return false; });
  }

  Path path;
  Random random;
  Time now;
  Connection client{Connection::Role::kClient, [this](MutableBytes out) { random.fill(out); }, now};
  Connection server{Connection::Role::kServer, [this](MutableBytes out) { random.fill(out); }, now};
  std::vector<Duration> queue_delays;  // of the client's packets at the bottleneck

 private:
  [[nodiscard]] Time wake_time(const Connection& end) const {
    const Time due = end.next_deadline();
    if (due == kNever || due <= now) return due;
    return Time((due.time_since_epoch() + path.timer - 1us) / path.timer * path.timer);
  }

  void flush(Connection& from, size_t side) {
    while (const auto packet = from.poll_packet(now)) {
      require(packet->size() <= quic::kMaxPacket);
      Time leaves = now;
      if (path.megabits > 0) {
        leaves = std::max(now, busy_until_[side]);
        if (leaves - now > path.max_queue) continue;
        if (side == 0) queue_delays.push_back(leaves - now);
        busy_until_[side] = leaves += Duration(packet->size() * 8 / path.megabits);
      }
      if (random.below(100) < path.loss_percent) continue;
      for (int copies = random.below(100) < path.duplicate_percent ? 2 : 1; copies > 0; --copies) {
        const Duration jitter(random.below(static_cast<size_t>(path.jitter.count()) + 1));
        packets_.emplace(leaves + path.delay + jitter,
                         std::pair(side, Bytes(packet->begin(), packet->end())));
      }
    }
  }

  std::multimap<Time, std::pair<size_t, Bytes>> packets_;  // by arrival, with the sending side
  std::array<Time, 2> busy_until_{};
};

}  // namespace relan::test::quic_network
