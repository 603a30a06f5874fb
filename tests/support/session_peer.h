#pragma once

#include "core/sessions/session.h"
#include "support/bus.h"
#include "support/bytes.h"

namespace relan::test {

// A Session on a Bus that records its events.
struct SessionPeer final : sessions::SessionListener {
  SessionPeer(Bus& bus, const sessions::Dialect& dialect, bool keyed_room = false)
      : member(bus.add()),
        session(
            dialect, member, *this,
            {[&bus](MutableBytes bytes) { std::ranges::copy(bus.random.bytes(bytes.size()), bytes.begin()); },
             keyed_room}) {
    bus.attach(member, session);
  }

  // Checks that a player is known before its first message is delivered.
  void handle_event(sessions::Event event) override {
    require(event.type != sessions::Event::Type::kMessage || session.players().find(event.id) != nullptr);
    events.push_back(std::move(event));
  }

  // Returns the state that all members must agree on, as text.
  [[nodiscard]] std::string snapshot() const;

  Bus::Member& member;
  sessions::Session session;
  std::vector<sessions::Event> events;
};

struct SessionStats {
  size_t members = 0;  // at the end
  size_t elections = 0;
  size_t messages = 0;
  size_t full = 0;  // times that a session was seen at its maximum
  // Listings at the end, under the session's own GUID and under an alias.
  size_t listed = 0;
  size_t aliased = 0;
};

// Up to 16 peers host, join, play, leave and crash, with random message delays. Returns a description of any
// disagreement among the survivors or any excess of players, or "".
std::string run_session_schedule(const sessions::Dialect& dialect, uint64_t seed, SessionStats& stats);

}  // namespace relan::test
