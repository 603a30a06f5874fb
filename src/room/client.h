#pragma once

#include <variant>

#include "room/roster.h"
#include "room/send_queue.h"

namespace relan::room {

// We have a seat: see Client::index() and Client::roster().
struct Seated {};
// The seat is gone, and with it everyone else and whatever was queued.
struct Unseated {};
struct Joined {
  Member member;
};
struct Left {
  Index index = 0;
};

// The payload of Data views the message that was handed to the client.
using Event = std::variant<Seated, Unseated, Joined, Left, Data>;

// A member's end of a room, on our relay or a stock one: messages in, events and messages out.
class Client {
 public:
  enum class State : uint8_t { kWaiting, kSeated, kRoomFull, kNotARelay };

  // send() refuses ordered and bulk messages while this much of them waits.
  static constexpr size_t kMaxBacklog = 4 * kMiB;

  Client() = default;
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() = default;

  std::optional<Event> handle_message(ByteView message);

  // Gives up the seat and everything queued, and waits for a WELCOME again.
  void reset();

  // Queues `head` and `body` as one payload. A stock relay has no unicast, so there every message
  // goes to everyone, and the payload has to say whom it is for.
  bool send(Class message_class, Index to, ByteView head, ByteView body, Time now);

  // The next message for the relay, valid until the next call of any kind.
  std::optional<ByteView> poll_message(Time now);

  [[nodiscard]] State state() const { return state_; }
  [[nodiscard]] Index index() const { return index_; }
  // Whether the relay confirmed the extras.
  [[nodiscard]] bool extended() const { return extended_; }
  [[nodiscard]] const Roster& roster() const { return roster_; }
  [[nodiscard]] size_t backlog() const { return queue_->reliable_bytes(); }
  [[nodiscard]] bool has_output() const { return !queue_->empty(); }
  [[nodiscard]] const Drops& drops() const { return drops_; }

 private:
  std::optional<Event> handle_first(ByteView message);
  std::optional<Event> handle_seated(ByteView message);

  Drops drops_;
  std::unique_ptr<SendQueue> queue_ = std::make_unique<SendQueue>(drops_);
  Roster roster_;
  State state_ = State::kWaiting;
  Index index_ = 0;
  bool extended_ = false;
};

}  // namespace relan::room
