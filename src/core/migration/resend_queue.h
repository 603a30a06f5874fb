#pragma once

#include <deque>
#include <utility>

#include "core/bytes/bytes.h"

namespace relan::migration {

// Numbers our messages of one class to one peer, and keeps each until the peer has confirmed it. A relay that
// dies loses the messages that it has acknowledged but not delivered.
class ResendQueue {
 public:
  // Each message counts this much more than its size.
  static constexpr size_t kOverhead = 64;

  void push(Parts message) {
    Bytes& kept = messages_.emplace_back();
    kept.reserve(total_size(message));
    for (const ByteView part : message) kept.insert(kept.end(), part.begin(), part.end());
    unsent_bytes_ += cost(kept);
  }

  // Returns the oldest message that is not yet sent, or null.
  [[nodiscard]] const Bytes* unsent() const { return sent_ < messages_.size() ? &messages_[sent_] : nullptr; }
  void mark_sent() {
    const size_t bytes = cost(messages_[sent_++]);
    unsent_bytes_ -= bytes;
    sent_bytes_ += bytes;
  }

  // Forgets the sent messages among the first `count`.
  void confirm(uint64_t count) {
    while (first_ < count && sent_ > 0) pop();
  }
  // Forgets the oldest sent messages, down to `limit` bytes.
  void trim(size_t limit) {
    while (sent_bytes_ > limit) pop();
  }
  // Counts all messages as not yet sent.
  void rewind() {
    sent_ = 0;
    unsent_bytes_ += std::exchange(sent_bytes_, 0);
  }

  [[nodiscard]] uint64_t first_unsent() const { return first_ + sent_; }
  [[nodiscard]] size_t unsent_bytes() const { return unsent_bytes_; }

 private:
  static size_t cost(const Bytes& message) { return message.size() + kOverhead; }

  void pop() {
    sent_bytes_ -= cost(messages_.front());
    messages_.pop_front();
    ++first_;
    --sent_;
  }

  std::deque<Bytes> messages_;
  uint64_t first_ = 0;  // the number of the front
  size_t sent_ = 0;     // how many of messages_
  size_t sent_bytes_ = 0;
  size_t unsent_bytes_ = 0;
};

}  // namespace relan::migration
