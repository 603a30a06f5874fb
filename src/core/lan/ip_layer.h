#pragma once

#include "core/bytes/rate_limit.h"
#include "core/lan/ip_packet.h"
#include "core/lan/lan_stack.h"

namespace relan::lan {

// Adds IPv6, the TTL and "port unreachable" to a LanStack, for a front end that has a whole IP stack. This is
// a separate class so that the other front ends do not contain its code.
//
// Call LanStack::announce_full_ip() before the stack joins, or the peers send nothing of this.
class IpLayer final : LanStack::IpReceiver, NonCopyable {
 public:
  using Sent = LanStack::Sent;
  // The packet's data is valid only during the call.
  using Handler = std::function<void(const IpPacket&)>;

  // A peer is sent one "port unreachable" per interval, after a burst.
  static constexpr Duration kErrorInterval = std::chrono::milliseconds(100);
  static constexpr int kErrorBurst = 20;

  IpLayer(LanStack& stack, Handler handler);
  ~IpLayer() { stack_.ip_receiver_ = nullptr; }

  // The peers see our address as the source, whatever `packet.ip.from` is. A peer without kFullIp receives an
  // IPv4 datagram without its TTL, and nothing else.
  Sent send(const IpPacket& packet, Time now);
  // Opens a TCP connection over IPv6, to the peer whose IPv4 address is in `to`.
  std::variant<StreamId, Streams::Error> connect(uint16_t source_port, Endpoint to, Time now);

 private:
  void receive(room::Index from, const Frame& frame, Time now) override;
  Sent send_to_group(const IpPacket& packet, Time now);
  void send_to_each(const IpPacket& packet, Time now);
  Sent send_without_ttl(const IpPacket& packet, Time now);
  [[nodiscard]] bool has_full_ip(room::Index peer) const;

  LanStack& stack_;
  LanContext& context_;
  Handler handler_;
  std::array<RateLimit, kMaxMembers> errors_;  // by peer
};

}  // namespace relan::lan
