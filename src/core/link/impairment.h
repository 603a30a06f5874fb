// Adds artificial delay, jitter and loss to links, for testing a game under bad conditions.
#pragma once

#include "core/link/network.h"

namespace relan::link {

// The settings apply to each direction separately.
struct Impairment {
  // With larger values, the relay's answers would arrive so late that the link would count as down.
  static constexpr Duration kMaxDelay = std::chrono::milliseconds(1000);
  static constexpr Duration kMaxJitter = std::chrono::milliseconds(500);
  // Bytes delayed in one direction before the link applies backpressure.
  static constexpr size_t kMaxHeld = 1 * kMiB;

  Duration delay{};
  Duration jitter{};              // maximum extra delay. Messages stay in order, as on TCP
  uint32_t loss_per_million = 0;  // of droppable messages (datagrams), which need relan's own relay
};

// Returns `network` with impaired links. The result has no UDP socket, since traffic on a UDP path would
// escape the impairments. Returns `network` unchanged if all settings are zero.
Network impair(Network network, const Impairment& impairment, uint64_t seed);

}  // namespace relan::link
