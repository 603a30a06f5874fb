#include "apps/relay/admin/lifted_bans.h"

#include <fmt/core.h>

#include <array>

#include "core/bytes/reader.h"
#include "core/bytes/text.h"

namespace relan::admin {
namespace {

constexpr size_t kIdDigits = 16;

std::optional<uint64_t> parse_hex_id(std::string_view text) {
  std::array<uint8_t, kIdDigits / 2> bytes{};
  return parse_hex(text, bytes) ? std::optional(Reader(bytes).u64()) : std::nullopt;
}

}  // namespace

std::string hex_id(uint64_t id) { return fmt::format("{:016x}", id); }

bool LiftedBans::add(std::string_view record) {
  if (const auto id = parse_hex_id(record)) return add_range(*id, *id);
  if (record.size() <= kIdDigits) return others_.emplace(record).second;
  const auto first = parse_hex_id(take_until(record, '-'));
  const auto last = parse_hex_id(record);
  return first && last && *first <= *last && add_range(*first, *last);
}

bool LiftedBans::add_range(uint64_t first, uint64_t last) {
  if (covers(first, last)) return false;
  // Absorb every range that overlaps or touches the new one, from the highest down.
  auto next = ranges_.upper_bound(last == UINT64_MAX ? last : last + 1);
  while (next != ranges_.begin() && (first == 0 || std::prev(next)->second >= first - 1)) {
    first = std::min(first, std::prev(next)->first);
    last = std::max(last, std::prev(next)->second);
    next = ranges_.erase(std::prev(next));
  }
  ranges_.emplace(first, last);
  return true;
}

bool LiftedBans::covers(uint64_t first, uint64_t last) const {
  const auto next = ranges_.upper_bound(first);
  return next != ranges_.begin() && std::prev(next)->second >= last;
}

bool LiftedBans::contains(std::string_view id) const {
  const auto number = parse_hex_id(id);
  return number ? covers(*number, *number) : others_.contains(id);
}

std::set<std::string> LiftedBans::records() const {
  std::set<std::string> records(others_.begin(), others_.end());
  for (const auto& [first, last] : ranges_)
    records.insert(first == last ? hex_id(first) : hex_id(first) + "-" + hex_id(last));
  return records;
}

}  // namespace relan::admin
