#pragma once

#include "core/transport/keyed_membership.h"
#include "core/transport/transport.h"

namespace relan::transport {

// The Transport of a room on one relay. In a keyed room, the transport encrypts all messages, and sends
// datagrams over UDP if it can.
class PeerTransport final : public Transport {
 public:
  // A membership that misses a broadcast (see KeyedMembership) is replaced only this soon after it began, and
  // only once in this time. Otherwise the broadcast's sender is ignored, so that no member can keep another
  // out.
  static constexpr Duration kReplaceInterval = std::chrono::minutes(1);

  // Starts connecting to the room.
  PeerTransport(const link::Network& network, const link::Invite& invite, const ConnectionOptions& options,
                Time now);

  std::optional<Event> poll_event(Time now) override;
  bool send(room::Class message_class, room::Index to, ByteView head, ByteView body, Time now) override {
    if (is_keyed() && in_room()) return keyed_ && keyed_->send(message_class, to, {head, body}, now);
    return relay_.client().send(message_class, to, head, body, now);
  }
  void flush(Time now) override;
  [[nodiscard]] Time next_deadline() const override;

  void leave(Time now) override;
  void abandon() override;
  // While paused, the relay holds messages for us and the peers see us as away. UDP paths keep working.
  void set_paused(bool paused, Time now) { relay_.set_paused(paused, now); }

  [[nodiscard]] const room::Roster& roster() const override {
    return keyed_ ? keyed_->roster() : relay_.client().roster();
  }
  [[nodiscard]] paths::PathStatus path_to(room::Index peer, Time now) const override {
    return keyed_ ? keyed_->router().path_to(peer, now) : paths::PathStatus();
  }
  [[nodiscard]] paths::NatStatus nat() const override {
    return keyed_ ? keyed_->router().nat() : paths::NatStatus();
  }

 private:
  std::optional<room::Event> poll_keyed(Time now);
  std::optional<room::Event> handle_keyed_fault(Time now);
  void discard_packets();
  Event translate(const room::Event& event);
  Peer add_peer(room::Member member);

  RoomConnection relay_;
  std::unique_ptr<link::UdpSocket> socket_;  // null in a plain room, or without UDP
  bool direct_;
  std::unique_ptr<KeyedMembership> keyed_;  // exists during each membership of a keyed room
  Time next_replacement_;                   // these two are for kReplaceInterval
  Time entered_;
  std::array<Peer, 256> peers_;  // by index; the id is zero where no peer has been announced
  PeerId last_id_ = 0;
  std::optional<room::Event> deferred_;  // returned next, after the PeerJoined for its peer
  bool end_reported_ = false;
};

}  // namespace relan::transport
