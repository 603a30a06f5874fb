#pragma once

#include <deque>

#include "games/blur/protocol/discovery.h"
#include "games/blur/protocol/packets.h"

namespace relan::blur {

// Whether it is a whole datagram of Blur's.
bool is_recognised(ByteView datagram);
// Also as RELAN_LANSIM and the usual RELAN_PORTMAP move them.
bool is_blurs_port(uint16_t port);

// Puts datagrams into words. It remembers the sessions that it has seen, to read their Data.
class Dissector {
 public:
  static constexpr size_t kMaxSessions = 32;

  // One line, or several of which the later ones are indented.
  std::string describe(ByteView datagram);

 private:
  static std::string describe(const Probe& probe);
  std::string describe(const Reply& reply);
  std::string describe(const Init& init);
  std::string describe(const InitAck& ack);
  std::string describe(const CookieEcho& echo);
  std::string describe(const CookieAck& ack);
  std::string describe(const Error& error);
  [[nodiscard]] std::string describe(const Data& data) const;
  std::string note(const SessionKey::Id& session);

  std::deque<SessionKey::Id> sessions_;  // the latest first
};

}  // namespace relan::blur
