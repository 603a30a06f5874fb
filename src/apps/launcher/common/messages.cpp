#include "apps/launcher/common/messages.h"

#include "apps/launcher/common/steam.h"
#include "core/bytes/text.h"
#include "core/diagnostics/round_trips.h"

namespace relan::launcher {
namespace {

std::string describe_search(const diagnostics::Hint& hint) {
  std::string ports = (hint.ipx ? "IPX " : "UDP ") + std::to_string(*hint.ports.begin());
  if (hint.ports.size() > 1)
    ports += (hint.ports.size() == 2 ? " and " : " to ") + std::to_string(*hint.ports.rbegin());
  return "the game searched on " + ports + " and nobody in the room listens there" +
         (hint.room_is_empty
              ? ". Nobody else is in the room: check that you all have the same invite."
              : ", or whoever does will not answer. If you are joining, wait for the host's game, in "
                "the same version, and search again. If you are hosting, nobody has tried to join yet.");
}

std::function<bool(std::string_view)>& notice_sink() {
  static std::function<bool(std::string_view)> sink;
  return sink;
}

}  // namespace

bool print_notice(std::string_view line) {
  return notice_sink() ? notice_sink()(line) : write_to_standard_error("relan: " + std::string(line) + "\n");
}

void redirect_notices(std::function<bool(std::string_view)> sink) { notice_sink() = std::move(sink); }

std::string describe_unreachable_port(uint16_t port) {
  const std::string number = std::to_string(port);
  const std::string remedy = "give 'relan host' or 'relan join' the option --allow-local " + number;
  if (port == kSteamPort) {
    return "the game tried to reach Steam's client, which is outside the room. Start the game from Steam, "
           "with "
           "relan in its launch options, or " +
           remedy;
  }
  return "the game tried to reach the program on TCP port " + number +
         " of this computer, which is outside the room. If the game needs it, " + remedy;
}

std::string describe(const diagnostics::Hint& hint) {
  using Kind = diagnostics::Hint::Kind;
  using diagnostics::to_text;
  const std::string peer = to_string(hint.endpoint.address);
  switch (hint.kind) {
    case Kind::kConnectionRefused:
      return peer + " refused " + (hint.ipx ? "SPX " : "TCP ") + std::to_string(hint.endpoint.port) +
             ". Nothing listens there: see that it is the host, and that its game is waiting for players.";
    case Kind::kInternetAttempt:
      return "the game tried to reach the internet; add --internet if it needs that. It first " +
             (hint.name.empty() ? "contacted " + to_string(hint.endpoint)
                                : "looked up " + printable(hint.name)) +
             ".";
    case Kind::kSlowRelayLink:
      return "the link to the relay is the slow part: a round trip takes " + to_text(hint.rtt) +
             ", give or take " + to_text(hint.jitter) +
             ". Use a cable, pause downloads, or choose a nearer relay.";
    case Kind::kSlowPeerLink:
      return "the slow part is between the relay and " + peer + ", about " + to_text(hint.rtt) +
             " there and back. That player can use a cable, or pause downloads.";
    case Kind::kSlowDirectPath:
      return "the direct path to " + peer + " is the slow part: a round trip takes " + to_text(hint.rtt) +
             ". Unless you are far apart, one of you can use a cable, or pause downloads.";
    case Kind::kPeerLoss:
      return "datagrams are lost between here and " + peer + ": " + std::to_string(hint.lost) +
             " of the last " + std::to_string(hint.probes) +
             " probes. One of the two links is full, or is run with --loss.";
    case Kind::kSearchUnanswered: break;
  }
  return describe_search(hint);
}

}  // namespace relan::launcher
