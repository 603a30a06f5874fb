#pragma once

#include "core/bytes/time.h"
#include "core/room/join_request.h"
#include "core/websocket/decoder.h"

namespace relan::room {

struct Room;
struct MemberState;
template <typename Item>
class Registry;

// One WebSocket connection, as the relay's core sees it. The I/O layer owns it, usually as a base of
// its own connection, and moves bytes between it and a socket through Relay.
class RelayConnection {
 public:
  enum class State : uint8_t {
    kNew,      // not yet given to Relay::open
    kStandby,  // dialled with a ticket, and has not said RESUME yet
    kOpen,     // seated in a room
    kClosing,  // our Close is queued; the client's is awaited
    kClosed,   // send what output is left, then close the socket
    kDead,     // close the socket now
  };

  explicit RelayConnection(size_t max_message) : decoder_(websocket::Decoder::Role::kServer, max_message) {}

  [[nodiscard]] State state() const { return state_; }

  // Whole frames, in their final order. The I/O layer consumes what it has sent, and may put its
  // HTTP response here before Relay::open.
  ByteQueue& output() { return output_; }

  // While the socket takes no more, new messages wait where datagrams can overtake or be shed.
  void set_blocked(bool blocked) { blocked_ = blocked; }
  [[nodiscard]] bool blocked() const { return blocked_; }

  // The client is ahead of its rate, and its socket must not be read.
  [[nodiscard]] bool paused() const { return paused_; }

  [[nodiscard]] size_t bytes() const { return output_.size() + decoder_.bytes(); }
  void trim(size_t spared) {
    output_.trim(spared);
    decoder_.trim(spared);
  }

 private:
  friend class Relay;
  friend class Registry<RelayConnection>;

  struct Standby {
    JoinRequest request;
    Room* room = nullptr;
    // What the member had used up, which stays used up in any new seat.
    Time paid_until;
    Time dials_paid_until;
    size_t received = 0;
  };

  // What forwarding a message touches comes first, to share a cache line.
  ByteQueue output_;
  State state_ = State::kNew;
  bool blocked_ = false;
  bool listed_ = false;  // in the relay's list for poll_port()
  bool pinged_ = false;
  bool paused_ = false;
  MemberState* seat_ = nullptr;
  Time since_;  // when it was last heard while open; otherwise when it got its state
  websocket::Decoder decoder_;
  std::unique_ptr<Standby> standby_;
  size_t slot = 0;
};

}  // namespace relan::room
