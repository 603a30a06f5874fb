// Describes Blur's datagrams as text, for "relan blur decode".
#pragma once

#include <deque>

#include "games/blur/protocol/discovery.h"
#include "games/blur/protocol/packets.h"

namespace relan::blur {

// Returns whether `datagram` parses as a complete Blur datagram.
bool is_recognised(ByteView datagram);
// Matches 50001, 3074 and 3075, each plus 0, 100, ... 2000: the offsets of several instances on one machine.
bool is_blur_port(uint16_t port);

// Remembers the session IDs in earlier datagrams, because Data packets are XORed with the session ID.
class Dissector {
 public:
  static constexpr size_t kMaxSessions = 32;

  // Returns one or more lines. Continuation lines are indented.
  std::string describe(ByteView datagram);

 private:
  static std::string describe(const Probe& probe);
  std::string describe(const LanReply& reply);
  std::string describe(const Init& init);
  std::string describe(const InitAck& ack);
  std::string describe(const CookieEcho& echo);
  std::string describe(const CookieAck& ack);
  std::string describe(const DtlsError& error);
  [[nodiscard]] std::string describe(const DataPacket& data) const;
  std::string remember(const SessionKey::Id& session);  // stores the ID, and returns its description

  std::deque<SessionKey::Id> sessions_;  // most recent first
};

}  // namespace relan::blur
