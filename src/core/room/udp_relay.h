#pragma once

#include <map>
#include <unordered_map>

#include "core/bytes/fair_share.h"
#include "core/bytes/rate_limit.h"
#include "core/crypto/replay_window.h"
#include "core/room/drops.h"
#include "core/room/join_proof.h"
#include "core/room/protocol.h"
#include "core/room/udp_packets.h"

namespace relan::room {

// A member of a keyed room, as Relay registers it with UdpRelay.
struct UdpMember {
  uint64_t id = 0;    // random; names the member in its packets
  uint64_t room = 0;  // the same for all members of one room
  Index index = 0;
  UdpKeys keys;
  ShareKey address;  // of the link on which the member joined. A packet's own source can be forged
};

// The protocol logic of a relay's UDP port, with no I/O. Tells each member of a keyed room its public
// address, and forwards packets between members that have no direct path. A stranger gets no answer.
class UdpRelay {
 public:
  // The two ends of a packet. A machine with several addresses must answer from the one that was contacted.
  struct Flow {
    IpEndpoint remote;
    IpEndpoint local;  // only passed through
  };

  struct Output {
    Flow flow;
    ByteView packet;  // valid until the next call
  };

  // `cookie_key` must be random. `max_rate` is in bytes per second from one member, and `address_rate` from
  // the members at one address. Zero is no limit.
  UdpRelay(const crypto::Key& cookie_key, size_t max_rate, size_t address_rate = 0)
      : cookie_key_(cookie_key), max_rate_(max_rate), address_rate_(address_rate) {}

  void add(const UdpMember& member);
  void remove(uint64_t id);

  // Returns the packet to send, which is never larger than `packet`.
  std::optional<Output> handle_packet(const Flow& flow, ByteView packet, Time now);

  [[nodiscard]] const Drops& drops() const { return drops_; }

 private:
  struct Address {
    size_t members = 0;
    RateLimit rate;
  };

  struct Entry {
    UdpMember member;
    std::optional<Flow> bound;  // where the member has proved that it receives
    crypto::ReplayWindow counters;
    RateLimit rate;
    Address* address = nullptr;
  };

  // The key of by_place_. Room numbers are random, so 56 bits tell them apart.
  static uint64_t place_of(uint64_t room, Index index) { return room << 8 | index; }

  Entry* authenticate(ByteView packet, Time now);
  std::optional<Output> handle_bind(Entry& entry, const Flow& flow, ByteView packet);
  std::optional<Output> handle_forward(const Entry& from, ByteView packet);
  std::nullopt_t drop(Drop reason);

  crypto::Key cookie_key_;
  size_t max_rate_;
  size_t address_rate_;
  Drops drops_;
  std::unordered_map<uint64_t, Entry> by_id_;
  std::unordered_map<uint64_t, Entry*> by_place_;
  std::map<ShareKey::value_type, Address> addresses_;
  std::array<uint8_t, kMaxUdpPacket> output_{};
};

}  // namespace relan::room
