// A report quotes what relays and members said. Whatever surrounds a secret, the secret must go.
#include "apps/cli/redaction.h"

#include "support/fuzz_target.h"

namespace relan::fuzz::redaction_fuzz {
namespace {

void body(ByteView input) {
  const std::string around(text_of(input.first(std::min<size_t>(input.size(), 1000))));
  const std::string text = cli::redact(around + "s3cr3t " + around + " 8.8.4.4 " + around, {"s3cr3t"}, "ann");
  check(text.find("s3cr3t") == std::string::npos && text.find(" 8.8.4.4 ") == std::string::npos);
}

Bytes sample(Random& /*random*/) {
  return test::copy(bytes_of("C:\\Users\\ann\\relan\nok    NAT: [2606:4700::1]:9000, 10.0.0.1."));
}

const Target kTarget("redaction", body, sample);

}  // namespace
}  // namespace relan::fuzz::redaction_fuzz
