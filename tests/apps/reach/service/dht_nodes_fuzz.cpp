// RELAN_DHT and the file of remembered nodes give a bounded list of hosts with ports, or a printable reason.
#include "apps/reach/service/dht_nodes.h"

#include "support/fuzz_target.h"

namespace relan::fuzz::dht_nodes_fuzz {
namespace {

void body(ByteView input) {
  const auto parsed = reach::parse_dht_nodes(text_of(input));
  if (const auto* problem = std::get_if<std::string>(&parsed)) return check(is_printable(*problem));
  check(!std::get<0>(parsed).empty() && std::get<0>(parsed).size() <= reach::kMaxDhtNodes);
  for (const link::HostPort& node : std::get<0>(parsed))
    check(is_printable_ascii(node.host) && node.port > 0);
}

Bytes sample(Random& random) {
  std::string text;
  for (size_t i = random.below(40); i > 0; --i)
    text.append(random.pick({"dht.test:6881", "192.0.2.1:1"})).append(random.pick({",", ", ", "\r\n"}));
  return test::copy(bytes_of(text));
}

const Target kTarget("dht_nodes", body, sample);

}  // namespace
}  // namespace relan::fuzz::dht_nodes_fuzz
