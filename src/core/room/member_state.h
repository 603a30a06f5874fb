// The relay's state for each room and member. Only Relay modifies it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/bytes/non_copyable.h"
#include "core/room/backlog.h"
#include "core/room/relay_connection.h"
#include "core/room/retransmit_buffer.h"
#include "core/room/send_queue.h"

namespace relan::room {

// Lets a member resume: keep its membership (its place in the room) and its messages across a reconnect.
struct ResumeState {
  RetransmitBuffer retransmit;
  Ticket ticket;
  // If this membership replaced a lost one (a rejoin), the lost one's token. That token still identifies the
  // member, because the WELCOME with the new token may never arrive.
  std::optional<Token> previous_token;
  uint32_t attempt = 0;  // of the last RESUME
  Time away_since;
  RateLimit dials;  // of the reconnects that Relay::exempt_resume() allows
};

// The public keys of a keyed room's member.
struct MemberKeys {
  crypto::PublicKey client_key{};  // a client must prove this key to resume the membership
  Prekey prekey{};
  uint64_t udp_id = 0;  // see UdpMember
};

// The I/O layer's own state for a member. See Relay::Admission.
struct MemberAttachment : NonCopyable {
  virtual ~MemberAttachment() = default;
};

struct MemberState {
  [[nodiscard]] bool awaits_space() const {
    return hold && connection != nullptr && connection->has_waiting_message();
  }
  // The ordered and bulk messages that are unsent or unacknowledged.
  [[nodiscard]] size_t reliable_bytes() const {
    return (queue ? queue->reliable_bytes() : 0) + (hold ? hold->retransmit.bytes() : 0);
  }
  [[nodiscard]] size_t reliable_count() const {
    return (queue ? queue->reliable_count() : 0) + (hold ? hold->retransmit.count() : 0);
  }
  [[nodiscard]] size_t bytes_held() const {
    return (queue ? queue->bytes() : 0) + (hold ? hold->retransmit.bytes() : 0) +
           (connection != nullptr ? connection->bytes() : 0);
  }

  // Fields used in forwarding come first, to share a cache line.
  Member info;
  bool overflowed = false;  // accepts no more messages; evicted after the current one is forwarded
  RelayConnection* connection = nullptr;  // null only while the member is away
  std::unique_ptr<SendQueue> queue;       // created on demand: most messages go straight to the link
  std::unique_ptr<ResumeState> hold;      // null unless the client asked to be able to resume
  std::unique_ptr<Backlog> backlog;       // null unless the queue is long
  Room* room = nullptr;
  std::shared_ptr<AddressAccount> account;  // of the last link's address
  std::unique_ptr<MemberAttachment> attachment;
  std::unique_ptr<MemberKeys> keys;  // null in a plain room
  Time paid_until;  // byte rate limiter (GCRA): the member's link is not read until this time
  uint64_t id = 0;  // the room's epoch plus the member's number in order of joining, so never reused
  size_t slot = 0;  // for Registry
};

struct Room {
  std::string name;
  uint64_t epoch = 0;                                 // random; tells clients whether the room was recreated
  std::vector<std::unique_ptr<MemberState>> members;  // sorted by index
  uint64_t joins = 0;
  uint64_t reserved = 0;  // these two are as in SeatRequest
  bool keeps_seats = false;
  size_t backlogs = 0;                          // members that have a Backlog
  std::vector<RelayConnection*> standby_links;  // await PROOF or RESUME, and keep an empty room alive
  Time created;
};

}  // namespace relan::room
