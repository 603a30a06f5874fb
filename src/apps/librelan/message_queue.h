#pragma once

#include "core/bytes/byte_queue.h"

namespace relan::librelan {

// Whole messages, first in and first out. Its owner states the limits.
class MessageQueue {
 public:
  static constexpr size_t kOverhead = sizeof(uint32_t);

  void push(ByteView message) {
    const auto size = static_cast<uint32_t>(message.size());
    std::memcpy(bytes_.extend(kOverhead).data(), &size, kOverhead);
    bytes_.append(message);
    ++count_;
  }

  [[nodiscard]] ByteView front() const {
    uint32_t size = 0;
    std::memcpy(&size, bytes_.view().data(), kOverhead);
    return bytes_.view().subspan(kOverhead, size);
  }

  void pop() {
    bytes_.consume(kOverhead + front().size());
    if (--count_ == 0) bytes_.trim(64 * kKiB);
  }

  // Gives the first message's size, and moves it out if it fits.
  size_t pop_into(MutableBytes buffer) {
    const ByteView message = front();
    if (message.size() > buffer.size()) return message.size();
    std::memcpy(buffer.data(), message.data(), message.size());
    pop();
    return message.size();
  }

  [[nodiscard]] bool empty() const { return count_ == 0; }
  [[nodiscard]] size_t count() const { return count_; }
  [[nodiscard]] size_t payload() const { return bytes_.size() - count_ * kOverhead; }
  [[nodiscard]] size_t cost() const { return bytes_.size(); }

 private:
  ByteQueue bytes_;
  size_t count_ = 0;
};

}  // namespace relan::librelan
