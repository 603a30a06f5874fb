#include "apps/messages/lan_messages.h"

namespace relan::messages {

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

std::string describe(const lan::MembershipChanged& change, const link::Url& url,
                     std::string_view trust_advice) {
  using What = lan::MembershipChanged::What;
  const std::string address = to_string(change.address);
  const std::string cause = change.failure ? link::explain(*change.failure, url, trust_advice) : "";
  switch (change.what) {
    case What::kJoined: return "joined the room, as " + address;
    case What::kLinkDown: return "the link to the relay is down; reconnecting";
    case What::kLinkUp: return "the link to the relay is back";
    case What::kLost: return cause + " The game's connections are reset. Trying to rejoin.";
    case What::kRetrying: return cause + " Trying again.";
    case What::kFailed: return cause + " The game goes on without the LAN.";
    case What::kRejoined: break;
  }
  if (change.address == change.previous_address) return "rejoined the room, still as " + address;
  return "rejoined the room, but could not keep the address " + to_string(change.previous_address) +
         ". You are now " + address + "; restart the game if it does not notice.";
}

}  // namespace relan::messages
