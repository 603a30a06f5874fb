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
  // Encrypted messages and UDP packets, in keyed rooms
  kMalformedPacket,
  kUnknownSender,  // a UDP packet that names no member of the room
  kBeforeKey,      // arrived before its sender's key
  kForged,         // failed authentication
  kReplayed,       // received before, or too old to tell
  kFragmentLost,   // a large datagram never became complete
  kUdpRate,        // over the relay's rate limit
  kUdpSendFailed,  // the system refused a packet on a proven path
  kProbeRate,      // a probe of a peer's address was over the rate limit
  kPeerUntrusted,  // counts peers that are ignored, for an invalid key or a missing reliable message
  // Members and join attempts
  kNoProof,  // the client did not prove that it has the keyed room's secret
  kRoomFull,
  kQueueOverflow,  // the member's own queue exceeded its limit
  kQueueTotal,     // all queues together exceeded RelayLimits::max_queue_total
  kSilent,         // no input for RelayLimits::dead_after
  kHoldExpired,    // a disconnected member did not reconnect in time
  kStaleResume,    // a RESUME arrived after a later one
  kResumeTimeout,  // a new link sent no PROOF or RESUME in time
  kMessageTooLarge,
  kProtocolError,
  kRemoved,    // by the relay's operator
  kOverShare,  // the member's address held more than its share of seats, rooms or memory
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
    case Drop::kMalformedPacket: return "malformed_packet";
    case Drop::kUnknownSender: return "unknown_sender";
    case Drop::kBeforeKey: return "before_key";
    case Drop::kForged: return "forged";
    case Drop::kReplayed: return "replayed";
    case Drop::kFragmentLost: return "fragment_lost";
    case Drop::kUdpRate: return "udp_rate";
    case Drop::kUdpSendFailed: return "udp_send_failed";
    case Drop::kProbeRate: return "probe_rate";
    case Drop::kPeerUntrusted: return "peer_untrusted";
    case Drop::kNoProof: return "no_proof";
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
    case Drop::kOverShare: return "over_share";
    case Drop::kCount: break;
  }
  return {};
}

using Drops = Counters<Drop>;

}  // namespace relan::room
