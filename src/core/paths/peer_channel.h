#pragma once

#include "core/bytes/non_copyable.h"
#include "core/link/udp_socket.h"
#include "core/paths/frame_queue.h"
#include "core/paths/path_finder.h"
#include "core/paths/path_meter.h"
#include "core/paths/reassembler.h"
#include "core/room/protocol.h"

namespace relan::paths {

// What the PeerChannels of one member share.
class ChannelOwner : NonCopyable {
 public:
  virtual ~ChannelOwner() = default;

  // Sends a sealed message. Returns false if the system refused the packet.
  virtual bool transmit(room::Index to, const Route& route, ByteView message, Time now) = 0;
  virtual void deliver(room::Index from, ByteView datagram) = 0;
  virtual void handle_path_failure(room::Index peer, Time now) = 0;
  // A peer has reported the address from which our packets reach it.
  virtual void handle_observed(const IpEndpoint& address) = 0;
  [[nodiscard]] virtual bool is_link_up() const = 0;
  virtual uint64_t random() = 0;
  virtual room::Drops& drops() = 0;

  RateLimit probe_rate;
  RateLimit repeat_rate;
  ByteQueue sealed;  // buffers for one message, and for its plaintext
  ByteQueue opened;
};

// Carries datagrams to and from one peer of a keyed room: over the best UDP path, or else over the link.
class PeerChannel : NonCopyable {
 public:
  // Beyond this many queued bytes, send() writes packets at once instead of waiting for flush().
  static constexpr size_t kMaxUnsent = 32 * kKiB;

  PeerChannel(ChannelOwner& owner, room::Index peer, const crypto::Key& send_key)
      : owner_(owner), peer_(peer), send_key_(send_key) {}

  void set_receive_key(const crypto::Key& key) { receive_key_ = key; }

  // `datagram` has at most 65,535 bytes.
  void send(Parts datagram, Time now);
  // Takes a message of type kLinkFrames, kUdpFrames or kProbe.
  void handle_message(const Route& route, ByteView message, Time now);
  // Sends the packets and the probes that are due.
  void flush(Time now);
  [[nodiscard]] Time next_deadline() const;

  // Sends the unacknowledged datagrams again on the link, where they precede our LEAVE.
  void move_to_link(Time now);

  PathFinder& finder() { return finder_; }
  [[nodiscard]] room::Index peer() const { return peer_; }
  [[nodiscard]] bool is_direct() const { return path_ && path_->route.kind == PathKind::kDirect; }
  [[nodiscard]] PathStatus status(Time now) const;

 private:
  // One type of message in both directions.
  struct Lane {
    uint64_t sent = 0;
    crypto::ReplayWindow received;
  };

  // The UDP path in use.
  struct Path {
    Route route;
    PathMeter meter;
  };

  Lane& lane_of(SealedType type);
  bool transmit(SealedType type, const Route& route, Parts plain, Time now);
  void handle_frames(ByteView frames, bool over_udp, Time now);
  void handle_ack(const AckFrame& ack, Time now);
  void handle_probe(const Route& route, ByteView probe, Time now);
  // `pong` is the id of the peer's ping that this probe answers, or zero.
  void send_probe(const Route& route, bool with_ping, uint64_t pong, Time now);
  void follow_finder(Time now);
  void send_packets(Time now);
  [[nodiscard]] AckFrame make_ack(Time now) const;
  [[nodiscard]] Time ack_deadline() const;
  [[nodiscard]] Time check_deadline() const;

  ChannelOwner& owner_;
  room::Index peer_;
  crypto::Key send_key_;
  std::optional<crypto::Key> receive_key_;
  Lane link_lane_;
  Lane udp_lane_;
  Lane probe_lane_;

  PathFinder finder_;
  std::optional<Path> path_;
  std::optional<Path> failed_path_;  // the last path, if it failed and no other has been found
  Time failed_at_;
  Time unacknowledged_since_ = kNever;  // when the wait for the peer's next ACK began

  uint32_t next_number_ = 0;
  FrameQueue frames_;
  Reassembler reassembler_;
  Time ack_owed_since_ = kNever;
  Time highest_arrived_;  // when the UDP packet with the highest counter arrived
  Time last_ack_;
  Time silence_deadline_ = kNever;  // when the peer's datagrams count as having stopped
  RateLimit silence_checks_;
};

}  // namespace relan::paths
