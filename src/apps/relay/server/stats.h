// Snapshots of the relay's counters and rooms, for /metrics, the admin API and the log.
#pragma once

#include <functional>

#include "apps/relay/server/drops.h"
#include "core/bytes/histogram.h"
#include "core/room/drops.h"
#include "core/room/protocol.h"
#include "platform/os/socket.h"

namespace relan::server {

// Cumulative since start-up, for the UDP port. The byte counts exclude the IP and UDP headers.
struct UdpTotals {
  // The reasons that can occur in `drops`. kDatagramOverflow means that the socket's receive buffer was full.
  static constexpr std::array kReasons{room::Drop::kMalformedPacket, room::Drop::kUnknownSender,
                                       room::Drop::kForged,          room::Drop::kReplayed,
                                       room::Drop::kUdpRate,         room::Drop::kNoSuchMember,
                                       room::Drop::kUdpSendFailed,   room::Drop::kDatagramOverflow};

  uint64_t received = 0;  // includes the packets that were then dropped
  uint64_t sent = 0;
  room::Drops drops;
};

struct RelayTotals {
  size_t connections = 0;
  size_t rooms = 0;
  size_t members = 0;
  // Cumulative since start-up. The byte counts are wire bytes of room members' links only.
  uint64_t received = 0;
  uint64_t sent = 0;
  uint64_t resumes = 0;  // reconnections in which a member kept its place
  Histogram queue_delay;
  Histogram turn_time;  // from a wake-up of the loop until the resulting output is sent
  Drops drops;
  room::Drops room_drops;
  UdpTotals udp;
};

struct MemberView {
  room::Member member;
  uint64_t id = 0;                           // see MemberState::id
  std::optional<os::SocketAddress> address;  // of the member's last link
  uint64_t received = 0;                     // bytes, on the current link
  size_t waiting = 0;                        // bytes buffered for the member
};

struct RoomView {
  std::string name;
  std::vector<MemberView> members;
};

using MemberFilter = std::function<bool(std::string_view room, const MemberView&)>;

}  // namespace relan::server
