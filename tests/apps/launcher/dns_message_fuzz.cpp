// Checks that a parsed query names only a harmless host, and that its answer is a whole, small message.
#include "apps/launcher/linux/dns_message.h"
#include "core/bytes/reader.h"
#include "core/bytes/text.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::dns_message_fuzz {
namespace {

namespace dns = launcher::dns;

void check_answer(const dns::Query& query, std::span<const Bytes> addresses,
                  std::string_view canonical_name) {
  const Bytes answer = dns::answer(query, dns::Result::kOk, addresses, canonical_name);
  check(answer.size() <= dns::kMaxAnswerSize && !dns::parse_query(answer));
  Reader reader(answer);
  check(reader.u16() == query.id);
  reader.skip(4);
  const size_t records = reader.u16();
  reader.skip(4);
  check(std::ranges::equal(reader.bytes(query.question.size()), query.question));
  size_t found = 0;
  for (size_t i = 0; i < records; ++i) {
    check((reader.u16() & 0x3FFFU) < answer.size());
    if (reader.u16() == query.type) ++found;
    reader.skip(6);
    reader.skip(reader.u16());
  }
  check(reader.ok() && reader.remaining() == 0 && (found > 0) == !addresses.empty());
}

void body(ByteView input) {
  const auto query = dns::parse_query(input);
  if (!query) return;
  check_answer(*query, {}, {});
  if (!query->host) return;
  check(is_printable(*query->host) && query->host->find_first_of(" %/:") == std::string::npos);
  const std::vector<Bytes> addresses(1 + query->id % 50U, Bytes(query->type == 1 ? 4 : 16));
  check_answer(*query, addresses, *query->host);
  check_answer(*query, addresses, "x" + query->host->substr(1));
  check_answer(*query, addresses, text_of(input));
}

Bytes sample(Random& random) {
  Bytes query = test::join({random.bytes(2), test::hex("01 00 00 01 00 00 00 00 00 00")});
  for (size_t i = random.below(5); i > 0; --i)
    append_counted(query, Bytes(random.pick<size_t>({1, 7, 61, 63}), random.pick<uint8_t>({'a', '7', '-'})));
  return test::join({query, Bytes{0, 0, random.pick<uint8_t>({1, 28, 33}), 0, 1}});
}

const Target kTarget("dns_message", body, sample);

}  // namespace
}  // namespace relan::fuzz::dns_message_fuzz
