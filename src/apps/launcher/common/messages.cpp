#include "apps/launcher/common/messages.h"

namespace relan::launcher {

std::string describe(const lan::MemberChanged& change) {
  using What = lan::MemberChanged::What;
  const std::string address = to_string(change.address);
  const std::string who =
      (change.name.empty() ? "a member with no name" : change.name) + " (" + address + ")";
  switch (change.what) {
    case What::kWasHere: return who + " is here";
    case What::kJoined: return who + " joined";
    case What::kLeft: return who + " left";
    case What::kAway: return who + " is away";
    case What::kBack: return who + " is back";
    case What::kRenamed: break;
  }
  return address + " is now called " + change.name;
}

std::string explain_to_player(const link::Failure& failure, const link::Url& url) {
  return link::explain(failure, url, "give --ca FILE");
}

}  // namespace relan::launcher
