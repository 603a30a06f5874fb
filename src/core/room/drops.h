// Counters of the reasons why a relay or a client dropped a message or a member.
#pragma once

#include <string_view>

#include "core/bytes/counters.h"

namespace relan::room {

enum class Drop : uint8_t {
  // Messages
  kDatagramOverflow,  // a send queue had no space for this droppable message
  kDatagramStale,     // waited longer than SendQueue::kMaxDatagramAge
  kUnknownMessage,
  kNoSuchMember,
  kNotConnected,    // the client tried to send while not in a room
  kPingUnanswered,  // the relay sent no pong, because the client is not reading
  kSenderSlowed,    // counts rate-limit pauses; nothing is lost
  // Members and join attempts
  kRoomFull,
  kQueueOverflow,  // the member's own queue exceeded its limit
  kQueueTotal,     // all queues together exceeded RelayLimits::max_queue_total
  kSilent,         // no input for RelayLimits::dead_after
  kHoldExpired,    // a disconnected member did not reconnect in time
  kStaleResume,    // a RESUME arrived after a later one
  kResumeTimeout,  // a reconnected link sent no RESUME in time
  kMessageTooLarge,
  kProtocolError,
  kRemoved,  // by the relay's operator
  kCount,
};

constexpr std::string_view name(Drop drop) {
  switch (drop) {
    case Drop::kDatagramOverflow: return "datagram_overflow";
    case Drop::kDatagramStale: return "datagram_stale";
    case Drop::kUnknownMessage: return "unknown_message";
    case Drop::kNoSuchMember: return "no_such_member";
    case Drop::kNotConnected: return "not_connected";
    case Drop::kPingUnanswered: return "ping_unanswered";
    case Drop::kRoomFull: return "room_full";
    case Drop::kQueueOverflow: return "queue_overflow";
    case Drop::kSenderSlowed: return "sender_slowed";
    case Drop::kQueueTotal: return "queue_total";
    case Drop::kHoldExpired: return "hold_expired";
    case Drop::kStaleResume: return "stale_resume";
    case Drop::kResumeTimeout: return "resume_timeout";
    case Drop::kSilent: return "silent";
    case Drop::kMessageTooLarge: return "message_too_large";
    case Drop::kProtocolError: return "protocol_error";
    case Drop::kRemoved: return "removed";
    case Drop::kCount: break;
  }
  return {};
}

using Drops = Counters<Drop>;

}  // namespace relan::room
