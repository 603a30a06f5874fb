#pragma once

#include <deque>
#include <list>
#include <map>

#include "core/netcode/match.h"

namespace relan::netcode {

// A lockstep match of up to 16 players, plus spectators. docs/contributors/protocol.md has the messages.
//
// The relay delivers in one order, so all members agree on a departing player's last input. The leader is the
// longest-standing player. It admits a player at a frame for which it has sent no input yet, so nobody can
// have run that frame. A newcomer downloads the log (all inputs so far) from the leader. Meanwhile it saves
// incoming messages ("ops") in a journal, and replays them afterwards. lockstep_stalls.cpp explains how the
// players drop one who has stopped.
class Lockstep final : public Match {
 public:
  struct Options {
    Settings settings;  // used if we create the match. Otherwise only the version and words must agree
    std::string name;
    bool spectator = false;
    Duration patience = kDefaultPatience;  // ours, and what we assume of a peer that states none
  };

  static constexpr Duration kHelloInterval = std::chrono::milliseconds(250);
  static constexpr Duration kPingInterval = std::chrono::seconds(1);
  // A stock relay (one without relan's extensions) has no tags, which show each peer's protocol. There, our
  // search for a match ignores a peer that sends no lockstep op for this long.
  static constexpr Duration kStockTimeout = std::chrono::seconds(3);
  // How long a newcomer waits for each member to name the leader.
  static constexpr Duration kWitnessTimeout = std::chrono::seconds(3);
  // From a WARN to its DROP. This must exceed the round trip through the relay, and the time in which we
  // notice that our link is down.
  static constexpr Duration kGrace = std::chrono::seconds(3);
  // Ops from one member behind a held op. While the match waits, a player sends at most kMaxDelay + 1 inputs.
  static constexpr ptrdiff_t kMaxQueuedOps = 512;
  static constexpr size_t kMaxOp = 5 + size_t{4} * kMaxHashInterval;  // bytes in an op that may be queued
  static constexpr size_t kMaxTransfers = 4;
  static constexpr size_t kMaxTransfer = 128 * kMiB;  // bytes of incoming logs, from all peers together
  static constexpr size_t kMaxJournal = 8 * kMiB;

  Lockstep(transport::PeerSender& sender, Options options) : sender_(sender), options_(std::move(options)) {}

  [[nodiscard]] uint8_t delay() const override {
    return log_.settings.delay != 0 ? log_.settings.delay : agreed_delay_;
  }
  [[nodiscard]] Duration round_trip(Index index) const override;
  [[nodiscard]] std::optional<Duration> time_left(Index index) const override;

  void flush_hashes() override;
  void stay(Duration duration) override;
  void rename(std::string_view name) override;

  void handle_room_entered(const transport::RoomEntered& entered) override;
  void handle_joined(room::Member member) override;
  void handle_left(Index index) override;
  void handle_data(Index from, ByteView payload) override;
  void handle_timeout() override;

 private:
  enum class Op : uint8_t {
    kHello = 0x20,  // searches for the room's match
    kNoMatch,       // answers HELLO: the sender has no match
    kLog,           // answers HELLO with one chunk of the log
    kRefuse,        // answers HELLO: the versions differ
    kAsk,           // asks for a player slot
    kAdmit,         // the leader grants an ASK
    kInput,
    kHashes,  // a batch of state hashes
    kPing,
    kPong,
    kLeader,  // answers HELLO: the sender has a match, and names its leader
    kStall,   // a WARN, KEEP or DROP
    kStay,    // how long to wait for a player
    kName,    // the sender's new name
    kClaim    // which of two matches in the room goes on
  };

  enum class Claim : uint8_t { kNew, kOlder, kDissolved };
  enum class Verdict : uint8_t { kWarn, kKeep, kDrop };

  struct Peer {
    bool in_lockstep = false;   // the peer speaks this protocol
    bool has_no_match = false;  // from its answer to our current search
    bool would_create = false;  // the peer is also searching, and is not a spectator
    Bytes incoming;  // the partial log from this peer. Kept per peer, because the leader is not yet known
    bool incoming_complete = false;
    bool incoming_discarded = false;     // the log exceeded kMaxTransfer
    std::optional<std::string> refusal;  // the version in its REFUSE
    std::optional<Index> leader;         // according to its answer to our current search
    size_t rank = 0;                     // lower for a member that the relay listed or announced earlier
    Time last_received;
    Duration heard{};                       // last_received, by clock_
    std::optional<Duration> awaited_since;  // by clock_
    std::optional<Duration> patience;       // from its STAY
    Time stay_until;                        // from its STAY
    Duration stay_replaced{};               // by clock_: when it last ended or changed a running stay
    Time may_reclaim_until;                 // the peer had stopped when we created the match
    bool dropped = false;                   // the peer is out of the match, but still in the room
    Time dropped_at;
    bool is_to_blame = false;        // when we dropped the peer, it was away or had sent a false DROP
    bool warned_us_rightly = false;  // its WARN about us matched what we saw
    bool briefed = false;            // as the leader, we have sent it each player's STAY
    Duration round_trip{};
    uint8_t wanted_delay = 0;  // the input delay that the peer needs
    uint32_t served = 0;       // id of the peer's last search that we answered with the log
  };

  struct Candidate {  // a member that has sent ASK and has no slot yet
    Index index = 0;
    uint32_t ticket = 0;
    std::string name;
  };

  struct Transfer {  // a log that we are sending to a newcomer
    Index to = 0;
    uint32_t search = 0;
    Bytes bytes;
    size_t sent = 0;
  };

  struct JournalEntry {
    Index from = 0;
    Bytes payload;  // empty for a departure
  };

  struct Stall {  // the fields of a STALL op
    Verdict verdict = Verdict::kWarn;
    Index index = 0;
    uint32_t ticket = 0;
    uint32_t end = 0;  // the first frame without an input from the stalled player
  };

  struct Warning {  // a WARN that has no verdict yet
    Index by = 0;
    Index index = 0;
    uint32_t ticket = 0;
    uint32_t end = 0;
    Time since;
  };

  struct QueuedOp {
    Index from = 0;
    Bytes payload;                     // empty for a departure
    std::optional<uint32_t> held_for;  // the sender's ticket, while a Warning holds the op back
    bool discarded = false;
  };

  using DropReason = std::optional<Drop>;  // why a handler dropped its message, if it did

  // lockstep.cpp
  DropReason dispatch(Index from, ByteView payload);
  DropReason apply(Index from, ByteView payload);
  DropReason handle_name(Index from, LittleReader reader);
  DropReason handle_ask(Index from, LittleReader reader);
  DropReason handle_admit(Index from, LittleReader reader);
  DropReason handle_input(Index from, LittleReader reader);
  DropReason handle_hashes(Index from, LittleReader reader);
  DropReason handle_ping(Index from, Op op, LittleReader reader);
  void set_name(Index index, std::string_view name);
  void remove(Index index);
  void ask();
  void admit_candidates();
  [[nodiscard]] bool can_admit_at(uint32_t start) const;
  void assign_slot(const Candidate& candidate, uint8_t slot, uint32_t start);
  void ping();
  [[nodiscard]] bool is_leader() const;
  void send_input(uint32_t frame, std::span<const uint32_t> words) override;
  void send_hashes() override;
  LittleWriter begin(Op op);  // starts a message in output_, for post() to send
  void post(room::Class message_class = room::Class::kOrdered, Index to = room::kEveryone);

  // lockstep_joining.cpp
  void restart_search();
  void search();
  void create();
  void follow_leader();
  [[nodiscard]] bool is_vouched_for(Index leader) const;
  void send_claim(Claim claim);
  DropReason handle_claim(Index from, LittleReader reader);
  [[nodiscard]] bool may_create() const;
  [[nodiscard]] size_t incoming_size() const;
  DropReason handle_hello(Index from, LittleReader reader);
  DropReason handle_answer(Index from, Op op, LittleReader reader);
  DropReason handle_log(Index from, LittleReader reader);
  bool adopt(ByteView bytes);
  void replay_journal();
  void add_to_journal(Index from, ByteView payload);
  void feed_transfers();

  // lockstep_stalls.cpp
  void send_stay(Index about, Index to);
  DropReason handle_stay(Index from, LittleReader reader);
  [[nodiscard]] Duration patience_of(const Peer& peer) const;
  [[nodiscard]] bool has_stopped(const Peer& peer) const;
  [[nodiscard]] bool is_silent(const Peer& peer) const;
  [[nodiscard]] bool is_slowest(const PlayerSpan& span) const;
  [[nodiscard]] bool is_warned() const;
  [[nodiscard]] bool holds_ops(Index index) const;
  [[nodiscard]] bool has_held_ops(uint32_t ticket) const;
  [[nodiscard]] bool is_awaited(const PlayerSpan& span, const Peer& peer) const;
  void watch_players();
  void warn_about(const PlayerSpan& span);
  void give_verdicts();
  void send_stall(const Stall& stall);
  DropReason handle_stall(Index from, ByteView payload);
  [[nodiscard]] bool can_judge() const;
  bool is_credible(const Stall& stall, const PlayerSpan& span);
  void handle_own_stall(Index from, Verdict verdict);
  void fail_as_dropped();
  void drop_player(const Stall& stall);
  [[nodiscard]] bool has_left(Index index) const;
  [[nodiscard]] uint32_t received_end(const PlayerSpan& span) const;
  DropReason receive_in_order(Index from, ByteView payload);  // an empty payload is a departure
  void release_ops();

  transport::PeerSender& sender_;
  Options options_;
  Bytes output_;
  std::map<Index, Peer> peers_;
  std::vector<Candidate> candidates_;  // oldest first
  uint32_t ticket_ = 0;                // random id of our ASK. Zero until we have asked for a slot
  uint32_t hashes_sent_ = 0;
  uint8_t agreed_delay_ = 3;
  Time next_ping_;

  std::vector<Warning> warnings_;  // at most one for each pair of players
  std::deque<QueuedOp> queue_;
  Time next_watch_;
  Time adopted_at_;
  Time last_kept_up_;       // when we last were not the slowest player
  Time last_late_;          // when we last had been the slowest for a noticeable time
  Time last_contradicted_;  // when we last answered a DROP of us with a DROP of its sender
  Time last_hello_;         // when we last received a HELLO
  Time stay_until_;         // from our last stay()
  Time excused_until_;      // our patience after we last ended or changed a running stay
  // By clock_: since when the match has been waiting for some player, and when a wait counts as a new stall.
  Duration stall_began_{};
  Duration stall_over_{};

  bool in_room_ = false;
  bool has_tags_ = false;
  Time untagged_until_;  // until then, an untagged peer may still turn out to have a match
  uint32_t search_ = 0;  // random id of our current search for a match
  Time next_hello_;
  Duration search_began_{};  // by clock_
  size_t ranks_ = 0;         // given so far
  std::vector<JournalEntry> journal_;
  size_t journal_size_ = 0;
  std::list<Transfer> transfers_;
  std::map<Index, Time> served_at_;  // when we last started a transfer to each index
};

}  // namespace relan::netcode
