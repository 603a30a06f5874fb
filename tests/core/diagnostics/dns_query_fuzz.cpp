// An arbitrary DNS query must produce a name of bounded size, and a printable hint.
#include "apps/launcher/common/messages.h"
#include "core/diagnostics/advisor.h"
#include "core/diagnostics/dns_query.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::dns_query_fuzz {
namespace {

void body(ByteView input) {
  const auto name = diagnostics::internet_name_in(input);
  check(!name || (name->size() < 320 && name->find('.') != std::string::npos));
  diagnostics::Advisor advisor(
      [](const diagnostics::Hint& hint) { check(is_printable(launcher::describe(hint))); });
  advisor.observe_external({ipv4(192, 0, 2, 1), diagnostics::kDnsPort}, input);
  advisor.finish(false, Time());
  check(advisor.hints().empty() == !name);
}

Bytes sample(Random& random) {
  Bytes query(12);
  for (size_t i = random.between(1, 8); i > 0; --i)
    append_counted(query, Bytes(random.between(1, 63), random.byte()));
  return test::join({query, test::hex("00 00 01 00 01")});
}

const Target kTarget("dns_query", body, sample);

}  // namespace
}  // namespace relan::fuzz::dns_query_fuzz
