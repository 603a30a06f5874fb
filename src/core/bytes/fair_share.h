// The rules by which clients share a resource. docs/operators/relay.md lists the resources.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

namespace relan {

// An IPv4 address, or an IPv6 /64. A client without one, such as a client on loopback, has a share of its
// own.
using ShareKey = std::optional<std::array<uint8_t, 16>>;

// This many players behind one address must never meet a limit on that address.
inline constexpr size_t kPlayersPerAddress = 20;

// A resource that is counted in units, such as seats or connections.
struct FairShare {
  enum class Verdict : uint8_t {
    kGranted,
    kTakeFromHeaviest,  // granted, and the address that holds the most loses one unit
    kOverShare,         // refused, because the address holds `most`
    kFull,              // refused, because no other address holds too much
  };

  // `used` is what all addresses hold, `own` what the one that asks holds, and `heaviest` the most that any
  // address holds.
  [[nodiscard]] constexpr Verdict decide(size_t used, size_t own, size_t heaviest) const {
    if (own >= most) return Verdict::kOverShare;
    if (used < total) return Verdict::kGranted;
    return heaviest > guaranteed && heaviest > own + 1 ? Verdict::kTakeFromHeaviest : Verdict::kFull;
  }

  size_t total = 0;
  size_t most = SIZE_MAX;                  // for one address
  size_t guaranteed = kPlayersPerAddress;  // an address with no more than this loses nothing to a newcomer
};

// Returns the element of a short list that must make way for a client from `newcomer`, or end(items) if the
// client must be refused. The list must be full. Of the heaviest address's elements, the one with the highest
// `rank` goes.
template <typename Items, typename KeyOf, typename Rank>
auto choose_displaced(Items& items, const FairShare& share, const ShareKey& newcomer, KeyOf key_of,
                      Rank rank) {
  const auto held_by = [&](const ShareKey& key) {
    return key ? static_cast<size_t>(std::ranges::count(items, key, key_of)) : 0;
  };
  const auto chosen = std::ranges::max_element(
      items, {}, [&](const auto& item) { return std::pair(held_by(key_of(item)), rank(item)); });
  if (chosen == std::ranges::end(items)) return chosen;
  const auto verdict = share.decide(share.total, held_by(newcomer), held_by(key_of(*chosen)));
  return verdict == FairShare::Verdict::kTakeFromHeaviest ? chosen : std::ranges::end(items);
}

// The rule for memory, which cannot be taken back without loss (a dynamic threshold): an address may hold no
// more than is still free, less a reserve of an eighth. So no number of addresses can fill the resource.
constexpr bool fits_memory_share(size_t own, size_t used, size_t total) {
  return own + used <= total - total / 8;
}

}  // namespace relan
