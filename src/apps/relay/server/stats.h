// What an operator is shown of the relay.
#pragma once

#include <functional>

#include "apps/relay/server/drops.h"
#include "core/bytes/histogram.h"
#include "core/room/drops.h"
#include "core/room/protocol.h"
#include "platform/os/socket.h"

namespace relan::server {

struct Totals {
  size_t connections = 0;
  size_t rooms = 0;
  size_t members = 0;
  // Since the start. Bytes are those of rooms, on the wire.
  uint64_t received = 0;
  uint64_t sent = 0;
  uint64_t resumes = 0;
  Histogram queue_delay;
  Histogram turn_time;  // from a wake-up until all that it gave is sent
  Drops drops;
  room::Drops room_drops;
};

struct MemberView {
  room::Member member;
  std::optional<os::SocketAddress> address;  // nothing while it has no connection
  uint64_t received = 0;                     // on that connection
  size_t waiting = 0;                        // bytes
};

struct RoomView {
  std::string name;
  std::vector<MemberView> members;
};

using MemberTest = std::function<bool(std::string_view room, const MemberView&)>;

}  // namespace relan::server
