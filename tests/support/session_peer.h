#pragma once

#include "core/sessions/session.h"
#include "support/bus.h"
#include "support/bytes.h"

namespace relan::test {

// A session on a bus, which keeps its events.
struct SessionPeer final : sessions::Listener {
  SessionPeer(Bus& bus, const sessions::Dialect& dialect) : seat(bus.add()), session(dialect, seat, *this) {
    bus.arrive(seat, session);
  }

  // A game has heard of a player, or found it when it joined, before that player's first message.
  void handle_event(sessions::Event event) override {
    require(event.type != sessions::Event::Type::kMessage || session.players().find(event.id) != nullptr);
    events.push_back(std::move(event));
  }

  // All that members must agree on, as text.
  [[nodiscard]] std::string picture() const;

  Bus::Seat& seat;
  sessions::Session session;
  std::vector<sessions::Event> events;
};

struct SessionTally {
  size_t members = 0;  // at the end
  size_t elections = 0;
  size_t messages = 0;
};

// Up to 16 peers come, host, join, play, leave and die, while their messages are held up at random. Gives
// what the survivors disagree on, or nothing.
std::string run_session_schedule(const sessions::Dialect& dialect, uint64_t seed, SessionTally& tally);

}  // namespace relan::test
