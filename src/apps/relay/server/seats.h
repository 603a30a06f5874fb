#pragma once

#include "apps/relay/server/shared_state.h"

namespace relan::server {

// The part of a shard's connection that Seats uses.
struct ClientLink : room::RelayConnection {
  ClientLink(size_t max_message, const os::SocketAddress& client)
      : RelayConnection(max_message), address(client) {}

  os::SocketAddress address;
  const HttpRefusal* refusal = nullptr;  // why Seats has refused this link
};

// Charges the members and rooms of one relay to their addresses, in the pools that all shards share. A room
// is charged to the address of one of its members. Use Seats only on the relay's thread.
class Seats final : public room::Relay::Admission {
 public:
  Seats(os::EventLoop& loop, os::TaskQueue& tasks, SharedState& shared, room::Relay& relay, Drops& drops)
      : loop_(loop), tasks_(tasks), shared_(shared), relay_(relay), drops_(drops) {}

  std::optional<websocket::CloseCode> admit(room::MemberState& member, room::RelayConnection& link) override;
  void release(room::MemberState& member) override;

  // The address of the member's last link.
  static const os::SocketAddress& address_of(const room::MemberState& member) {
    return seat_of(member).address;
  }

 private:
  struct Seat final : room::MemberAttachment {
    os::SocketAddress address;
    ShareClaim own;
    ShareClaim room;  // set for one member of each room
  };

  static Seat& seat_of(const room::MemberState& member) { return static_cast<Seat&>(*member.attachment); }
  const HttpRefusal* claim_seat(room::MemberState& member, const os::SocketAddress& address);
  void charge_room(room::MemberState& member, ShareClaim claim);

  os::EventLoop& loop_;
  os::TaskQueue& tasks_;
  SharedState& shared_;
  room::Relay& relay_;
  Drops& drops_;
};

}  // namespace relan::server
