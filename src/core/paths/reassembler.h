#pragma once

#include "core/crypto/replay_window.h"
#include "core/paths/frames.h"
#include "core/room/drops.h"

namespace relan::paths {

// Turns one peer's data frames into datagrams. Joins fragments, and returns each datagram once, however often
// and on whichever paths its frames arrive.
class Reassembler {
 public:
  // Beyond this many incomplete datagrams, the oldest is dropped.
  static constexpr size_t kMaxIncomplete = 16;

  // Returns the datagram that the frame completes, which is valid until the next call.
  std::optional<ByteView> handle(const DataFrame& frame, room::Drops& drops);

 private:
  struct Incomplete {
    uint64_t number = 0;
    uint8_t fragments = 0;
    unsigned missing = 0;  // one bit for each fragment
    Bytes data;
  };

  crypto::ReplayWindow delivered_;
  std::vector<Incomplete> incomplete_;  // oldest first
  Bytes completed_;
};

}  // namespace relan::paths
