#pragma once

#include "core/link/reconnector.h"
#include "core/room/join_request.h"
#include "core/room/room_client.h"

namespace relan::link {

struct ConnectionOptions {
  uint8_t tag = 0;  // tells the others what we speak: see room::Member
  // How long the relay is asked to keep the seat while the link is down. Zero asks for no resume.
  uint16_t hold_seconds = 30;
  // Whether to ask for a new seat, for as long as it takes, when the old one is gone.
  bool rejoin = true;
};

// A seat in a room, kept across links. It does no I/O of its own, so it runs on any kind of link.
//
// After each wait, take all of poll_event(), send through client(), and call flush(). While the link is
// down, which a Presence with our own index tells, what is sent waits. RoomExited is followed by RoomEntered
// if it rejoins.
class RoomConnection {
 public:
  enum class State : uint8_t { kJoining, kSeated, kRejoining, kLeaving, kEnded };

  // From the first dial to WELCOME.
  static constexpr Duration kJoinTimeout = std::chrono::seconds(12);
  // A relay that holds seats is never silent for this long. A slow link is not silent: every byte counts.
  static constexpr Duration kSilence = std::chrono::seconds(1);
  // Leaving waits for queued messages to go, unless none has for this long, or for the hold.
  static constexpr Duration kLeavePatience = std::chrono::seconds(5);

  RoomConnection(Dialer dialer, Url url, const ConnectionOptions& options, Time now);

  std::optional<room::Event> poll_event(Time now);
  void flush(Time now);
  [[nodiscard]] Time next_deadline() const;

  // While resting it reads and answers pings, and says nothing. The others then see us as away, the relay
  // holds what they send, and the seat is kept for as long as the link lasts.
  void set_resting(bool resting, Time now);

  // As a Link's, while the link is up.
  void ping() {
    if (link_ && state_ == State::kSeated && !failure_ && !resting_) link_->ping();
  }
  std::optional<Duration> take_round_trip() { return link_ ? link_->take_round_trip() : std::nullopt; }

  // Sends what is queued, then frees the seat.
  void leave(Time now);
  // Ends now, and frees the seat if the link takes the goodbye at once.
  void abandon() { end(std::nullopt); }

  room::RoomClient& client() { return client_; }
  [[nodiscard]] const room::RoomClient& client() const { return client_; }
  [[nodiscard]] State state() const { return state_; }
  // Why it ended, unless we left; or why the link is down or the seat gone.
  [[nodiscard]] const std::optional<Failure>& failure() const { return failure_; }

 private:
  std::optional<room::Event> read(Time now);
  std::optional<room::Event> handle_message(ByteView message, Time now);
  std::optional<room::Event> handle_closed_link();
  std::optional<room::Event> search(Time now);
  void adopt(Reconnector::Found found, Time now);
  std::optional<room::Event> lose_seat(Failure failure);
  std::optional<room::Event> end(std::optional<Failure> failure);
  void extend_leave(Time now);

  [[nodiscard]] Url url_for_dial() const;
  [[nodiscard]] Time silent_at() const;

  Url url_;
  ConnectionOptions options_;
  Reconnector redial_;
  std::unique_ptr<Link> link_;       // null while none is open or opening
  std::optional<ByteView> pending_;  // the link's last message, not yet handled
  Time answer_due_;                  // on a new link, whose silence does not count until then
  room::RoomClient client_;
  State state_ = State::kJoining;
  bool seated_ = false;  // by the events given so far
  bool resting_ = false;
  Time rested_until_;
  Time hold_ends_ = kNever;  // set while we have said that we are away
  Time deadline_;            // of joining or leaving
  size_t owed_ = 0;          // while leaving: bytes that the relay has yet to get
  std::optional<Failure> failure_;
};

}  // namespace relan::link
