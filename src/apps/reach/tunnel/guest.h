#pragma once

#include "apps/reach/tunnel/end.h"
#include "core/bytes/rate_limit.h"

namespace relan::tunnel {

// The guest's end of a tunnel. Searches for the host while a tunnel is wanted and none is alive, and is in
// the DHT only then. Has at most one session. A silent session lasts until another replaces it, in case the
// silence ends first.
class Guest final : public End {
 public:
  // A search ends this long after the last want().
  static constexpr Duration kLinger = std::chrono::seconds(3);
  // One punch follows another until the search ends, but only one in this many guesses ports. A new address
  // at either end starts the count again.
  static constexpr size_t kPunchesPerGuessing = 4;
  // How long the DHT may be silent, and how long two symmetric NATs are tried, before a search is hopeless.
  static constexpr Duration kDhtPatience = std::chrono::seconds(12);
  static constexpr Duration kSymmetricPatience = std::chrono::seconds(6);
  // The router is asked for a port if either NAT is symmetric, or after punching for this long.
  static constexpr Duration kMapAfter = std::chrono::seconds(3);
  // KNOCKs can be replayed, so at most 20 a second are answered.
  static constexpr Duration kAnswerCost = std::chrono::milliseconds(50);

  // How far the current search has come.
  enum class Step : uint8_t { kIdle, kNoDht, kSlowDht, kNoHost, kPunching, kGuessing, kBothSymmetric };

  explicit Guest(Setup setup) : End(std::move(setup)) {}

  void want(Time now) { wanted_until_ = now + kLinger; }
  // As in link::Tunnel. Put the limit into set_local() too, so that the other hosts do not knock.
  void set_rank_limit(std::optional<uint64_t> older_than);

  Session* session() { return sessions_.empty() ? nullptr : &sessions_.front(); }
  [[nodiscard]] Step step() const;
  [[nodiscard]] bool is_hopeless(Time now) const;
  [[nodiscard]] bool wants_mapping(Time now) const;
  // The host's contact, during a search.
  [[nodiscard]] std::optional<Contact> host() const { return search_ ? search_->host : std::nullopt; }
  // Whether ports were guessed for the current session.
  [[nodiscard]] bool has_guessed() const { return has_guessed_; }

 private:
  struct Search {
    SessionId id = 0;
    Initiator initiator;
    Time started;
    std::optional<Contact> host;
    Time found = kNever;      // when the host's contact first arrived
    Time published = kNever;  // when our own was last published
    std::optional<Puncher> puncher;
    size_t failed_punches = 0;
  };

  void handle_probe(const Path& path, Type type, SessionId id, ByteView packet, Time now) override;
  void handle_peer(uint32_t id, const Contact& peer, Time now) override;
  void handle_own_change(Time now) override;
  void punch(Time now) override;
  [[nodiscard]] Time next_punch() const override;
  [[nodiscard]] bool uses_spares() const override {
    return search_ && search_->puncher && search_->puncher->uses_spares();
  }

  void start_search(Time now);
  void end_search();
  void start_punch(bool publishes, Time now);

  Time wanted_until_;
  std::optional<uint64_t> rank_limit_;
  std::optional<Search> search_;
  RateLimit answers_;
  bool has_guessed_ = false;
};

}  // namespace relan::tunnel
