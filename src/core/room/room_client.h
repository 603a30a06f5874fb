#pragma once

#include <variant>

#include "core/bytes/non_copyable.h"
#include "core/room/retransmit_buffer.h"
#include "core/room/roster.h"
#include "core/room/send_queue.h"

namespace relan::room {

// We have a seat: see RoomClient::index() and RoomClient::roster().
struct RoomEntered {};
// The seat is gone, and with it everyone else and whatever was queued.
struct RoomExited {};
struct Joined {
  Member member;
};
struct Left {
  Index index = 0;
};
// A member's link is down and its seat is held, or it is back. The member may be us.
struct Presence {
  Index index = 0;
  bool away = false;
};

// The payload of Data views the message that was handed to the client.
using Event = std::variant<RoomEntered, RoomExited, Joined, Left, Presence, Data>;

// A member's end of a room, on our relay or a stock one: messages in, events and messages out.
class RoomClient : NonCopyable {
 public:
  enum class State : uint8_t { kWaiting, kSeated, kRoomFull, kNotARelay };

  // send() refuses ordered and bulk messages while this much of them waits.
  static constexpr size_t kMaxBacklog = 4 * kMiB;
  // And they wait while this much is unacknowledged.
  static constexpr size_t kMaxUnacknowledged = 2 * kMiB;

  std::optional<Event> handle_message(ByteView message, Time now);

  // Gives up the seat and everything queued, and waits for a WELCOME again. It keeps its ticket and index.
  void reset();

  // For a new connection, dialled with the ticket: asks for the seat, or failing that for a new one if
  // `rejoin`. Nothing else is sent until the relay answers.
  void begin_resume(bool rejoin);
  [[nodiscard]] bool resuming() const { return resuming_; }
  // Whether this answer means that the seat is gone. If so, reset() before handling it.
  [[nodiscard]] bool replaces_seat(ByteView message) const;

  // Queues `head` and `body` as one payload. A stock relay has no unicast, so there every message
  // goes to everyone, and the payload has to say whom it is for.
  bool send(Class message_class, Index to, ByteView head, ByteView body, Time now);

  // The next message for the relay, valid until the next call of any kind.
  std::optional<ByteView> poll_message(Time now);
  // When it will have a heartbeat to give.
  [[nodiscard]] Time next_deadline() const {
    return ledger_ && !resuming_ ? ledger_->ack_deadline() : kNever;
  }

  [[nodiscard]] State state() const { return state_; }
  [[nodiscard]] Index index() const { return index_; }
  // Whether the relay confirmed the extras.
  [[nodiscard]] bool extended() const { return extended_; }
  // From the last WELCOME, if the relay holds seats.
  [[nodiscard]] const std::optional<Ticket>& ticket() const { return ticket_; }
  // The close code with which the relay last took the seat away.
  [[nodiscard]] uint16_t dismissal() const { return dismissal_; }
  [[nodiscard]] const Roster& roster() const { return roster_; }
  [[nodiscard]] size_t backlog() const { return queue_->reliable_bytes(); }
  [[nodiscard]] size_t unacknowledged() const { return ledger_ ? ledger_->bytes() : 0; }
  [[nodiscard]] bool has_output() const { return !queue_->empty() || (ledger_ && ledger_->replaying()); }
  [[nodiscard]] const Drops& drops() const { return drops_; }

 private:
  std::optional<Event> handle_first(ByteView message, Time now);
  std::optional<Event> handle_member_message(ByteView message);
  std::optional<Event> handle_member_news(ByteView message);

  Drops drops_;
  std::unique_ptr<SendQueue> queue_ = std::make_unique<SendQueue>(drops_);
  Roster roster_;
  State state_ = State::kWaiting;
  Index index_ = 0;
  bool extended_ = false;

  std::optional<Ticket> ticket_;
  std::optional<RetransmitBuffer> ledger_;  // while seated with a ticket
  std::optional<Resume> unsent_resume_;
  uint32_t attempts_ = 0;
  bool resuming_ = false;
  uint16_t dismissal_ = 0;
  Writer<16> control_;  // the last ACK or RESUME that was given out
};

}  // namespace relan::room
