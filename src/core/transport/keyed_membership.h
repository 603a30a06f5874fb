#pragma once

#include <deque>

#include "core/link/network.h"
#include "core/paths/datagram_router.h"
#include "core/transport/peer_keys.h"
#include "core/transport/room_connection.h"

namespace relan::transport {

// One membership of a keyed room, from WELCOME to its end. Encrypts what we send, and turns the events of the
// RoomConnection into the events that a plain room would have. All of its keys end with the membership.
//
// A peer's reliable broadcast can arrive before that peer's handshake, if the peer sent the broadcast before
// it saw us join. To keep the room's order, that broadcast and all later events wait for the handshake.
class KeyedMembership : NonCopyable {
 public:
  // The keys for broadcasts are replaced at this interval while they are in use, so a new member could read
  // about as far back. They are also replaced before the first broadcast after a peer has left.
  static constexpr Duration kKeyPeriod = std::chrono::seconds(5);
  // The previous keys are forgotten when the relay answers our SYNC, or after this much time with a working
  // link, so that a relay cannot keep them alive.
  static constexpr Duration kMaxSyncWait = std::chrono::seconds(60);
  // Limits on the wait for a handshake. See missed_broadcast().
  static constexpr Duration kMaxWait = std::chrono::seconds(10);
  static constexpr size_t kMaxWaitingBytes = 16 * kMiB;
  // Prekeys are remembered, to refuse a replayed join. After this many, the membership needs replacing.
  static constexpr size_t kMaxPrekeys = 65536;

  // Call on Welcomed. `socket` may be null.
  KeyedMembership(RoomConnection& connection, link::UdpSocket* socket, bool direct, Time now);

  // Takes an event of the connection, other than Welcomed and MembershipEnded. Call poll_event() until it is
  // empty first. A returned event is valid until the next call of either function.
  std::optional<room::Event> handle_event(const room::Event& event, Time now);
  // Returns the next datagram, or the next event that has stopped waiting.
  std::optional<room::Event> poll_event(Time now);

  // As PeerTransport::send().
  bool send(room::Class message_class, room::Index to, Parts payload, Time now);
  void flush(Time now);
  [[nodiscard]] Time next_deadline() const;

  // Call once, before leaving the room.
  void prepare_to_leave(Time now);

  // The peer, if any, whose reliable broadcast we will never be able to read. Other members may have acted on
  // that broadcast. The owner must either replace the membership, or pass the peer to distrust().
  [[nodiscard]] std::optional<room::Index> missed_broadcast() const { return missed_; }
  [[nodiscard]] bool is_exhausted() const { return prekeys_.size() >= kMaxPrekeys; }
  // Ignores the peer from now on. Returns the event that reports the peer as having left.
  room::Event distrust(room::Index peer);

  // The peers whose prekeys are valid, as of the events returned so far.
  [[nodiscard]] const room::Roster& roster() const { return roster_; }
  [[nodiscard]] const paths::DatagramRouter& router() const { return router_; }

 private:
  // An event with its own copy of the bytes that it points to.
  struct Waiting {
    room::Event event;
    Bytes bytes;
  };

  paths::DatagramRouter::Options router_options(link::UdpSocket* socket, bool direct,
                                                const room::UdpKeys& keys);
  bool add_peer(room::Index index, ByteView prekey, bool was_here, Time now);
  room::Event remove_peer(room::Index index);
  std::optional<room::Event> apply(const room::Event& event, Time now);
  std::optional<room::Event> handle_data(const room::Data& data, Time now);
  void handle_handshake(room::Index from, ByteView message);
  void note_bulk(Time now);
  void rotate_keys(Time now);
  void replace_keys(Time now);
  [[nodiscard]] bool has_recent_broadcast() const;

  // Waiting for a handshake
  [[nodiscard]] std::optional<room::Index> needed_handshake(const room::Event& event) const;
  void push_waiting(const room::Event& event);
  void look_ahead(room::Index peer, Time now);

  RoomConnection& connection_;
  room::RoomClient& client_;
  room::JoinProver& prover_;
  room::JoinProver::MembershipKeys keys_;
  PeerKeys::Self self_;
  room::Roster roster_;
  std::array<std::unique_ptr<PeerKeys>, 256> peers_;  // by index
  std::vector<crypto::PublicKey> prekeys_;            // all that we have seen, sorted
  std::array<BroadcastSender, 2> broadcasts_;         // ordered, then bulk
  Time next_rotation_;
  bool has_peer_left_ = false;         // and knows the current keys of broadcasts_
  std::optional<Duration> sync_wait_;  // set while the previous keys are kept: see kMaxSyncWait
  Time last_flush_;
  bool was_flowing_ = false;  // at last_flush_
  paths::DatagramRouter router_;
  Time last_datagram_;  // sent or received, on any path
  Time next_pacing_request_;
  ByteQueue sealed_;
  ByteQueue opened_;

  std::deque<Waiting> waiting_;
  size_t waiting_bytes_ = 0;
  size_t searched_ = 0;          // events of waiting_ that look_ahead() has seen during this wait
  Time wait_deadline_ = kNever;  // set while the first event waits
  Bytes last_waiting_;           // backs the last event that poll_event() took from waiting_
  std::optional<room::Index> missed_;
};

}  // namespace relan::transport
