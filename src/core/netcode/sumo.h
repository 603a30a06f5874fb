#pragma once

#include "core/netcode/match.h"

namespace relan::netcode {

// The two-player protocol of sumo, a game of the third-party wasm runtime gasm: 16 buttons, 4 frames of input
// delay, and a hash every 120 frames. A match starts when two members are in the room, and ends when one
// leaves. The players ignore a third member, whose own match fails. The protocol cannot drop a player, so
// our match fails once the opponent has sent no input for `patience`.
class SumoMatch final : public Match {
 public:
  SumoMatch(transport::PeerSender& sender, std::string version, Duration patience = kDefaultPatience)
      : sender_(sender), patience_(patience) {
    log_.settings = {.version = std::move(version), .delay = 4, .hash_interval = 120};
  }

  void handle_room_entered(const transport::RoomEntered& entered) override;
  void handle_joined(room::Member member) override;
  void handle_left(Index index) override;
  void handle_data(Index from, ByteView payload) override;
  void handle_timeout() override;
  [[nodiscard]] std::optional<Duration> time_left(Index index) const override;

 private:
  void send_input(uint32_t frame, std::span<const uint32_t> words) override;
  void send_hashes() override;
  void begin(Index opponent);

  transport::PeerSender& sender_;
  Duration patience_;
  std::optional<Duration> awaited_since_;  // by clock_
};

}  // namespace relan::netcode
