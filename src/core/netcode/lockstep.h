#pragma once

#include <list>
#include <map>

#include "core/netcode/match.h"

namespace relan::netcode {

// A lockstep match of up to 16 players, plus spectators. docs/contributors/protocol.md has the messages.
//
// The relay delivers in one order, so all members agree on a departing player's last input. The leader is the
// longest-standing player. It admits a player at a frame for which it has sent no input yet, so nobody can
// have run that frame. A newcomer downloads the log (all inputs so far) from the leader. Meanwhile it saves
// incoming messages ("ops") in a journal, and replays them afterwards.
class Lockstep final : public Match {
 public:
  struct Options {
    Settings settings;  // used if we create the match. Otherwise only the version and words must agree
    std::string name;
    bool spectator = false;
  };

  static constexpr Duration kHelloInterval = std::chrono::milliseconds(250);
  static constexpr Duration kPingInterval = std::chrono::seconds(1);
  // A stock relay (one without relan's extensions) has no tags, which show each peer's protocol. There, our
  // search for a match ignores a peer that sends no lockstep op for this long.
  static constexpr Duration kStockTimeout = std::chrono::seconds(3);
  static constexpr size_t kMaxTransfers = 4;
  static constexpr size_t kMaxTransfer = 128 * kMiB;  // bytes of incoming logs, from all peers together
  static constexpr size_t kMaxJournal = 8 * kMiB;

  Lockstep(transport::PeerSender& sender, Options options) : sender_(sender), options_(std::move(options)) {}

  [[nodiscard]] uint8_t delay() const override {
    return log_.settings.delay != 0 ? log_.settings.delay : agreed_delay_;
  }
  [[nodiscard]] Duration round_trip(Index index) const override;

  void flush_hashes() override;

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
    kPong
  };

  struct Peer {
    bool in_lockstep = false;   // the peer speaks this protocol
    bool has_no_match = false;  // from its answer to our current search
    bool would_create = false;  // the peer is also searching, and is not a spectator
    Bytes incoming;  // the partial log from this peer. Kept per peer, because the leader is not yet known
    Time last_received;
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

  using DropReason = std::optional<Drop>;  // why a handler dropped its message, if it did

  // lockstep.cpp
  DropReason dispatch(Index from, ByteView payload);
  DropReason handle_ask(Index from, LittleReader reader);
  DropReason handle_admit(Index from, LittleReader reader);
  DropReason handle_input(Index from, LittleReader reader);
  DropReason handle_hashes(Index from, LittleReader reader);
  DropReason handle_ping(Index from, Op op, LittleReader reader);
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
  [[nodiscard]] bool may_create() const;
  [[nodiscard]] size_t incoming_size() const;
  DropReason handle_hello(Index from, LittleReader reader);
  DropReason handle_answer(Index from, Op op, LittleReader reader);
  DropReason handle_log(Index from, LittleReader reader);
  bool adopt(ByteView bytes);
  void replay_journal();
  void add_to_journal(Index from, ByteView payload);
  void feed_transfers();

  transport::PeerSender& sender_;
  Options options_;
  Bytes output_;
  std::map<Index, Peer> peers_;
  std::vector<Candidate> candidates_;  // oldest first
  uint32_t ticket_ = 0;                // random id of our ASK. Zero until we have asked for a slot
  uint32_t hashes_sent_ = 0;
  uint8_t agreed_delay_ = 3;
  Time next_ping_;

  bool in_room_ = false;
  bool has_tags_ = false;
  Time untagged_until_;  // until then, an untagged peer may still turn out to have a match
  uint32_t search_ = 0;  // random id of our current search for a match
  Time next_hello_;
  std::vector<JournalEntry> journal_;
  size_t journal_size_ = 0;
  std::list<Transfer> transfers_;
  std::map<Index, Time> served_at_;  // when we last started a transfer to each index
};

}  // namespace relan::netcode
