#include "launch/messages.h"

#include <poll.h>
#include <unistd.h>

#include "wire/text.h"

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

std::string explain(const link::Failure& failure, const link::Url& url) {
  using Kind = link::Failure::Kind;
  const std::string where = printable(url.authority());
  switch (failure.kind) {
    case Kind::kUnreachable:
      return "cannot reach the relay at " + where + ": " + failure.detail +
             ". Check the address, that the host or relay is still running, and that its port is open to "
             "you.";
    case Kind::kNotARelay:
      return where + " is not a relay: " + failure.detail +
             ". Check the address and the port against the invite.";
    case Kind::kRefused:
      return "the relay at " + where + " refused us: " + failure.detail +
             ". Check that the invite is whole, or ask the host for a new one.";
    case Kind::kBusy:
      return "the relay at " + where + " is busy: " + failure.detail + ". Try again in a minute.";
    case Kind::kUntrusted:
      return "the certificate of " + where + " is not trusted: " + failure.detail +
             ". Check the host name and your clock. For a relay with a certificate of its own, give --ca "
             "FILE.";
    case Kind::kRoomFull:
      return "the room is full. Wait for someone to leave, or have the relay started with a higher "
             "--max-peers "
             "(a LAN holds 254 at most).";
    case Kind::kLost: break;
  }
  return "lost the relay at " + where + ": " + failure.detail + ".";
}

}  // namespace relan::launch
