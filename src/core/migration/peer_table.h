#pragma once

#include <deque>
#include <map>

#include "core/migration/reliable_channel.h"

namespace relan::migration {

// The members of a room, across the relays that the room moves through. Takes the events of the transport to
// each relay, and produces the events of one room in which nobody leaves because of a move.
//
// A peer is reached through the transport on which it last greeted us. So a peer that has not yet followed us
// keeps its direct path, and loses no datagram.
class PeerTable : NonCopyable {
 public:
  using Transport = transport::Transport;

  // How long a peer may take to follow us. A peer that has a direct path may take longer.
  static constexpr Duration kFollowTimeout = std::chrono::seconds(30);
  // A relay replaces a membership that is away with a LEAVE and a JOIN, which arrive within this time.
  static constexpr Duration kReplaceTimeout = std::chrono::milliseconds(250);
  // A peer is dropped if this many bytes wait for it to follow us.
  static constexpr size_t kMaxUnsent = 32 * kMiB;

  struct Peer {
    transport::Peer shown;                // as in our events
    Transport* transport = nullptr;       // null after the peer's LEAVE
    const Transport* previous = nullptr;  // until the peer leaves there, its late datagrams are accepted
    ReliableChannel channel;
    uint64_t own_nonce = 0;
    std::optional<Greeting> greeting;       // the peer's latest
    std::optional<room::Member> arriving;   // has this index on the current relay, and has not yet greeted us
    std::optional<uint64_t> owed_greeting;  // the peer_nonce of a greeting that we have yet to send
    size_t seniority = 0;                   // the order of joining the current relay
    Time expires = kNever;
  };

  // The owner's part. No call may change the table.
  struct Owner {
    std::function<Profile()> profile;
    std::function<uint64_t()> random;
  };

  // A message for the owner: a Greeting, a Redirect or a Removal.
  struct Received {
    room::Index from = 0;
    Message message;
  };

  explicit PeerTable(Owner owner) : owner_(std::move(owner)) {}

  // Makes `transport` the current one. If our index is the same as before, the peers stay.
  void enter(Transport& transport, const transport::RoomEntered& entered, Time now);
  // Forgets all peers, without events for them.
  void clear();
  // Takes an event about a peer, from any transport that has been current.
  std::optional<Received> handle_event(Transport& transport, const transport::Event& event, Time now);
  // Call often while has_stragglers().
  void handle_timeout(Time now);
  // Drops the peers that are not in `members`, and ignores all who join until the next enter().
  void keep_only(const std::vector<room::Index>& members);
  // Drops the peers that are reached through `transport`.
  void forget(const Transport& transport);

  std::optional<transport::Event> poll_event();
  void push_event(transport::Event event) { events_.push_back(std::move(event)); }
  [[nodiscard]] bool has_events() const { return !events_.empty(); }

  bool send(room::Class message_class, room::Index to, ByteView head, ByteView body, Time now);
  void flush(Time now);

  [[nodiscard]] const std::map<room::Index, Peer>& peers() const { return peers_; }
  [[nodiscard]] const Peer* find(room::Index index) const;
  [[nodiscard]] const room::Roster& roster() const { return roster_; }
  [[nodiscard]] bool is_settled(const Peer& peer) const {
    return peer.transport == current_ && !peer.arriving;
  }
  [[nodiscard]] bool has_stragglers() const;
  [[nodiscard]] bool uses(const Transport& transport) const;
  // Bytes that wait for space in the current transport.
  [[nodiscard]] size_t backlog() const;
  // The settled peers that have greeted us, and that joined the current relay before us. The first is the
  // room's host. If there is none, we are.
  [[nodiscard]] std::vector<const Peer*> seniors() const;

 private:
  Peer& add(room::Member member, size_t seniority);
  void drop(room::Index index);
  Peer& restart(Peer& peer);
  void handle_joined(room::Member member, bool was_here, Time now);
  void handle_left(Peer& peer, const Transport& transport, Time now);
  std::optional<Received> handle_message(Peer& peer, Transport& transport, const transport::Message& message);
  bool handle_greeting(Peer& peer, const Greeting& greeting);
  void set_away(Peer& peer, bool away);
  bool send_to(Peer& peer, room::Class message_class, ByteView head, ByteView body, Time now);
  [[nodiscard]] bool may_broadcast(room::Class message_class) const;
  void flush(Peer& peer, Time now);

  Owner owner_;
  Transport* current_ = nullptr;  // null outside the room
  room::Index index_ = 0;
  size_t seniority_ = 0;  // our own
  size_t joins_ = 0;      // on the current relay
  bool ignores_joins_ = false;
  std::map<room::Index, Peer> peers_;
  room::Roster roster_;
  transport::PeerId last_id_ = 0;
  std::deque<transport::Event> events_;
};

}  // namespace relan::migration
