#pragma once

#include "core/crypto/replay_window.h"
#include "core/link/udp_socket.h"
#include "core/paths/route.h"
#include "core/room/drops.h"
#include "core/room/join_proof.h"
#include "core/room/protocol.h"
#include "core/room/udp_packets.h"

namespace relan::paths {

// A member's use of the relay's UDP port. Learns our public addresses from the relay, keeps the relay's entry
// for our address current, and sends packets for the relay to forward. room::UdpRelay is the other side.
class RelayBinding {
 public:
  // A round of BINDs starts at this interval, which doubles after each BIND until the relay answers.
  static constexpr Duration kFirstInterval = std::chrono::milliseconds(100);
  static constexpr uint8_t kBindsPerRound = 5;

  // `direct` is as in link::Network.
  RelayBinding(link::UdpSocket& socket, const room::UdpOffer& offer, const room::UdpKeys& keys, bool direct)
      : socket_(socket), offer_(offer), keys_(keys), direct_(direct) {}

  // `link_addresses` is from Link::relay_addresses(). Starts a round with each address of the relay.
  void restart(const std::vector<IpEndpoint>& link_addresses, Time now);
  // Starts a round that keeps our NAT's mappings open. An address that has not answered gets only one BIND.
  void keep_alive(Time now);

  // Takes an ADDRESS packet. Returns whether it was authentic and new.
  bool handle_address(const IpEndpoint& from, ByteView packet, room::Drops& drops, Time now);
  // Sends the BINDs that are due. Returns whether an address of the relay has stopped answering.
  bool handle_timeout(Time now);
  [[nodiscard]] Time next_deadline() const;

  // Returns false if the packet was not sent.
  bool forward(room::Index to, ByteView message);

  [[nodiscard]] bool is_relay(const IpEndpoint& source) const {
    return std::ranges::count(targets_, source, &Target::address) > 0;
  }
  // Whether the relay can forward packets to us.
  [[nodiscard]] bool is_bound() const { return is_bound_; }
  // Our addresses as the relay sees them: at most one for each of the relay's addresses.
  [[nodiscard]] std::vector<IpEndpoint> observed() const;
  [[nodiscard]] RelayUdp state() const {
    if (targets_.empty()) return RelayUdp::kUnused;
    if (is_pending_) return RelayUdp::kPending;
    return home_ ? RelayUdp::kAnswers : RelayUdp::kSilent;
  }

 private:
  // One address at which the relay's UDP port may be.
  struct Target {
    IpEndpoint address;
    std::optional<IpEndpoint> observed;
    uint64_t cookie = 0;
    uint8_t binds = 0;  // in the current round
    Time next_bind = kNever;
  };

  bool send_request(room::UdpType type, const IpEndpoint& to, Parts body);

  link::UdpSocket& socket_;
  room::UdpOffer offer_;
  room::UdpKeys keys_;
  bool direct_;
  uint64_t counter_ = 0;
  crypto::ReplayWindow answers_;
  std::vector<Target> targets_;
  std::optional<IpEndpoint> home_;  // the target that answered first, through which packets are forwarded
  bool is_bound_ = false;
  bool is_pending_ = true;  // the relay has neither answered nor missed a whole round
};

}  // namespace relan::paths
