#pragma once

#include <memory>

#include "core/paths/peer_channel.h"
#include "core/paths/relay_binding.h"

namespace relan::paths {

// Carries the datagrams of one membership of a keyed room. Owns a PeerChannel for each peer, and does what
// the channels share: reading the UDP socket, finding our own addresses, and announcing those to the peers.
class DatagramRouter final : ChannelOwner {
 public:
  // Our addresses are looked up again, and the relay's entry for us is renewed, at this interval.
  static constexpr Duration kRefreshInterval = std::chrono::seconds(15);
  // The most addresses of our own adapters that we announce.
  static constexpr size_t kMaxLocalAddresses = 8;

  // Each peer gets at most one announcement a second, after a burst of five.
  static constexpr Duration kAnnouncementCost = std::chrono::seconds(1);
  static constexpr Duration kAnnouncementBurst = 5 * kAnnouncementCost;

  struct Options {
    room::Index index = 0;
    link::UdpSocket* socket = nullptr;  // if null, all datagrams take the link
    bool direct = true;                 // see link::Network
    std::optional<room::UdpOffer> offer;
    room::UdpKeys udp_keys;
    crypto::Key seed;  // random
    room::Drops* drops = nullptr;
    // Queue on the link a sealed message as a datagram, and the plaintext of a kAddresses message. The second
    // returns false if the link's queue is full.
    std::function<void(room::Index to, ByteView message, Time now)> send_datagram;
    std::function<bool(room::Index to, ByteView addresses, Time now)> send_addresses;
  };

  struct Received {
    room::Index from = 0;
    ByteView datagram;  // valid until the next call of poll() or handle_link_message()
  };

  explicit DatagramRouter(Options options);

  void add_peer(room::Index peer, const crypto::Key& send_key);
  void set_receive_key(room::Index peer, const crypto::Key& key) { find(peer)->channel.set_receive_key(key); }
  void remove_peer(room::Index peer);

  // Call at the start, and whenever the link goes down or comes back.
  void handle_link(bool up, const std::vector<IpEndpoint>& relay_addresses, Time now);
  // Call when a peer's link has come back, because the peer may be on another network.
  void handle_peer_back(room::Index peer, Time now);
  // These take a kLinkFrames message, and the plaintext of a kAddresses message.
  void handle_link_message(room::Index from, ByteView message, Time now);
  void handle_addresses(room::Index from, ByteView addresses, Time now);

  // `to` is a peer or room::kEveryone. Each peer gets its own copy.
  void send(room::Index to, Parts datagram, Time now);
  std::optional<Received> poll(Time now);
  void flush(Time now);
  [[nodiscard]] Time next_deadline() const;
  // Call before leaving the room, so that the peers get our last datagrams before our LEAVE.
  void move_to_link(Time now);

  [[nodiscard]] bool has_direct_path() const;
  [[nodiscard]] PathStatus path_to(room::Index peer, Time now) const;
  [[nodiscard]] NatStatus nat() const;

 private:
  struct Peer {
    PeerChannel channel;
    bool needs_addresses = true;  // the peer is to be sent our addresses
    RateLimit announcements;
  };

  bool transmit(room::Index to, const Route& route, ByteView message, Time now) override;
  void deliver(room::Index from, ByteView datagram) override { received_.push({&from, 1}, {datagram}); }
  void handle_path_failure(room::Index peer, Time now) override;
  void handle_observed(const IpEndpoint& address) override;
  [[nodiscard]] bool is_link_up() const override { return is_link_up_; }
  uint64_t random() override;
  room::Drops& drops() override { return *options_.drops; }

  [[nodiscard]] bool has_udp() const { return link::kHasUdp && options_.socket != nullptr; }
  [[nodiscard]] Peer* find(room::Index peer) const;
  void handle_packet(const link::UdpSocket::Packet& packet, Time now);
  void refresh(Time now);
  void update_announcement(Time now);

  Options options_;
  std::vector<std::unique_ptr<Peer>> peers_;
  MessageQueue received_;  // the datagrams of one packet, each after its sender's index
  uint64_t random_numbers_ = 0;
  bool is_link_up_ = true;

  std::vector<IpEndpoint> relay_addresses_;
  std::optional<RelayBinding> binding_;
  std::vector<IpEndpoint> local_addresses_;
  std::optional<IpEndpoint> observed_by_peer_;  // our public IPv4 address, as a peer last reported it
  Bytes announcement_;                          // our kAddresses message
  Time next_refresh_ = kNever;
  Time last_lookup_;  // of local_addresses_
};

}  // namespace relan::paths
