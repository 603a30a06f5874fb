// Joins and splits IPv6 fragments. The room carries whole datagrams, but the largest do not fit the adapter's
// MTU, and a game can ask for a smaller MTU.
#pragma once

#include <deque>

#include "apps/launcher/common/drops.h"
#include "apps/launcher/linux/packet.h"

namespace relan::launcher::packet {

// Joins the fragments that the game's kernel sends. Those of one packet arrive in order.
class Reassembler {
 public:
  // Threads of the game can interleave their packets. Above this number, the oldest packet is dropped.
  static constexpr size_t kMaxIncomplete = 16;

  explicit Reassembler(Drops& drops) : drops_(drops) {}

  static bool is_fragment(ByteView frame);
  // Returns the whole frame if `fragment` is its last part.
  std::optional<Bytes> add(ByteView fragment);

 private:
  struct Incomplete {
    uint32_t id = 0;
    Bytes frame;
  };

  Drops& drops_;
  std::deque<Incomplete> incomplete_;
};

// Splits an IPv6 frame above kMaxFrame, given as `head` and `data`. `id` must differ from recent ones.
std::array<Bytes, 2> split(ByteView head, ByteView data, uint32_t id);

}  // namespace relan::launcher::packet
