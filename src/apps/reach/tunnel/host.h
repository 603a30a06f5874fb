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

  // Two hosts of one room displace each other's entry in the DHT. The younger host then leaves the entry
  // alone for the first of these times, and reports a rival for the second.
  static constexpr Duration kYieldTime = std::chrono::seconds(10);
  static constexpr Duration kRivalTime = std::chrono::seconds(20);

  Host(Setup setup, Time now);

  // Whether a host with a lower rank is running.
  [[nodiscard]] bool has_rival(Time now) const { return now < rival_until_; }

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

  void handle_other_host(uint64_t rank, Time now);
  bool make_space(const ShareKey& address, Time now);

  Responder responder_{setup_};
  std::map<SessionId, Waiting> waiting_;
  std::map<SessionId, Greeting> greetings_;
  RateLimit guesses_;
  std::optional<uint64_t> other_rank_;  // of the last older host that displaced our entry
  Time rival_until_;
};

}  // namespace relan::tunnel
