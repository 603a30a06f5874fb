#pragma once

#include "link/link.h"
#include "room/client.h"

namespace relan::link {

// A seat in a room, over a link. It does no I/O of its own, so it runs on any kind of link.
//
// After each wait, take all of poll_event(), send through client(), and call flush().
class Membership {
 public:
  enum class State : uint8_t { kJoining, kSeated, kLeaving, kEnded };

  // From the first dial to WELCOME.
  static constexpr Duration kJoinTimeout = std::chrono::seconds(12);
  // Leaving waits for queued messages to go, unless none has for this long.
  static constexpr Duration kLeavePatience = std::chrono::seconds(5);

  // `tag` tells the others what we speak: see room::Member.
  Membership(const Dialer& dialer, const Url& url, uint8_t tag, Time now);

  std::optional<room::Event> poll_event(Time now);
  void flush(Time now);
  [[nodiscard]] Time next_deadline() const;

  // Sends what is queued, then frees the seat.
  void leave(Time now);

  room::Client& client() { return client_; }
  [[nodiscard]] State state() const { return state_; }
  // Why it ended, unless we left.
  [[nodiscard]] const std::optional<Failure>& failure() const { return failure_; }

 private:
  std::optional<room::Event> end(std::optional<Failure> failure);

  std::unique_ptr<Link> link_;
  room::Client client_;
  State state_ = State::kJoining;
  std::optional<Failure> failure_;
  Time deadline_;
};

}  // namespace relan::link
