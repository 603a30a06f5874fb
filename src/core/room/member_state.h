// The relay's record of who is where. Only Relay changes it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/room/relay_connection.h"
#include "core/room/retransmit_buffer.h"
#include "core/room/send_queue.h"

namespace relan::room {

// What a seat needs in order to outlive its connection.
struct ResumeState {
  RetransmitBuffer ledger;
  Ticket ticket;
  // The token of the seat that this one replaced, which is all that its member has if WELCOME was lost.
  std::optional<Token> earlier_token;
  uint32_t attempt = 0;  // of the last RESUME
  Time away_since;
  Time dials_paid_until;  // see Relay::waive_dial()
};

struct MemberState {
  [[nodiscard]] size_t bytes_held() const {
    return (queue ? queue->bytes() : 0) + (hold ? hold->ledger.bytes() : 0) +
           (port != nullptr ? port->bytes() : 0);
  }

  // What forwarding a message touches comes first, to share a cache line.
  Member member;
  bool overflowed = false;           // takes no more messages, and goes when the current one is forwarded
  RelayConnection* port = nullptr;   // null only while it is away
  std::unique_ptr<SendQueue> queue;  // made when needed: most messages go straight to the port
  std::unique_ptr<ResumeState> hold;
  Room* room = nullptr;
  Time paid_until;  // when it may send more, at the relay's rate
  Time last_drained;
  size_t slot = 0;
};

struct Room {
  std::string name;
  uint64_t epoch = 0;
  std::vector<std::unique_ptr<MemberState>> seats;  // by rising index
  std::vector<RelayConnection*> standing_by;        // they keep it from being forgotten
};

}  // namespace relan::room
