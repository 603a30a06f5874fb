#pragma once

#include "core/bytes/message_queue.h"
#include "core/room/protocol.h"

namespace relan::room {

// `bytes` stays valid until the next push() or trim() of the queue that returned the message.
struct QueuedMessage {
  ByteView bytes;
  Class message_class = Class::kOrdered;
  Time since;  // when the message was queued
};

// A MessageQueue that stores each message's class and enqueue time in a header before the message.
class TimedQueue : private MessageQueue {
 public:
  using MessageQueue::count, MessageQueue::empty, MessageQueue::trim;

  void push(Parts message, Class message_class, Time now) {
    std::array<uint8_t, kHeaderSize> header{static_cast<uint8_t>(message_class)};
    std::memcpy(&header[kTimeOffset], &now, sizeof now);
    MessageQueue::push(header, message);
  }

  [[nodiscard]] QueuedMessage front() const { return unpack(MessageQueue::front()); }
  QueuedMessage read(size_t& position) const { return unpack(MessageQueue::read(position)); }
  QueuedMessage pop() { return unpack(take()); }

  // Includes the per-message overhead, so that a byte limit also bounds the number of tiny messages.
  [[nodiscard]] size_t bytes() const { return cost(); }

 private:
  static constexpr size_t kTimeOffset = 4;
  static constexpr size_t kHeaderSize = kTimeOffset + sizeof(Time);

  static QueuedMessage unpack(ByteView stored) {
    Duration::rep since = 0;
    std::memcpy(&since, &stored[kTimeOffset], sizeof since);
    return {stored.subspan(kHeaderSize), static_cast<Class>(stored[0]), Time(Duration(since))};
  }
};

}  // namespace relan::room
