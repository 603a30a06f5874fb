#pragma once

#include "apps/librelan/protocol_handle.h"

namespace relan::librelan {

// A lodger whose protocol can fail by itself. It then gives its seat up, so that nobody waits for it.
template <typename Game>
class MatchHandle : public ProtocolHandle {
 public:
  MatchHandle(Kind own_kind, std::shared_ptr<RoomHandle> seat) : ProtocolHandle(own_kind) {
    seat_ = std::move(seat);
  }

  void catch_up() {
    feed(*game, [] { return true; });
    if (!game->failure().empty() && seat_ && !seat_->failure()) handle_close();
  }

  [[nodiscard]] bool has_lost_its_room() const { return seat_ && seat_->has_ended(); }

  int explain(char* text, size_t capacity) const override {
    if (seat_ || game->failure().empty()) return ProtocolHandle::explain(text, capacity);
    write_text(game->failure(), text, capacity);
    return RELAN_FAILURE_REFUSED;
  }

  [[nodiscard]] std::string drop_summary() const { return game->drops().summary(); }

  std::unique_ptr<Game> game;
};

// Null, with the error set, if there is no such place. A game cannot go on from another seat.
template <typename Options>
std::shared_ptr<RoomHandle> take_players_seat(const char* url, const Options& options, int32_t tag) {
  const RoomHandle::Place place = RoomHandle::find_place(url, options.prefix, options.default_room);
  if (!place.url) return nullptr;
  return RoomHandle::take(*place.url, {.hold_seconds = options.hold_seconds, .no_rejoin = 1, .tag = tag});
}

}  // namespace relan::librelan
