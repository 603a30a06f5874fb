#pragma once

#include <bitset>
#include <optional>
#include <string>

#include "core/bytes/little_endian.h"
#include "core/netcode/controls.h"
#include "core/transport/peer_listener.h"
#include "core/transport/protocol_drops.h"

namespace relan::netcode {

// Host-clocked input exchange for a race. Racers send control samples to the host (racer 0), which broadcasts
// a row of the latest samples at a fixed rate. docs/contributors/protocol.md has the messages.
class Exchange final : public transport::PeerListener {
 public:
  static constexpr size_t kMaxRacers = RELAN_EXCHANGE_MAX_RACERS;
  static constexpr uint32_t kRingSize = 128;  // rows. A racer who falls this far behind is out
  static constexpr Duration kRowInterval = Duration(std::chrono::seconds(1)) / 16;
  // Limits both a racer's unsent commands, and its sent commands that no row has carried yet.
  static constexpr size_t kMaxCommands = 16;

  struct Tick {
    uint32_t number = 0;
    uint8_t racing = 0;  // one bit per racer who is still in the race
    std::array<Controls, kMaxRacers> controls{};
  };

  // `racers`, the number of racers to wait for, matters only to the host.
  Exchange(transport::PeerSender& sender, uint8_t racer, uint8_t racers)
      : sender_(sender), own_(racer), count_(racers) {}

  // Submits our controls for one tick; two ticks make a sample. Returns false if the command queue is full.
  bool give(const Controls& controls);
  std::optional<Tick> take();  // returns all racers' controls for the next tick, once they have arrived

  // Why the race ended, or empty while it runs.
  [[nodiscard]] const std::string& failure() const { return failure_; }
  [[nodiscard]] const Counters<transport::ProtocolDrop>& drops() const { return drops_; }

  void handle_room_entered(const transport::RoomEntered& entered) override;
  void handle_room_exited() override { fail("we are no longer in the room."); }
  void handle_left(room::Index index) override;
  void handle_presence(room::Index index, bool away) override { away_[index] = away; }
  void handle_data(room::Index from, ByteView payload) override;
  void handle_timeout() override;

 private:
  enum class Op : uint8_t { kSample = 0x30, kStart, kRow };
  using Drop = transport::ProtocolDrop;
  using DropReason = std::optional<Drop>;  // why a handler dropped its message, if it did

  struct Row {
    uint8_t racing = 0;
    std::array<Sample, kMaxRacers> samples{};
  };

  // The host's state for one racer.
  struct Racer {
    std::optional<room::Index> index;
    Sample latest{};
    Bytes commands;      // oldest first
    uint32_t taken = 0;  // rows that the racer has consumed
  };

  void send_sample(const Sample& controls);
  DropReason handle_sample(room::Index from, LittleReader reader);
  DropReason handle_start(room::Index from, LittleReader reader);
  DropReason handle_row(room::Index from, LittleReader reader);
  DropReason store_command(Racer& racer, uint8_t command) const;
  void announce(room::Class message_class, room::Index to);  // sends kStart: each racer's member index
  void close_row();                                          // builds the next row and broadcasts it
  void fail(std::string_view failure);
  [[nodiscard]] bool is_host() const { return own_ == 0; }
  [[nodiscard]] uint32_t rows_taken() const { return ticks_taken_ / 2; }

  transport::PeerSender& sender_;
  uint8_t own_;    // our racer number
  uint8_t count_;  // racers to wait for
  std::optional<room::Index> index_;
  std::optional<room::Index> host_;  // set once the race has started
  std::bitset<256> away_;            // by member index
  std::string failure_;
  Counters<Drop> drops_;

  std::optional<Controls> first_half_;  // the first tick's controls, until the second completes a sample
  Bytes commands_;                      // not yet sent, oldest first
  size_t commands_in_flight_ = 0;       // sent, and not yet seen in a row
  std::array<Row, kRingSize> ring_{};
  uint32_t rows_ = 0;  // rows received or, on the host, sent
  uint32_t ticks_taken_ = 0;

  std::array<Racer, kMaxRacers> racers_;
  Time due_;       // when the host should close the next row
  Time earliest_;  // limits the row rate while catching up
};

}  // namespace relan::netcode
