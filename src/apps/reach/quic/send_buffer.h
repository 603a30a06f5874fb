#pragma once

#include <ngtcp2/ngtcp2.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>

#include "core/bytes/bytes.h"

namespace relan::quic {

// Written bytes, which stay at their address because ngtcp2 points at them until they are acknowledged.
class SendBuffer {
 public:
  void append(ByteView bytes) {
    while (!bytes.empty()) {
      if (end_ == blocks_.size() * kBlock) blocks_.emplace_back();
      const size_t count = std::min(bytes.size(), kBlock - end_ % kBlock);
      std::memcpy(&blocks_.back()[end_ % kBlock], bytes.data(), count);
      end_ += count;
      bytes = bytes.subspan(count);
    }
  }

  // Returns the first unsent bytes: all of them, or more than a packet holds.
  std::array<ngtcp2_vec, 2> front() {
    std::array<ngtcp2_vec, 2> parts{};
    size_t at = sent_;
    for (ngtcp2_vec& part : parts) {
      if (at < end_) part = {&blocks_[at / kBlock][at % kBlock], std::min(end_ - at, kBlock - at % kBlock)};
      at += part.len;
    }
    return parts;
  }

  void mark_sent(size_t count) { sent_ += count; }

  void mark_acknowledged(size_t count) {
    for (acknowledged_ += count; acknowledged_ >= kBlock; acknowledged_ -= kBlock) {
      blocks_.pop_front();
      sent_ -= kBlock;
      end_ -= kBlock;
    }
  }

  [[nodiscard]] size_t unsent() const { return end_ - sent_; }
  [[nodiscard]] size_t size() const { return end_ - acknowledged_; }

 private:
  static constexpr size_t kBlock = 4 * kKiB;

  std::deque<std::array<uint8_t, kBlock>> blocks_;
  // Offsets from the start of the first block.
  size_t acknowledged_ = 0;
  size_t sent_ = 0;
  size_t end_ = 0;
};

}  // namespace relan::quic
