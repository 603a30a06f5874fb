#pragma once

#include "core/netcode/match.h"

namespace relan::netcode {

// The two-player wire of gasm's sumo: 16 buttons, a delay of 4, and a hash of every 120th frame. A match
// starts when two are in the room, and ends when one leaves. A third is not heard, and gets no match.
class SumoMatch final : public Match {
 public:
  SumoMatch(transport::PeerSender& outlet, std::string version) : outlet_(outlet) {
    log_.settings = {.version = std::move(version), .delay = 4, .hash_interval = 120};
  }

  void handle_room_entered(const transport::RoomEntered& entered) override;
  void handle_joined(room::Member member) override;
  void handle_left(Index index) override;
  void handle_data(Index from, ByteView payload) override;

 private:
  void send_input(uint32_t frame, std::span<const uint32_t> words) override;
  void send_hashes() override;
  void begin(Index opponent);

  transport::PeerSender& outlet_;
};

}  // namespace relan::netcode
