#pragma once

#include <memory>
#include <variant>

#include "core/netcode/desync_detector.h"
#include "core/netcode/match_clock.h"
#include "core/transport/peer_listener.h"
#include "core/transport/protocol_drops.h"

namespace relan::netcode {

using Drop = transport::ProtocolDrop;
using Drops = Counters<Drop>;

// The game's interface to a lockstep match: submit inputs, take complete frames, and report a state hash
// after each frame. This base class plays back a finished log of inputs. Subclasses fill the log from a room.
class Match : public transport::PeerListener {
 public:
  enum class State : uint8_t { kJoining, kLobby, kRunning, kEnded };
  enum class Failure : uint8_t {
    kRefused,   // the match does not admit us
    kLost,      // the room or the other players are gone
    kOverflow,  // our link could not take our messages
    kDropped    // the others went on without us
  };

  // A player's patience is how long the others wait for that player before they drop it.
  static constexpr Duration kDefaultPatience = std::chrono::seconds(30);
  static constexpr Duration kMinPatience = std::chrono::seconds(5);
  static constexpr Duration kMaxStay = std::chrono::minutes(10);  // also the longest patience

  // The most frames by which a player's inputs may lead those of the slowest player.
  static constexpr uint32_t kMaxLead = 1024;

  [[nodiscard]] State state() const;
  // Why the match failed. Empty if it is running or ended normally.
  [[nodiscard]] const std::string& failure() const { return failure_; }
  [[nodiscard]] Failure failure_kind() const { return failure_kind_; }

  // Starts the match without waiting for more players. Returns false unless we are a player.
  bool start() { return starts_ = own_slot_.has_value(); }
  // Returns the frame for which our input is due now, if any.
  std::optional<uint32_t> wanted_input();
  void give_input(std::span<const uint32_t> words);

  // The number of frames that can be taken now.
  [[nodiscard]] uint32_t ready() const { return failure_.empty() ? log_.complete() - next_frame_ : 0; }
  [[nodiscard]] bool needs_hash() const { return detector_.own().size() < next_frame_; }
  // Requires a ready frame, and the hash of the previous frame.
  void take_frame(InputFrame& frame) { log_.fill(next_frame_++, frame); }
  void give_hash(uint32_t hash);
  // Sends the hashes of an incomplete batch.
  virtual void flush_hashes() {}
  // Asks the others to wait for us for this long from now, even if that exceeds our patience.
  virtual void stay(Duration /*duration*/) {}
  virtual void rename(std::string_view /*name*/) {}

  [[nodiscard]] uint32_t next_frame() const { return next_frame_; }
  [[nodiscard]] std::optional<uint8_t> own_slot() const { return own_slot_; }
  [[nodiscard]] Slots waiting_for() const;  // the other players whose input the next frame lacks
  [[nodiscard]] virtual uint8_t delay() const { return log_.settings.delay; }
  // Returns zero if the RTT is unknown.
  [[nodiscard]] virtual Duration round_trip(Index /*index*/) const { return {}; }
  [[nodiscard]] bool is_away(Index index) const { return away_[index]; }
  [[nodiscard]] bool is_link_down() const { return away_[index_]; }
  // How much longer we wait for the player. Returns nullopt unless we are waiting.
  [[nodiscard]] virtual std::optional<Duration> time_left(Index /*index*/) const { return std::nullopt; }
  [[nodiscard]] const InputHistory& log() const { return log_; }
  [[nodiscard]] const DesyncDetector& desync_detector() const { return detector_; }
  [[nodiscard]] const Drops& drops() const { return drops_; }

  // Serializes the frames that we have run, and our hashes, as a replay.
  [[nodiscard]] Bytes save() const;
  // Parses a replay from save(). On failure, returns a whole sentence for the player.
  static std::variant<std::unique_ptr<Match>, std::string> load(ByteView replay, std::string_view version);

  void handle_room_entered(const transport::RoomEntered& /*entered*/) override {}
  void handle_room_exited() override { fail(Failure::kLost, "we are no longer in the room."); }
  void handle_left(Index /*index*/) override {}
  void handle_presence(Index index, bool away) override { away_[index] = away; }
  void handle_data(Index /*from*/, ByteView /*payload*/) override {}
  void handle_timeout() override { detector_.evaluate(log_, own_slot_); }

 protected:
  virtual void send_input(uint32_t /*frame*/, std::span<const uint32_t> /*words*/) {}
  // Called after each frame.
  virtual void send_hashes() {}

  // Returns false unless `frame` is the span's next frame and within the limits.
  bool accept_input(PlayerSpan& span, uint32_t frame, std::span<const uint32_t> words);
  void fail(Failure kind, std::string failure);
  void fail_as_overflowed();

  InputHistory log_;
  bool has_log_ = false;
  DesyncDetector detector_;
  Drops drops_;
  MatchClock clock_;
  Index index_ = 0;
  std::optional<uint8_t> own_slot_;
  std::array<bool, 256> away_{};

 private:
  uint32_t next_frame_ = 0;
  bool starts_ = false;  // start() has succeeded
  std::string failure_;
  Failure failure_kind_ = Failure::kRefused;
};

}  // namespace relan::netcode
