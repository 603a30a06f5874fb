// Reasons why the server closes a connection before the connection reaches a room.
#pragma once

#include <string_view>

#include "core/bytes/counters.h"

namespace relan::server {

enum class Drop : uint8_t {
  kTooManyClients,
  kTooManyRooms,
  kTooManyConnects,    // from one address in a minute
  kTooManyHandshakes,  // a connection without a seat was closed to make way for a newer one
  kAddressShare,       // the address holds its whole share of seats or rooms
  kAddressSlowed,      // counts events that waited for their address's share of time; nothing is lost
  kOutOfFiles,         // no file descriptor is left
  kHandshakeTimeout,
  kHeaderTooLarge,
  kBadRequest,
  kTlsFailed,
  kNoSuchRoom,
  kNoSuchPage,
  kRoomNameTooLong,
  kWrongToken,  // the room's name is not signed with the relay's token, or a token disables /play
  kWrongOrigin,
  kBanned,
  kKicked,    // a member that the operator had removed tried to come back
  kDraining,  // the relay is shutting down, and creates no rooms
  kCount,
};

constexpr std::string_view name(Drop drop) {
  constexpr std::array<std::string_view, static_cast<size_t>(Drop::kCount)> kNames{"too_many_clients",
                                                                                   "too_many_rooms",
                                                                                   "too_many_connects",
                                                                                   "too_many_handshakes",
                                                                                   "address_share",
                                                                                   "address_slowed",
                                                                                   "out_of_files",
                                                                                   "handshake_timeout",
                                                                                   "header_too_large",
                                                                                   "bad_request",
                                                                                   "tls_failed",
                                                                                   "no_such_room",
                                                                                   "no_such_page",
                                                                                   "room_name_too_long",
                                                                                   "wrong_token",
                                                                                   "wrong_origin",
                                                                                   "banned",
                                                                                   "kicked",
                                                                                   "draining"};
  return kNames[static_cast<size_t>(drop)];
}

using Drops = Counters<Drop>;

}  // namespace relan::server
