#pragma once

#include <cstring>

#include "core/bytes/byte_queue.h"

namespace relan {

// A FIFO of length-prefixed messages in one buffer. The queue is unbounded: its owner must enforce a limit.
class MessageQueue {
 public:
  static constexpr size_t kOverhead = sizeof(uint32_t);  // bytes of one length prefix

  // Appends one message, made of `head` followed by `rest`.
  void push(ByteView head, Parts rest = {}) {
    const auto size = static_cast<uint32_t>(head.size() + total_size(rest));
    std::memcpy(bytes_.extend(kOverhead).data(), &size, kOverhead);
    bytes_.append(head);
    bytes_.append(rest);
    ++count_;
  }

  // Returns the message at byte offset `position` from the front, and advances `position` to the next.
  ByteView read(size_t& position) const {
    require(position < cost());
    uint32_t size = 0;
    std::memcpy(&size, bytes_.view().data() + position, kOverhead);
    position += kOverhead + size;
    return bytes_.view().subspan(position - size, size);
  }

  [[nodiscard]] ByteView front() const {
    size_t position = 0;
    return read(position);
  }

  // Removes and returns the first message. The view stays valid until the next push(), pop() or trim().
  ByteView take() {
    const ByteView message = front();
    bytes_.consume(kOverhead + message.size());
    --count_;
    return message;
  }

  // Discards the first message, and frees a large buffer if that empties the queue.
  void pop() {
    take();
    if (empty()) trim(64 * kKiB);
  }

  // Returns the first message's size. Copies and pops the message only if it fits `buffer`.
  size_t pop_into(MutableBytes buffer) {
    const ByteView message = front();
    if (message.size() > buffer.size()) return message.size();
    std::memcpy(buffer.data(), message.data(), message.size());
    pop();
    return message.size();
  }

  void trim(size_t keep_capacity = 0) { bytes_.trim(keep_capacity); }

  [[nodiscard]] bool empty() const { return count_ == 0; }
  [[nodiscard]] size_t count() const { return count_; }
  // Bytes queued, without and with the length prefixes.
  [[nodiscard]] size_t payload() const { return cost() - count_ * kOverhead; }
  [[nodiscard]] size_t cost() const { return bytes_.size(); }

 private:
  ByteQueue bytes_;
  size_t count_ = 0;
};

}  // namespace relan
