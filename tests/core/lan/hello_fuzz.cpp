// No hello and no text may produce a name that is unsafe as a host name.
#include "core/lan/names.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::hello_fuzz {
namespace {

void check_name(const std::string& name) {
  check(lan::is_valid_name(name) && is_printable_ascii(name) &&
        name.find_first_of(" .#:") == std::string::npos);
  check(lan::parse_hello(lan::encode_hello(name)) == name);
  check(lan::is_valid_name(lan::numbered_name(name, static_cast<room::Index>(name.back() * 2))));
}

void body(ByteView input) {
  if (const auto name = lan::parse_hello(input)) check_name(*name);
  check_name(lan::make_valid_name(text_of(input)));
}

Bytes sample(Random& random) {
  std::string name = "n";
  for (size_t i = random.below(lan::kMaxNameLength); i > 0; --i) {
    name += random.pick({'a', 'Z', '0', '-', '_'});
  }
  return test::join({lan::encode_hello(name), random.bytes(random.below(3))});
}

const Target kTarget("hello", body, sample);

}  // namespace
}  // namespace relan::fuzz::hello_fuzz
