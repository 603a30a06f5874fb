#pragma once

#include "core/migration/host_system.h"
#include "core/transport/peer_transport.h"

namespace relan::migration {

// Our place on one relay of a room, from the first dial on.
class Membership : NonCopyable {
 public:
  struct Options {
    link::Network network;
    link::Invite invite;
    transport::ConnectionOptions connection;
    room::SeatRequest seats;
    crypto::Key key;
    uint64_t older_than = room::kAnyRank;
  };

  Membership(const Options& options, Time now)
      : secret(options.invite.secret.value()),
        tunnel_(options.network.tunnel),
        older_than_(options.older_than),
        transport_(limited(options.network), with_seats(options), options.connection, now) {
    transport_.connection().prover().set_client_key(options.key);
    set_rank_limit(older_than_);
  }

  transport::PeerTransport& transport() { return transport_; }
  [[nodiscard]] const transport::PeerTransport& transport() const { return transport_; }
  [[nodiscard]] transport::RoomConnection::Detached detached() const {
    return transport_.connection().detached();
  }
  [[nodiscard]] bool has_secret(const room::RoomSecret& other) const {
    return crypto::equal(secret.bytes(), other.bytes());
  }

  // Later dials reach only a relay of a lower rank, which keeps them from our own.
  void set_rank_limit(uint64_t older_than) {
    older_than_ = older_than;
    if (tunnel_) tunnel_->set_rank_limit(older_than);
  }

  const room::RoomSecret secret;
  bool is_own = false;                            // we run the relay
  bool is_thorough = false;                       // as in HostSystem::make_tunnel()
  std::optional<RelayInfo> relay;                 // set once we know that the relay is a built-in one
  std::optional<transport::RoomEntered> entered;  // until the membership becomes the current one
  Time replaced_at = kNever;                      // when the next one did
  Time unused_since = kNever;                     // when the last peer followed us from this relay

 private:
  link::Network limited(link::Network network) {
    network.dialer = [this, dialer = std::move(network.dialer)](link::Url url) {
      url.target = room::add_rank_limit(url.target, older_than_);
      return dialer(url);
    };
    return network;
  }

  static link::Invite with_seats(const Options& options) {
    link::Invite invite = options.invite;
    invite.url.target = room::add_seats(invite.url.target, options.seats);
    return invite;
  }

  std::shared_ptr<link::Tunnel> tunnel_;
  uint64_t older_than_;
  transport::PeerTransport transport_;
};

}  // namespace relan::migration
