#pragma once

#include "core/bytes/time.h"
#include "core/room/address_account.h"
#include "core/room/join_proof.h"
#include "core/room/join_request.h"
#include "core/websocket/decoder.h"

namespace relan::room {

struct Room;
struct MemberState;
template <typename Item>
class Registry;

// The relay core's state for one WebSocket connection. The I/O layer owns this object, usually as a base of
// its own connection class, and moves bytes between it and a socket through Relay.
class RelayConnection {
 public:
  enum class State : uint8_t {
    kNew,      // not yet passed to Relay::open
    kStandby,  // the client must send PROOF for a keyed room, or RESUME to reclaim its place, or both
    kOpen,     // attached to a member of a room
    kClosing,  // the relay's Close frame is queued; waiting for the client's
    kClosed,   // send the remaining output, then close the socket
    kDead,     // close the socket now
  };

  explicit RelayConnection(size_t max_message) : decoder_(websocket::Decoder::Role::kServer, max_message) {}

  [[nodiscard]] State state() const { return state_; }
  // Whether the link has sent a valid PROOF, and awaits RESUME.
  [[nodiscard]] bool is_proven() const { return standby_ && standby_->client; }

  // Whole frames, in their final order. The I/O layer consumes what it has sent, and may put its
  // HTTP response here before Relay::open.
  ByteQueue& output() { return output_; }

  // Set while the socket is full. New messages then wait in a SendQueue, where the urgent, droppable ones
  // (Class::kDatagram) can overtake the reliable ones or expire.
  void set_blocked(bool blocked) { blocked_ = blocked; }
  [[nodiscard]] bool blocked() const { return blocked_; }

  // Whether the relay is slowing the client down. The socket must not be read while it is.
  [[nodiscard]] bool paused() const { return paused_; }
  // Whether input waits only for its address's turn. Keep such a link even if its socket has ended.
  [[nodiscard]] bool awaits_turn() const { return deferred_ && !deferred_->message; }
  [[nodiscard]] bool has_waiting_message() const { return deferred_ && deferred_->message; }
  // How much to read from the socket at most. Input beyond that would have to wait in memory.
  [[nodiscard]] size_t read_size(Time now) const {
    if (!account_->key) return SIZE_MAX;
    return AddressAccount::kWorkPerTurn / (account_->must_yield(now) ? 16 : 2);
  }

  // Buffered, in and out.
  [[nodiscard]] size_t bytes() const {
    const size_t deferred =
        deferred_ ? deferred_->input.size() + (deferred_->message ? deferred_->message->size() : 0) : 0;
    return output_.size() + decoder_.bytes() + deferred;
  }
  void trim(size_t keep_capacity) {
    output_.trim(keep_capacity);
    decoder_.trim(keep_capacity);
  }

 private:
  friend class Relay;
  friend class Registry<RelayConnection>;

  // The state of a link in kStandby.
  struct Standby {
    JoinRequest request;
    Room* room = nullptr;
    // Copies of the member's rate limiters (GCRA: each use advances the time). If the member cannot resume,
    // and gets a new membership instead, that membership inherits these limiters.
    Time paid_until;      // for bytes sent
    RateLimit dials;      // for connection attempts
    size_t received = 0;  // bytes of input on this link so far
    // In a keyed room, `challenge` is set until the client has sent PROOF, and `client` from then on.
    std::unique_ptr<JoinChallenge> challenge;
    std::optional<ProvenClient> client;
  };

  // What a paused link has received, and the relay has not yet handled.
  struct Deferred {
    std::optional<Bytes> message;  // waits for space in a recipient's queue
    Bytes input;                   // follows the message
  };

  // Fields used in forwarding come first, to share a cache line.
  ByteQueue output_;
  State state_ = State::kNew;
  bool blocked_ = false;
  bool listed_ = false;  // in the relay's list for poll_ready()
  bool pinged_ = false;  // the relay has sent a ping since the last input
  bool paused_ = false;
  MemberState* member_ = nullptr;
  Time since_;  // in kOpen, the time of the last input; otherwise, when the state was entered
  websocket::Decoder decoder_;
  std::shared_ptr<AddressAccount> account_;
  std::unique_ptr<Deferred> deferred_;
  Time paused_until_;
  std::unique_ptr<Standby> standby_;
  size_t slot = 0;  // for Registry
};

}  // namespace relan::room
