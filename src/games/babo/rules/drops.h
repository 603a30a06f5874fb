// Reasons for which the Babo server drops a message or a client, and their counter names.
#pragma once

#include <string_view>

#include "core/bytes/counters.h"

namespace relan::babo {

enum class Drop : uint8_t {
  kUnknownMessage,
  kShortMessage,
  kOthersSlot,      // the message names another player as its sender
  kBeforePassword,  // sent before the game's password
  kBadWeapon,
  kTooManyProjectiles,
  kInputOverflow,   // a client has too many unread messages
  kTooManyWaiting,  // too many connections await admission
  kOutputOverflow,
  kTimeLost,    // frames were skipped after a stall
  kRowRefused,  // another server's entry for the game list was rejected
  kNetlogOverflow,
  kFlooding,   // the player's send budget is used up
  kOverShare,  // the client made way, because its address held more than its share
  kCount,
};

constexpr std::string_view name(Drop drop) {
  constexpr std::array<std::string_view, static_cast<size_t>(Drop::kCount)> kNames{
      "unknown_message",      "short_message",   "others_slot",      "before_password", "bad_weapon",
      "too_many_projectiles", "input_overflow",  "too_many_waiting", "output_overflow", "time_lost",
      "row_refused",          "netlog_overflow", "flooding",         "over_share"};
  return kNames[static_cast<size_t>(drop)];
}

using Drops = Counters<Drop>;

}  // namespace relan::babo
