#pragma once

#include <variant>

#include "core/bytes/non_copyable.h"
#include "core/room/retransmit_buffer.h"
#include "core/room/roster.h"
#include "core/room/send_queue.h"

namespace relan::room {

// We have joined the room. RoomClient::index() and RoomClient::roster() are now valid.
struct Welcomed {};
// We have lost our membership (our place in the room), and with it the roster and all queued messages.
struct MembershipEnded {};
struct Joined {
  Member member;
  ByteView prekey;  // in a keyed room
};
struct Left {
  Index index = 0;
};
// A member's link went down or came back. The index may be our own.
struct Presence {
  Index index = 0;
  bool away = false;
};

// The views in Data and Joined point into the message passed to handle_message().
using Event = std::variant<Welcomed, MembershipEnded, Joined, Left, Presence, Data>;

// The client's state machine for the room protocol. Works with relan's relay, and with a stock relay (one
// without relan's extensions). Does no I/O.
class RoomClient : NonCopyable {
 public:
  enum class State : uint8_t { kWaiting, kInRoom, kRoomFull, kNotARelay };

  // send() refuses reliable (ordered and bulk) messages while this many bytes of them are queued.
  static constexpr size_t kMaxBacklog = 4 * kMiB;
  // Reliable messages stay queued while this many bytes are unacknowledged.
  static constexpr size_t kMaxUnacknowledged = 2 * kMiB;

  std::optional<Event> handle_message(ByteView message, Time now);

  // Discards the membership and all queued messages, and waits for a new WELCOME. Keeps the ticket and index.
  void reset();

  // Call after reconnecting with ticket(). Queues a RESUME, which asks to continue the membership. With
  // `rejoin`, the relay may grant a new membership instead. Nothing else is sent until the relay answers.
  void begin_resume(bool rejoin);
  [[nodiscard]] bool resuming() const { return resuming_; }
  // Whether this answer to RESUME means that the membership is lost. If so, reset() before handling it.
  [[nodiscard]] bool ends_membership(ByteView message) const;

  // Queues `head` and `body` as one payload. A stock relay has no unicast and delivers every message to
  // everyone, so the payload must identify its recipient. Returns false outside a room, or at kMaxBacklog.
  bool send(Class message_class, Index to, ByteView head, ByteView body, Time now);
  // As send(), but also at kMaxBacklog.
  bool send_beyond_limit(Class message_class, Index to, ByteView head, ByteView body, Time now);

  // Queues an ordered message, even at kMaxBacklog. No later datagram overtakes the message in our queue.
  void send_first(Index to, ByteView payload, Time now);

  // Queues a SYNC behind all reliable messages. Once awaits_sync() is false again, we have seen the JOIN of
  // every member that receives one of those messages.
  void send_sync(Time now);
  [[nodiscard]] bool awaits_sync() const { return unanswered_syncs_ > 0; }

  // Returns the next message for the relay, which is valid until the next call of any method.
  std::optional<ByteView> poll_message(Time now);
  // When poll_message() will return the next ACK or heartbeat.
  [[nodiscard]] Time next_deadline() const {
    return retransmit_ && !resuming_ ? retransmit_->ack_deadline() : kNever;
  }

  [[nodiscard]] State state() const { return state_; }
  [[nodiscard]] Index index() const { return index_; }
  // Whether the relay confirmed relan's extensions.
  [[nodiscard]] bool extended() const { return extended_; }
  // From the last WELCOME, if the relay supports resume.
  [[nodiscard]] const std::optional<Ticket>& ticket() const { return ticket_; }
  // From the last WELCOME, in a keyed room.
  [[nodiscard]] const std::optional<Welcome::Keyed>& keyed() const { return keyed_; }
  // The close code with which the relay last ended our membership.
  [[nodiscard]] uint16_t close_code() const { return close_code_; }
  [[nodiscard]] const Roster& roster() const { return roster_; }
  [[nodiscard]] size_t backlog() const { return queue_->reliable_bytes(); }  // unsent bytes
  [[nodiscard]] size_t unacknowledged() const { return retransmit_ ? retransmit_->bytes() : 0; }
  [[nodiscard]] bool has_output() const {
    return !queue_->empty() || (retransmit_ && retransmit_->replaying());
  }
  [[nodiscard]] const Drops& drops() const { return drops_; }
  Drops& drops() { return drops_; }

 private:
  std::optional<Event> handle_welcome(ByteView message, Time now);
  std::optional<Event> handle_member_message(ByteView message);

  Drops drops_;
  std::unique_ptr<SendQueue> queue_ = std::make_unique<SendQueue>(drops_);
  Roster roster_;
  State state_ = State::kWaiting;
  Index index_ = 0;
  bool extended_ = false;

  std::optional<Welcome::Keyed> keyed_;
  std::optional<Ticket> ticket_;
  std::optional<RetransmitBuffer> retransmit_;  // exists while we are joined with a ticket
  std::optional<Resume> unsent_resume_;
  uint32_t attempts_ = 0;  // RESUMEs so far
  bool resuming_ = false;
  size_t unanswered_syncs_ = 0;
  uint16_t close_code_ = 0;
  Writer<16> control_;  // backs the last ACK or RESUME that poll_message() returned
};

}  // namespace relan::room
