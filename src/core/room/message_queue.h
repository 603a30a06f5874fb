#pragma once

#include <cstring>

#include "core/bytes/byte_queue.h"
#include "core/bytes/time.h"
#include "core/room/protocol.h"

namespace relan::room {

// A queued message. Its bytes stay valid until the next push to the queue that it came from.
struct Queued {
  ByteView bytes;
  Class message_class = Class::kOrdered;
  Time since;
};

// Messages in the order pushed, stored end to end in one buffer.
class MessageQueue {
 public:
  void push(Parts message, Class message_class, Time now) {
    const Prefix prefix{now.time_since_epoch().count(), static_cast<uint32_t>(total_size(message)),
                        message_class};
    std::memcpy(storage_.extend(sizeof prefix).data(), &prefix, sizeof prefix);
    storage_.append(message);
    ++count_;
  }

  [[nodiscard]] Queued front() const {
    size_t position = 0;
    return read(position);
  }

  // Reads the message at `position`, a count of bytes from the front, and moves on to the next.
  Queued read(size_t& position) const {
    require(position < bytes());
    Prefix prefix{};
    std::memcpy(&prefix, storage_.view().data() + position, sizeof prefix);
    const ByteView message = storage_.view().subspan(position + sizeof prefix, prefix.size);
    position += sizeof prefix + prefix.size;
    return {message, prefix.message_class, Time(Duration(prefix.since))};
  }

  Queued pop() {
    size_t size = 0;
    const Queued message = read(size);
    storage_.consume(size);
    --count_;
    return message;
  }

  void trim(size_t spared = 0) { storage_.trim(spared); }

  [[nodiscard]] bool empty() const { return count_ == 0; }
  [[nodiscard]] size_t count() const { return count_; }
  // Bookkeeping included, so that a limit on this also limits tiny messages.
  [[nodiscard]] size_t bytes() const { return storage_.size(); }

 private:
  struct Prefix {
    Duration::rep since;
    uint32_t size;
    Class message_class;
  };

  ByteQueue storage_;
  size_t count_ = 0;
};

}  // namespace relan::room
