// Checks that the copy of any X authority file is well formed, and has the cookies under the new host name.
#include "apps/launcher/linux/x_authority.h"
#include "core/bytes/reader.h"
#include "core/bytes/text.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::x_authority_fuzz {
namespace {

// Returns the number of whole entries for the local host `name`. Sets `is_whole` if no entry is cut off.
size_t count_cookies(ByteView file, std::string_view name, bool& is_whole) {
  size_t count = 0;
  Reader reader(file);
  while (reader.ok() && reader.remaining() > 0) {
    const bool is_local = reader.u16() == 256;
    const std::string_view address = text_of(reader.bytes(reader.u16()));
    for (int field = 0; field < 3; ++field) reader.bytes(reader.u16());
    if (reader.ok() && is_local && address == name) ++count;
  }
  is_whole = reader.ok();
  return count;
}

void body(ByteView input) {
  bool is_whole = false;
  const size_t count = count_cookies(input, "desk", is_whole);
  const auto copy = launcher::rename_x_authority(text_of(input), "desk", "alice");
  check(copy.has_value() == (count > 0));
  if (copy) check(count_cookies(bytes_of(*copy), "alice", is_whole) == count && is_whole);
}

Bytes sample(Random& random) {
  Bytes file;
  for (size_t i = random.below(4); i > 0; --i) {
    file = test::join({file, test::hex(random.pick({"01 00", "01 00", "00 00", "ff ff"}))});
    for (const char* field : {random.pick({"desk", "alice", ""}), "0", "MIT-MAGIC-COOKIE-1", "secret"}) {
      file.push_back(0);
      append_counted(file, bytes_of(std::string_view(field)));
    }
  }
  return file;
}

const Target kTarget("x_authority", body, sample);

}  // namespace
}  // namespace relan::fuzz::x_authority_fuzz
