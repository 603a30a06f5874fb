#pragma once

#include <optional>
#include <vector>

#include "core/room/drops.h"
#include "core/room/timed_queue.h"

namespace relan::room {

// Priority queue of the messages waiting for one link: datagrams (droppable messages) first, then ordered
// messages, then bulk (stream data and downloads). Used by both the relay and the client. The queue drops
// excess datagrams; the owner must limit the other classes.
class SendQueue {
 public:
  // Holds a burst of sixteen of the largest UDP datagrams.
  static constexpr size_t kMaxDatagramBytes = 1 * kMiB;
  // A game is better served by the next datagram than by one this old.
  static constexpr Duration kMaxDatagramAge = std::chrono::milliseconds(300);

  enum class Allowed : uint8_t { kAll, kAllButBulk, kDatagrams };  // the classes that pop() may return

  explicit SendQueue(Drops& drops) : drops_(drops) {}

  // Datagrams and bulk wait in per-peer lanes that are served round-robin, so that one peer's flood or
  // download does not delay another's traffic. Order is kept within a lane.
  void push(Class message_class, Index lane, Parts message, Time now);

  // Queues a JOIN, AWAY or BACK, or a member's key. No later message overtakes it, not even a datagram.
  void push_join(Parts message, Time now);
  // Queues a LEAVE behind all messages in the leaver's lanes.
  void push_leave(Index lane, Parts message, Time now);

  std::optional<QueuedMessage> pop(Time now, Allowed allowed = Allowed::kAll);

  // Drop datagrams from a queue that is not being drained.
  void shed_stale(Time now) { shed_before(now - kMaxDatagramAge, Drop::kDatagramStale); }
  void shed_datagrams() { shed_before(kNever, Drop::kDatagramOverflow); }

  // Releases unused storage.
  void trim();

  [[nodiscard]] bool empty() const { return datagrams_.count == 0 && reliable_count() == 0; }
  [[nodiscard]] size_t bytes() const { return datagrams_.bytes + reliable_bytes(); }
  [[nodiscard]] size_t reliable_bytes() const { return ordered_.bytes() + bulk_.bytes; }
  [[nodiscard]] size_t reliable_count() const { return ordered_.count() + bulk_.count; }

 private:
  struct Lanes {
    struct Lane {
      Index index = 0;
      TimedQueue queue;
    };

    TimedQueue& operator[](Index index);
    TimedQueue& next_in_turn();
    TimedQueue& oldest();
    TimedQueue& longest();
    void push(Index index, Parts message, Class message_class, Time now);
    QueuedMessage pop(TimedQueue& queue);

    std::vector<Lane> lanes;
    size_t turn = 0;  // position in `lanes` of the lane served last
    size_t bytes = 0;
    size_t count = 0;
  };

  std::optional<QueuedMessage> pop_datagram(Time now);
  QueuedMessage pop_reliable();
  void shed_before(Time time, Drop reason);

  Drops& drops_;
  TimedQueue ordered_;
  Lanes datagrams_;
  Lanes bulk_;
  Time last_datagram_;        // datagram timestamps are made unique, so that they give the arrival order
  size_t until_join_ = 0;     // ordered messages up to and including the last JOIN
  size_t datagram_lead_ = 0;  // bytes by which datagrams have overtaken waiting reliable messages
};

}  // namespace relan::room
