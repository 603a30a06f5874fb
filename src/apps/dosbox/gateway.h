#pragma once

#include <functional>
#include <list>

#include "core/ipx/packet.h"
#include "core/lan/lan_node.h"

namespace relan::dosbox {

enum class Drop : uint8_t {
  kMalformed,
  kUnregistered,
  kTooManyClients,
  kNoSuchNode,
  kNoClient,
  kTooLarge,
  kCount
};

constexpr std::string_view name(Drop drop) {
  constexpr std::array<std::string_view, static_cast<size_t>(Drop::kCount)> kNames{
      "malformed_packet", "unregistered", "too_many_clients", "no_such_node", "no_client", "too_large"};
  return kNames[static_cast<size_t>(drop)];
}

// A change in one DOSBox client.
struct ClientChanged {
  enum class What : uint8_t { kRegistered, kGone, kAddressLost };

  What what = What::kRegistered;
  Endpoint client;  // DOSBox's UDP endpoint
  Ipv4 address;     // on the LAN; set for kRegistered
};

// Acts as DOSBox's IPX-over-UDP server, and gives each client a LanNode of its own. One node joins the room
// before any client registers, because DOSBox waits only 1.5 s for its address.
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
  // DOSBox neither says goodbye nor keeps talking. On this machine its port is always found closed, so this
  // is for the others.
  static constexpr Duration kMaxSilence = std::chrono::hours(1);
  // While it waits for its address or for the answers to a ping, DOSBox takes any packet for one.
  static constexpr Duration kAnswerWait = std::chrono::seconds(2);

  Gateway(Options options, Time now);

  void handle_datagram(Endpoint client, ByteView datagram, Time now);
  // Its port has been found closed.
  void remove(Endpoint client, Time now);
  void leave(Time now);
  void run(Time now);
  [[nodiscard]] Time next_deadline() const;

  // Those that wait for nothing, and so can be probed.
  [[nodiscard]] std::vector<Endpoint> quiet_clients(Time now) const;
  // Whether it has ever had a seat.
  [[nodiscard]] bool has_joined() const { return has_joined_; }
  // It has no seat, and asks for none.
  [[nodiscard]] bool is_idle() const { return seats_.empty(); }
  [[nodiscard]] const Counters<Drop>& drops() const { return drops_; }

 private:
  struct Seat {
    Seat(const Options& options, Time now) : node(options.node, now) {}

    [[nodiscard]] Time expiry() const {
      return client && !client->address.is_loopback() ? heard + kMaxSilence : kNever;
    }

    lan::LanNode node;
    std::optional<Endpoint> client;
    uint64_t ipx_node = 0;  // that the client was told, or zero while it waits
    Time heard;
    bool leaving = false;
  };

  Seat* find(std::optional<Endpoint> client);
  void enrol(Endpoint client, Time now);
  void answer(Seat& seat);
  void run(Seat& seat, Time now);
  void handle_membership(Seat& seat, const lan::MembershipChanged& change);
  void forward_to_client(const Seat& seat, const lan::IpxDatagram& packet);

  Options options_;
  std::list<Seat> seats_;
  bool has_joined_ = false;
  Counters<Drop> drops_;
};

}  // namespace relan::dosbox
