// Fuzzes the parser of the DHT record's entries: whatever is accepted encodes to the same bytes.
#include "apps/reach/dht/record.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::dht_record_fuzz {
namespace {

void body(ByteView input) {
  const auto entries = dht::parse_entries(input);
  if (entries) check(std::ranges::equal(dht::encode_entries(*entries), input));
}

Bytes sample(Random& random) {
  std::vector<dht::RecordEntry> entries(random.below(dht::kMaxGuestEntries + 2));
  for (dht::RecordEntry& entry : entries) {
    entry = {random.byte(), random.next(), random.byte(),
             random.bytes(random.below(dht::kMaxEntryPayload + 1))};
  }
  return dht::encode_entries(entries);
}

const Target kTarget("dht_record", body, sample);

}  // namespace
}  // namespace relan::fuzz::dht_record_fuzz
