// Why the server let go of a connection before it reached a room.
#pragma once

#include <string_view>

#include "core/bytes/counters.h"

namespace relan::server {

enum class Drop : uint8_t {
  kTooManyClients,
  kTooManyRooms,
  kTooManyConnects,
  kTooManyHandshakes,
  kOutOfFiles,
  kHandshakeTimeout,
  kHeaderTooLarge,
  kBadRequest,
  kTlsFailed,
  kNoSuchRoom,
  kNoSuchPage,
  kRoomNameTooLong,
  kWrongToken,
  kWrongOrigin,
  kBanned,
  kDraining,
  kCount,
};

constexpr std::string_view name(Drop drop) {
  switch (drop) {
    case Drop::kTooManyClients: return "too_many_clients";
    case Drop::kTooManyRooms: return "too_many_rooms";
    case Drop::kTooManyConnects: return "too_many_connects";
    case Drop::kTooManyHandshakes: return "too_many_handshakes";
    case Drop::kOutOfFiles: return "out_of_files";
    case Drop::kHandshakeTimeout: return "handshake_timeout";
    case Drop::kHeaderTooLarge: return "header_too_large";
    case Drop::kBadRequest: return "bad_request";
    case Drop::kNoSuchRoom: return "no_such_room";
    case Drop::kNoSuchPage: return "no_such_page";
    case Drop::kTlsFailed: return "tls_failed";
    case Drop::kRoomNameTooLong: return "room_name_too_long";
    case Drop::kWrongToken: return "wrong_token";
    case Drop::kWrongOrigin: return "wrong_origin";
    case Drop::kBanned: return "banned";
    case Drop::kDraining: return "draining";
    case Drop::kCount: break;
  }
  return {};
}

using Drops = Counters<Drop>;

}  // namespace relan::server
