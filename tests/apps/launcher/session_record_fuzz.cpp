// A game writes the records that relan.exe parses. The records that parse must re-encode to the same bytes.
#include "apps/launcher/windows_ipc/session_record.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::session_record_fuzz {
namespace {

void body(ByteView input) {
  Bytes written;
  for (const windows::SessionRecord& record : windows::parse_records(input)) append_record(record, written);
  check(written.size() <= input.size() && std::ranges::equal(written, input.first(written.size())));
}

Bytes sample(Random& random) {
  Bytes records;
  for (size_t i = random.below(4); i > 0; --i)
    windows::append_record({{.id = random.byte(9)}, "name", "", random.bytes(random.below(20))}, records);
  return records;
}

const Target kTarget("session_record", body, sample);

}  // namespace
}  // namespace relan::fuzz::session_record_fuzz
