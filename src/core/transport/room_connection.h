#pragma once

#include "core/link/invite.h"
#include "core/link/network.h"
#include "core/link/reconnector.h"
#include "core/room/join_proof.h"
#include "core/room/join_request.h"
#include "core/room/room_client.h"

namespace relan::transport {

struct ConnectionOptions {
  uint8_t tag = 0;  // declares our application protocol to the peers; values are in room/payloads.h
  // How long the relay should hold our membership (our place in the room) while the link is down. Zero
  // disables resume, which is continuing the membership on a new link.
  uint16_t hold_seconds = 30;
  bool rejoin = true;  // after losing the membership, retry without limit for a new one
};

// Keeps a membership of a room across links: joins, resumes, rejoins and leaves. All I/O goes through Link.
//
// In each turn of the event loop, drain poll_event(), send through client(), and call flush(). A Presence
// with our own index reports that the link is down or back. Messages queue while the link is down.
class RoomConnection {
 public:
  enum class State : uint8_t { kJoining, kInRoom, kRejoining, kLeaving, kEnded };

  // Why the connection has stopped dialing, and keeps only its keys and its UDP paths.
  enum class Detached : uint8_t {
    kNo,
    kRelayGone,  // the relay has shut down, or has been out of reach for the hold time
    kRefused,    // a relay has answered, and does not have our membership
  };

  // From the first connection attempt to WELCOME. A hosted invite adds link::kHostTimeout.
  static constexpr Duration kJoinTimeout = std::chrono::seconds(12);
  // With resume, the relay sends heartbeats, so a link that receives no byte for this long counts as down.
  static constexpr Duration kSilenceTimeout = std::chrono::seconds(1);
  // Leaving stops after this long without progress, or after the hold time if that is longer.
  static constexpr Duration kLeaveTimeout = std::chrono::seconds(5);

  RoomConnection(const link::Network& network, const link::Invite& invite, const ConnectionOptions& options,
                 Time now);

  std::optional<room::Event> poll_event(Time now);
  void flush(Time now);
  [[nodiscard]] Time next_deadline() const;

  // While paused, the connection reads and answers pings but sends no messages on the link. The peers see us
  // as away, and the relay holds the peers' messages and our membership for as long as the link lasts.
  void set_paused(bool paused, Time now);

  // ping() measures the RTT to the relay, unless the link is down or paused. take_rtt() returns the result.
  void ping() {
    if (link_ && state_ == State::kInRoom && !failure_ && !paused_) link_->ping();
  }
  std::optional<Duration> take_rtt() { return link_ ? link_->take_rtt() : std::nullopt; }

  // As in link::Link.
  bool yield_to_datagrams() { return link_ && link_->yield_to_datagrams(); }

  // While peers can be reached without the relay, and for one hold time after that, the membership outlasts
  // the relay's hold and the relay's shutdown. It still ends if a relay answers that it no longer has the
  // membership.
  void set_has_direct_path(bool has_path, Time now);
  // Ends that extension for good.
  void stop_outlasting_relay() { may_outlast_ = false; }
  // From now on, the connection detaches where it would have lost its membership, unless the relay's operator
  // has removed us. The owner then finds another relay.
  void detach_when_lost() { detaches_ = true; }
  // Detaches now. The relay sees the link break, and holds our place.
  void detach(Detached why);
  [[nodiscard]] Detached detached() const { return detached_; }
  // Gives up the membership, and rejoins if the options allow that. Returns the resulting event, if any.
  std::optional<room::Event> replace_membership(std::string reason);

  // Delivers the queued messages, then leaves the room.
  void leave(Time now);
  // Ends at once. The membership is released only if the close frame can be written without waiting.
  void abandon() {
    if (state_ != State::kEnded) end(std::nullopt);
  }
  // As abandon(), with a reason for the player.
  void fail(link::Failure failure) { end(std::move(failure)); }

  room::RoomClient& client() { return client_; }
  [[nodiscard]] const room::RoomClient& client() const { return client_; }
  [[nodiscard]] bool is_keyed() const { return prover_.has_value(); }
  room::JoinProver& prover() { return prover_.value(); }
  [[nodiscard]] std::vector<IpEndpoint> relay_addresses() const {
    return link_ ? link_->relay_addresses() : std::vector<IpEndpoint>();
  }
  // Whether the link is up and not paused.
  [[nodiscard]] bool is_flowing() const { return link_ && hold_deadline_ == kNever && !paused_; }
  [[nodiscard]] State state() const { return state_; }
  // Why the link is down, the membership was lost, or the connection ended. Empty after we leave.
  [[nodiscard]] const std::optional<link::Failure>& failure() const { return failure_; }

 private:
  std::optional<room::Event> read(Time now);
  std::optional<room::Event> handle_message(ByteView message, Time now);
  std::optional<room::Event> handle_challenge(ByteView message);
  std::optional<room::Event> handle_closed_link();
  std::optional<room::Event> reconnect(Time now);
  std::optional<room::Event> lose_membership(link::Failure failure);
  std::optional<room::Event> end(std::optional<link::Failure> failure);
  bool detach_if_refused(ByteView message);
  void extend_leave_deadline(Time now);

  [[nodiscard]] link::Url url_for_dial() const;
  [[nodiscard]] Time expiry() const;
  [[nodiscard]] Time silence_deadline() const;

  link::Url url_;
  ConnectionOptions options_;
  link::Reconnector reconnector_;
  std::unique_ptr<link::Link> link_;           // null while none is open or opening
  std::optional<ByteView> unhandled_message_;  // received from the link, but not yet handled
  Time answer_deadline_;                       // when a new link times out without an answer from the relay
  std::optional<room::JoinProver> prover_;     // set for a keyed room
  bool awaits_challenge_ = false;              // nothing may be sent on this link yet
  room::RoomClient client_;
  State state_ = State::kJoining;
  bool joined_ = false;  // we have a membership, according to the events returned so far
  bool paused_ = false;
  bool detaches_ = false;
  Detached detached_ = Detached::kNo;
  bool may_outlast_ = true;
  Time outlasts_until_;  // kNever while there is a direct path
  bool relay_shut_down_ =
      false;  // the relay has ended the membership, which lasts only until outlasts_until_
  Time unpaused_at_;
  Time hold_deadline_ = kNever;  // while we report ourselves as away: when the relay's hold expires
  Time deadline_;                // for joining or leaving
  size_t undelivered_ = 0;       // while leaving: bytes that are queued or unacknowledged
  std::optional<link::Failure> failure_;
};

}  // namespace relan::transport
