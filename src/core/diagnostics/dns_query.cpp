#include "core/diagnostics/dns_query.h"

#include "core/bytes/reader.h"
#include "core/bytes/text.h"

namespace relan::diagnostics {
namespace {

constexpr size_t kDnsHeaderSize = 12;
constexpr size_t kMaxLabelSize = 63;
constexpr size_t kMaxDomainSize = 253;
constexpr uint16_t kReverseQuery = 12;  // PTR
constexpr uint16_t kIpv6Query = 28;     // AAAA

bool is_local_domain(std::string_view top_level) {
  constexpr std::array<std::string_view, 7> kLocal{"arpa",  "home",        "internal", "lan",
                                                   "local", "localdomain", "localhost"};
  return std::ranges::find(kLocal, to_lower(top_level)) != kLocal.end();
}

}  // namespace

std::optional<std::string> internet_name_in(ByteView query) {
  Reader reader(query);
  reader.skip(kDnsHeaderSize);
  std::string name;
  while (const size_t size = reader.u8()) {
    if (size > kMaxLabelSize || name.size() > kMaxDomainSize) return std::nullopt;
    if (!name.empty()) name += '.';
    name += text_of(reader.bytes(size));
  }
  // The name of a member or an alias reaches DNS if /etc/hosts has no IPv6 address for that name.
  // A game that wants a host on the internet asks for the IPv4 address too.
  const uint16_t type = reader.u16();
  if (!reader.ok() || type == kIpv6Query || type == kReverseQuery) return std::nullopt;
  const size_t last_dot = name.rfind('.');
  if (last_dot == std::string::npos || is_local_domain(std::string_view(name).substr(last_dot + 1)))
    return std::nullopt;
  return name;
}

}  // namespace relan::diagnostics
