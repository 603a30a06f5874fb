#include "core/link/link.h"

#include "core/bytes/text.h"
#include "core/websocket/frame.h"

namespace relan::link {

std::string explain(const Failure& failure, const Url& url, std::string_view trust_advice) {
  using Kind = Failure::Kind;
  const std::string where = printable(url.authority());
  const auto with_advice = [&failure](const char* usual) {
    return failure.detail + ". " + (failure.advice.empty() ? usual : failure.advice);
  };
  switch (failure.kind) {
    case Kind::kUnreachable:
      if (failure.is_host) {
        return "cannot reach the host: " + failure.detail +
               " Let another player host, or meet at a relay, with 'relan host --relay'.";
      }
      return "cannot reach the relay at " + where + ": " +
             with_advice(
                 "Check the address, that the host or relay is still running, and that its port is open to "
                 "you.");
    case Kind::kNotARelay:
      return where + " is not a relay: " + with_advice("Check the address and the port against the invite.");
    case Kind::kRefused:
      return "the relay at " + where +
             " refused us: " + with_advice("Check that the invite is whole, or ask the host for a new one.");
    case Kind::kBusy: return "the relay at " + where + " is busy: " + with_advice("Try again in a minute.");
    case Kind::kUntrusted:
      return "the certificate of " + where + " is not trusted: " + failure.detail +
             ". Check the host name and your clock. For a relay with a certificate of its own, " +
             std::string(trust_advice) + ".";
    case Kind::kRoomFull:
      return "the room is full. Wait for someone to leave, or have the relay started with a higher "
             "--max-peers (a LAN holds 254 at most).";
    case Kind::kNotAllowed:
      return "this game is not allowed to connect to " + where +
             ". Allow that host, or choose another relay.";
    case Kind::kPlainOnly:
      return "the relay at " + where +
             " cannot host encrypted rooms, because it is an older relan or another program. Ask its "
             "operator "
             "to upgrade, or make an unencrypted room with 'relan host --plain'.";
    case Kind::kRemoved: return "the host has removed you from the room.";
    case Kind::kLost: break;
  }
  return "lost the relay at " + where + ": " + failure.detail + ".";
}

std::string describe_close(uint16_t code) {
  switch (static_cast<websocket::CloseCode>(code)) {
    case websocket::CloseCode::kGoingAway: return "it shut down";
    case websocket::CloseCode::kPolicy: return "it dropped us for falling too far behind, or for silence";
    case websocket::CloseCode::kTooLarge: return "it dropped us for a message above its --max-message";
    case websocket::CloseCode::kRemoved: return "its operator removed us";
    case websocket::CloseCode::kOverShare: return "it dropped us, because our address uses too much of it";
    case websocket::CloseCode::kTryAgainLater: return "it has too many clients or rooms";
    default: return "it closed the connection";
  }
}

}  // namespace relan::link
