#include "apps/cli/path_text.h"

#include <cmath>

namespace relan::cli {

std::string_view path_text(const paths::Route& route) {
  if (route.kind == paths::PathKind::kDirect) return route.address.is_public() ? "direct" : "direct (LAN)";
  return route.kind == paths::PathKind::kRelayUdp ? "relay (UDP)" : "relay (TCP)";
}

std::string_view nat_text(paths::NatKind kind) {
  using enum paths::NatKind;
  switch (kind) {
    case kNone: return "You have a public address and no NAT, so most players can reach you directly.";
    case kCone: return "Your router is a cone NAT, so most players can reach you directly.";
    case kLikelySymmetric:
      return "Your router is probably a symmetric NAT, so most players may need the relay.";
    case kSymmetric: return "Your router is a symmetric NAT, so most players reach you through the relay.";
    case kNoUdp: return "The relay's UDP port does not answer, so relayed traffic uses TCP and may lag.";
    case kUnknown: break;
  }
  return "Your NAT is unknown: nobody on the internet has told relan your public address.";
}

std::string percent_text(double share) {
  const long tenths = std::lround(share * 1000);
  return (tenths < 100 ? std::to_string(tenths / 10) + "." + std::to_string(tenths % 10)
                       : std::to_string((tenths + 5) / 10)) +
         "%";
}

}  // namespace relan::cli
