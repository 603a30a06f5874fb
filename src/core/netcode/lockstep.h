#pragma once

#include <list>
#include <map>

#include "core/netcode/match.h"

namespace relan::netcode {

// A match of up to 16 players, and any spectators, in a room. docs/contributors/protocol.md has the messages.
//
// Everyone has the same inputs of a player when it leaves, since the relay gives one order, so that is where
// it is out. The leader admits a player at a frame for which it has yet to send its own input, which nobody
// can therefore have run. A newcomer gets the log from the leader, and plays over it what it has heard
// meanwhile.
class Lockstep final : public Match {
 public:
  struct Options {
    Settings settings;  // if we found the match. Otherwise only the version and the words must agree
    std::string name;
    bool spectator = false;
  };

  static constexpr Duration kHelloInterval = std::chrono::milliseconds(250);
  static constexpr Duration kPingInterval = std::chrono::seconds(1);
  // A stock relay does not say who is in lockstep. Those who are have spoken by this time.
  static constexpr Duration kStockPatience = std::chrono::seconds(3);
  static constexpr size_t kMaxTransfers = 4;
  static constexpr size_t kMaxTransfer = 128 * kMiB;
  static constexpr size_t kMaxJournal = 8 * kMiB;

  Lockstep(transport::PeerSender& outlet, Options options) : outlet_(outlet), options_(std::move(options)) {}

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
    kHello = 0x20,
    kNoMatch,
    kLog,
    kRefuse,
    kAsk,
    kAdmit,
    kInput,
    kHashes,
    kPing,
    kPong
  };

  struct Peer {
    bool in_lockstep = false;
    bool has_no_match = false;  // by its answer to our present search
    bool would_found = false;
    Bytes incoming;  // its log so far. Nothing says who leads, so no sender shuts another out
    Time heard;
    Duration round_trip{};
    uint8_t wish = 0;     // the delay that it needs
    uint32_t served = 0;  // its last search that we answered with the log
  };

  struct Asker {
    Index index = 0;
    uint32_t ticket = 0;
    std::string name;
  };

  struct Transfer {
    Index to = 0;
    uint32_t search = 0;
    Bytes bytes;
    size_t sent = 0;
  };

  // An empty payload is a departure.
  struct Noted {
    Index from = 0;
    Bytes payload;
  };

  // Each handler gives why it dropped the message, if it did.
  using Verdict = std::optional<Drop>;

  // lockstep.cpp
  Verdict dispatch(Index from, ByteView payload);
  Verdict handle_ask(Index from, LittleReader reader);
  Verdict handle_admit(Index from, LittleReader reader);
  Verdict handle_input(Index from, LittleReader reader);
  Verdict handle_hashes(Index from, LittleReader reader);
  Verdict handle_ping(Index from, Op op, LittleReader reader);
  void remove(Index index);
  void ask();
  void admit_askers();
  void seat(const Asker& asker, uint8_t slot, uint32_t start);
  void ping();
  [[nodiscard]] bool is_leader() const;
  void send_input(uint32_t frame, std::span<const uint32_t> words) override;
  void send_hashes() override;
  LittleWriter begin(Op op);
  void post(room::Class message_class = room::Class::kOrdered, Index to = room::kEveryone);

  // lockstep_joining.cpp
  void restart_search();
  void search();
  [[nodiscard]] bool may_found() const;
  [[nodiscard]] size_t incoming_size() const;
  Verdict handle_hello(Index from, LittleReader reader);
  Verdict handle_answer(Index from, Op op, LittleReader reader);
  Verdict handle_log(Index from, LittleReader reader);
  bool adopt(ByteView bytes);
  void replay_journal();
  void note(Index from, ByteView payload);
  void feed_transfers();

  transport::PeerSender& outlet_;
  Options options_;
  Bytes output_;
  std::map<Index, Peer> peers_;
  std::vector<Asker> askers_;  // oldest first
  uint32_t ticket_ = 0;        // once we have asked to play
  uint32_t hashes_sent_ = 0;
  uint8_t agreed_delay_ = 3;
  Time next_ping_;

  bool seated_ = false;
  bool has_tags_ = false;
  Time strangers_until_;
  uint32_t search_ = 0;
  Time next_hello_;
  std::vector<Noted> journal_;
  size_t journal_size_ = 0;
  std::list<Transfer> transfers_;
  std::map<Index, Time> served_at_;
};

}  // namespace relan::netcode
