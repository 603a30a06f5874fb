#include "launch/messages.h"

#include <poll.h>
#include <unistd.h>

namespace relan::launch {

bool tell(std::string_view line) {
  const std::string text = "relan: " + std::string(line) + "\n";
  pollfd output{.fd = STDERR_FILENO, .events = POLLOUT};
  return poll(&output, 1, 0) > 0 && write(STDERR_FILENO, text.data(), text.size()) > 0;
}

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

}  // namespace relan::launch
