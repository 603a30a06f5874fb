// Fuzzes LiftedBans with lines of records, and compares it with a plain set of the ids near zero.
#include "apps/relay/admin/lifted_bans.h"
#include "core/bytes/text.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::lifted_bans_fuzz {
namespace {

using admin::hex_id;
using admin::LiftedBans;

constexpr uint64_t kReach = 12;  // the ids that are compared lie this far on either side of zero

void body(ByteView input) {
  LiftedBans all;
  std::set<uint64_t> expected;
  for (std::string_view text = text_of(input); !text.empty();) {
    const std::string_view record = take_until(text, '\n');
    LiftedBans alone;
    const bool is_valid = alone.add(record);
    check(alone.records().size() == (is_valid ? 1 : 0));
    const auto before = all.records();
    const bool is_new = all.add(record);
    check(is_new == (all.records() != before));
    for (uint64_t id = 0 - kReach; id != kReach; ++id) {
      if (alone.contains(hex_id(id))) expected.insert(id);
    }
  }
  LiftedBans copy;
  for (const std::string& record : all.records()) check(copy.add(record));
  check(copy.records() == all.records());
  for (uint64_t id = 0 - kReach; id != kReach; ++id)
    check(copy.contains(hex_id(id)) == expected.contains(id));
  // Neighbours share a record, so no record starts right after an id that is lifted.
  for (const std::string& record : all.records()) {
    for (const uint64_t id : expected) check(id == UINT64_MAX || !record.starts_with(hex_id(id + 1)));
  }
}

Bytes sample(Random& random) {
  std::string text = "imported\n";
  for (int i = 0; i < 8; ++i) {
    const uint64_t first = random.between(0, 2 * kReach) - kReach;
    const uint64_t length = random.between(0, 3);
    text += hex_id(first) + (length == 0 ? "" : "-" + hex_id(first + length)) + "\n";
  }
  return test::copy(bytes_of(text));
}

const Target kTarget("lifted_bans", body, sample);

}  // namespace
}  // namespace relan::fuzz::lifted_bans_fuzz
