#pragma once

#include "core/lan/lan_stack.h"
#include "core/transport/peer_transport.h"

namespace relan::lan {

// One machine on a room's LAN: a Transport, the LanStack on top of it, and the loop that drives both. The
// launcher, WinSock, the DOSBox gateway and `relan doctor` are front ends of this class.
//
// In each turn of the event loop, drain poll_event(), send through stack(), and call flush().
class LanNode : NonCopyable {
 public:
  using MakeTransport = std::function<std::unique_ptr<transport::Transport>(
      const link::Network&, const link::Invite&, const transport::ConnectionOptions&, Time)>;

  struct Options {
    link::Network network;
    link::Invite invite;
    std::string name;                                                     // must pass is_valid_name()
    uint16_t hold_seconds = transport::ConnectionOptions().hold_seconds;  // see ConnectionOptions
    bool rejoin = true;            // whether to join again after losing our place in the room
    MakeTransport make_transport;  // empty for a PeerTransport
    std::string profile;           // from encode_profile(), or empty
    uint16_t features = 0;         // such as kPlayerMessages
  };

  // Starts joining the room.
  LanNode(const Options& options, Time now);

  // The data of an event is valid until the next call.
  std::optional<Event> poll_event(Time now);
  void flush(Time now) { transport_->flush(now); }
  [[nodiscard]] Time next_deadline() const;

  // Delivers the queued frames, then leaves the room. has_ended() becomes true when that is done.
  void leave(Time now);

  // True once we have joined, and know the names of the members or have waited long enough for them. Start a
  // game only then, because some games search the LAN or look up a name only once.
  [[nodiscard]] bool is_ready() const { return ready_; }
  [[nodiscard]] bool has_ended() const { return transport_->state() == transport::Transport::State::kEnded; }
  // The reason for a link that is down, a lost place in the room, or the end of this LanNode.
  [[nodiscard]] std::optional<link::Failure> failure() const;
  // " name=count" for each drop counter that is not zero.
  [[nodiscard]] std::string drop_summary() const {
    return stack_.drops().summary() + transport_->drops().summary();
  }

  LanStack& stack() { return stack_; }
  transport::Transport& transport() { return *transport_; }

 private:
  std::optional<MembershipChanged> handle(const transport::Event& event, Time now);
  std::optional<MembershipChanged> handle_room_entered(Time now);

  std::unique_ptr<transport::Transport> transport_;
  LanStack stack_;
  Time started_;
  Time hellos_due_ = kNever;          // is_ready() waits for the peers' names until then
  std::optional<Ipv4> address_;       // from the most recent join
  bool transport_exhausted_ = false;  // the transport ran out of events in this series of polls
  bool ready_ = false;
  bool leaving_ = false;
  bool lan_full_ = false;  // we got the room's last index, which has no LAN address
};

}  // namespace relan::lan
