#include "apps/relay/server/shared_state.h"

namespace relan::server {
namespace {

// A player has a second seat for DirectPlay, and for a short time a third one after rejoining.
constexpr size_t kGuaranteedSeats = 2 * kPlayersPerAddress;
constexpr size_t kLeastSeatShare = 3 * kPlayersPerAddress;
constexpr size_t kLeastUnseated = 256;

constexpr HttpRefusal kNoSeats{503, "it has too many clients", Drop::kTooManyClients};
constexpr HttpRefusal kNoRooms{503, "it has too many rooms", Drop::kTooManyRooms};
constexpr HttpRefusal kSeatShare{429, "your address has too many players on it", Drop::kAddressShare};
constexpr HttpRefusal kRoomShare{429, "your address has too many rooms on it", Drop::kAddressShare};

// A guest that reconnects opens up to 20 connections: five concurrent attempts, with four routes each. So an
// address with no more than the default guarantee is not a preferred victim.
FairShare unseated_share(const ServerOptions& options) {
  return {.total = std::max(kLeastUnseated, std::min(options.max_clients, options.max_files) / 8),
          .most = options.max_handshakes > 0 ? options.max_handshakes : SIZE_MAX};
}

// Seats run out before descriptors do, because a connection that cannot be accepted cannot displace another.
FairShare seat_share(const ServerOptions& options) {
  constexpr size_t kOtherFiles = 128;
  const size_t reserved = 2 * unseated_share(options).total + kOtherFiles;
  const size_t total =
      std::min(options.max_clients, std::max(options.max_files, reserved + kLeastSeatShare) - reserved);
  return {total, options.limits.share_of(total, kLeastSeatShare), kGuaranteedSeats};
}

const HttpRefusal* refusal_for(SharePool::Verdict verdict, const HttpRefusal& over_share,
                               const HttpRefusal& full) {
  if (verdict == SharePool::Verdict::kOverShare) return &over_share;
  return verdict == SharePool::Verdict::kFull ? &full : nullptr;
}

}  // namespace

SharedState::SharedState(ServerOptions configured)
    : options(std::move(configured)),
      addresses(options.only_room ? 0 : options.max_connects),
      seats(seat_share(options), SharePool::Kind::kKept),
      rooms({options.max_rooms, options.limits.share_of(options.max_rooms, kGuaranteedSeats)},
            SharePool::Kind::kKept),
      unproven(unseated_share(options), SharePool::Kind::kGivesWay),
      resuming(unseated_share(options), SharePool::Kind::kGivesWay) {}

const HttpRefusal* seat_refusal(SharePool::Verdict verdict) {
  return refusal_for(verdict, kSeatShare, kNoSeats);
}
const HttpRefusal* room_refusal(SharePool::Verdict verdict) {
  return refusal_for(verdict, kRoomShare, kNoRooms);
}

const HttpRefusal* check_new_client(SharedState& shared, const os::SocketAddress& address, Time now) {
  if (!shared.addresses.count(address, now)) return &kTooManyConnects;
  return shared.bans.has(address) ? &kBanned : seat_refusal(shared.seats.check(share_key(address)));
}

}  // namespace relan::server
