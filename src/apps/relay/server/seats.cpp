#include "apps/relay/server/seats.h"

namespace relan::server {

std::optional<websocket::CloseCode> Seats::admit(room::MemberState& member, room::RelayConnection& link) {
  auto& client = static_cast<ClientLink&>(link);
  if (shared_.bans.has(client.address)) {
    client.refusal = &kBanned;
  } else if (!member.attachment) {
    client.refusal = claim_seat(member, client.address);
  } else {
    Seat& seat = seat_of(member);
    seat.address = client.address;
    seat.own->try_move_to(share_key(client.address));
    if (seat.room) seat.room->try_move_to(share_key(client.address));
  }
  if (client.refusal == nullptr) return std::nullopt;
  drops_.add(client.refusal->drop);
  return client.refusal == &kBanned ? websocket::CloseCode::kRemoved : websocket::CloseCode::kTryAgainLater;
}

// Returns null on success.
const HttpRefusal* Seats::claim_seat(room::MemberState& member, const os::SocketAddress& address) {
  // Claiming a room may take one from another address, which must not happen for a client that gets no seat.
  if (const HttpRefusal* refusal = seat_refusal(shared_.seats.check(share_key(address)))) return refusal;
  SharePool::Result room;
  if (member.room->members.empty()) room = shared_.rooms.claim(share_key(address));
  if (const HttpRefusal* refusal = room_refusal(room.verdict)) return refusal;
  SharePool::Result own = shared_.seats.claim(share_key(address));
  if (const HttpRefusal* refusal = seat_refusal(own.verdict)) return refusal;

  auto seat = std::make_unique<Seat>();
  seat->address = address;
  seat->own = std::move(own.claim);
  seat->own->on_revoked(tasks_, [this, &member] { relay_.displace(std::array{&member}, loop_.now()); });
  member.attachment = std::move(seat);
  if (room.claim) charge_room(member, std::move(room.claim));
  return nullptr;
}

// If the claim is revoked, all members at the payer's address leave the room.
void Seats::charge_room(room::MemberState& member, ShareClaim claim) {
  claim->on_revoked(tasks_, [this, &member] {
    std::vector<room::MemberState*> leaving;
    for (const auto& one : member.room->members) {
      if (one->account == member.account) leaving.push_back(one.get());
    }
    relay_.displace(leaving, loop_.now());
  });
  seat_of(member).room = std::move(claim);
}

void Seats::release(room::MemberState& member) {
  if (!std::exchange(seat_of(member).room, nullptr) || member.room->members.empty()) return;
  room::MemberState& heir = *member.room->members.front();
  charge_room(heir, shared_.rooms.claim_beyond_limits(share_key(address_of(heir))));
}

}  // namespace relan::server
