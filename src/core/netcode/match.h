#pragma once

#include <memory>
#include <variant>

#include "core/netcode/checker.h"
#include "core/transport/peer_listener.h"
#include "core/transport/protocol_drops.h"

namespace relan::netcode {

using Drop = transport::ProtocolDrop;
using Drops = Counters<Drop>;

// A game's view of a match in lockstep: it gives its inputs, takes whole frames, and reports a hash after
// each. By itself it plays a finished log. Its subclasses fill the log from a room.
class Match : public transport::PeerListener {
 public:
  enum class State : uint8_t { kJoining, kLobby, kRunning, kEnded };

  // No player's inputs get further than this ahead of the slowest's.
  static constexpr uint32_t kMaxLead = 1024;

  Match() = default;

  [[nodiscard]] State state() const;
  // Why it has ended, if not because every player has left.
  [[nodiscard]] const std::string& failure() const { return failure_; }

  // Gives false unless we are a player.
  bool start();
  // The frame for which our input is due now, if any.
  std::optional<uint32_t> wanted_input();
  void give_input(std::span<const uint32_t> words);

  // Frames that could be taken now.
  [[nodiscard]] uint32_t ready() const;
  [[nodiscard]] bool owes_hash() const { return checker_.own().size() < next_frame_; }
  // When one is ready, and no hash is owed.
  void take_frame(Frame& frame);
  void give_hash(uint32_t hash);
  // Sends those that wait for their batch.
  virtual void flush_hashes() {}

  [[nodiscard]] uint32_t next_frame() const { return next_frame_; }
  [[nodiscard]] std::optional<uint8_t> own_slot() const { return own_slot_; }
  [[nodiscard]] Slots waiting_for() const;
  [[nodiscard]] virtual uint8_t delay() const { return log_.settings.delay; }
  // Zero if it is not known.
  [[nodiscard]] virtual Duration round_trip(Index /*index*/) const { return {}; }
  [[nodiscard]] bool is_away(Index index) const { return away_[index]; }
  [[nodiscard]] const InputHistory& log() const { return log_; }
  [[nodiscard]] const Checker& checker() const { return checker_; }
  [[nodiscard]] const Drops& drops() const { return drops_; }

  // The frames that we have run, with our hashes.
  [[nodiscard]] Bytes save() const;
  // The error is a whole sentence.
  static std::variant<std::unique_ptr<Match>, std::string> load(ByteView replay, std::string_view version);

  void handle_room_entered(const transport::RoomEntered& /*entered*/) override {}
  void handle_room_exited() override { fail("the seat in the room is gone."); }
  void handle_left(Index /*index*/) override {}
  void handle_presence(Index index, bool away) override { away_[index] = away; }
  void handle_data(Index /*from*/, ByteView /*payload*/) override {}
  void handle_timeout() override { checker_.judge(log_, own_slot_); }

 protected:
  virtual void send_input(uint32_t /*frame*/, std::span<const uint32_t> /*words*/) {}
  // After each frame.
  virtual void send_hashes() {}

  // It gives false if that is not the stint's next frame.
  bool accept_input(Stint& stint, uint32_t frame, std::span<const uint32_t> words);
  void fail(std::string failure);

  InputHistory log_;
  bool has_log_ = false;
  Checker checker_;
  Drops drops_;
  Index index_ = 0;
  std::optional<uint8_t> own_slot_;
  std::array<bool, 256> away_{};

 private:
  uint32_t next_frame_ = 0;
  bool starts_ = false;
  std::string failure_;
};

}  // namespace relan::netcode
