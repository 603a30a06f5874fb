#pragma once

#include <map>

#include "apps/reach/tunnel/end.h"
#include "core/bytes/rate_limit.h"
#include "core/bytes/share_key.h"

namespace relan::tunnel {

// The host's end of all tunnels. Keeps the host's contact in the DHT, punches towards each guest that appears
// there, and accepts sessions. Answers nobody who lacks the room's secret.
class Host final : public End {
 public:
  // At this limit, a new session replaces one that is unconfirmed or silent.
  static constexpr size_t kMaxSessions = 64;
  // The same for one address, whose new session then replaces only one of its own.
  static constexpr size_t kMaxSessionsPerAddress = kPlayersPerAddress + 4;
  // The most guests that are punched towards at once.
  static constexpr size_t kMaxGuests = 8;
  // The guesses for all guests together: 300 a second.
  static constexpr Duration kGuessCost = Puncher::kGuessInterval / 2;

  Host(Setup setup, Time now);

 private:
  struct Waiting {
    Contact contact;
    Puncher puncher;
    Bytes knock;
  };

  // The handshake of a session, to answer a repeated HELLO.
  struct Greeting {
    Bytes hello;
    Bytes welcome;
  };

  void handle_probe(const Path& path, Type type, SessionId id, ByteView packet, Time now) override;
  void handle_peer(uint32_t id, const Contact& peer, Time now) override;
  void handle_own_change(Time now) override;
  void punch(Time now) override;
  [[nodiscard]] Time next_punch() const override;
  [[nodiscard]] bool uses_spares() const override;

  bool make_space(const ShareKey& address, Time now);

  Responder responder_{setup_};
  std::map<SessionId, Waiting> waiting_;
  std::map<SessionId, Greeting> greetings_;
  RateLimit guesses_;
};

}  // namespace relan::tunnel
