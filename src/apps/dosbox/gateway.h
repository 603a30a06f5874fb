#pragma once

#include <functional>
#include <list>

#include "apps/dosbox/packets.h"
#include "core/lan/lan_node.h"
#include "core/lan/profile.h"

namespace relan::dosbox {

// A change in one DOSBox client. kAddressLost: its LanNode rejoined the room with another address.
struct ClientChanged {
  enum class What : uint8_t { kRegistered, kRemoved, kAddressLost };

  What what = What::kRegistered;
  Endpoint client;  // DOSBox's UDP endpoint
  Ipv4 address;     // on the LAN; set for kRegistered
};

// Acts as DOSBox's IPX-over-UDP server, and makes each client a separate member of the room, with its own
// LanNode. A spare LanNode joins in advance, because DOSBox waits only 1.5 s for its address.
//
// Call run() after each wait, and after any other call.
class Gateway {
 public:
  struct Options {
    lan::LanNode::Options node;
    std::function<void(Endpoint client, ByteView datagram)> send;
    std::function<void(const ClientChanged&)> on_client;
    std::function<void(const lan::MemberChanged&)> on_member;
    std::function<void(const link::Failure&)> on_failure;
  };

  static constexpr size_t kMaxClients = 32;
  // DOSBox sends neither a goodbye nor keepalives. So the caller probes: it sends each client a packet, and
  // calls remove() on ICMP "port unreachable". That always works on loopback. Other clients also time out.
  static constexpr Duration kIdleTimeout = std::chrono::hours(1);
  // For this long after sending, DOSBox may mistake any packet for the reply to a registration or a ping.
  static constexpr Duration kReplyWindow = std::chrono::seconds(2);

  Gateway(Options options, Time now);

  void handle_datagram(Endpoint client, ByteView datagram, Time now);
  // Removes a client, for example because its port has closed.
  void remove(Endpoint client, Time now);
  void leave(Time now);
  void run(Time now);
  [[nodiscard]] Time next_deadline() const;

  // Returns the clients that expect no reply, and so can be probed safely.
  [[nodiscard]] std::vector<Endpoint> quiet_clients(Time now) const;
  // Whether any LanNode has ever joined the room.
  [[nodiscard]] bool has_joined() const { return has_joined_; }
  // Whether every LanNode has left the room or failed.
  [[nodiscard]] bool has_ended() const { return slots_.empty(); }
  [[nodiscard]] const Counters<Drop>& drops() const { return drops_; }

 private:
  // One place in the room, and the client that uses it. A slot without a client is the spare.
  struct ClientSlot {
    ClientSlot(const Options& options, Time now) : node(options.node, now) {}

    [[nodiscard]] Time expiry() const {
      return client && !client->address.is_loopback() ? last_received + kIdleTimeout : kNever;
    }

    lan::LanNode node;
    std::optional<Endpoint> client;
    uint64_t ipx_node = 0;  // the IPX address sent to the client, or zero until then
    Time last_received;
    bool leaving = false;
  };

  ClientSlot* find(std::optional<Endpoint> client);  // nullopt finds the spare
  void register_client(Endpoint client, Time now);
  void send_address(ClientSlot& slot);
  void run(ClientSlot& slot, Time now);
  void handle_membership(ClientSlot& slot, const lan::MembershipChanged& change);
  void forward_to_client(const ClientSlot& slot, const lan::IpxDatagram& packet);

  Options options_;
  lan::NoticeNames names_;
  std::list<ClientSlot> slots_;
  bool has_joined_ = false;
  Counters<Drop> drops_;
};

}  // namespace relan::dosbox
