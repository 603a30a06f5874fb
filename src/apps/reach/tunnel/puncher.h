#pragma once

#include "apps/reach/tunnel/contact.h"
#include "apps/reach/tunnel/setup.h"
#include "core/bytes/time.h"

namespace relan::tunnel {

// Decides where and when to send the probes that open a path through two NATs. Both ends run one at the same
// time.
//
// Each known address of the peer is probed from the main socket. If one end has a symmetric NAT, that end
// also probes from kSpareSockets sockets, each of which gets a random public port, and the other end probes
// random ports. Each such guess succeeds with a chance of 256 in 64,512.
class Puncher {
 public:
  static constexpr Duration kDuration = std::chrono::seconds(20);
  // The known addresses are probed at an interval that doubles from the first to the last of these.
  static constexpr Duration kFirstInterval = std::chrono::milliseconds(100);
  static constexpr Duration kLastInterval = std::chrono::seconds(1);
  // 150 guesses a second, so 3,000 at most.
  static constexpr Duration kGuessInterval = std::chrono::microseconds(6667);
  // After a late wake-up, the guesses of at most this much time are sent at once.
  static constexpr Duration kMaxGuessBurst = std::chrono::milliseconds(50);
  // Guessing starts after the first time, or after the second if a known address is likely to work.
  static constexpr Duration kGuessAfter = std::chrono::seconds(1);
  static constexpr Duration kGuessLateAfter = std::chrono::seconds(4);

  // `seed` must be random.
  Puncher(const Contact& own, const Contact& peer, uint32_t seed, Time now);

  void skip_guessing() { next_guess_ = kNever; }

  // These return the next probe that is due: to a known address, and a guess.
  std::optional<Path> poll_known(Time now);
  std::optional<Path> poll_guess(Time now);
  [[nodiscard]] Time next_known() const { return std::min(next_known_, end_); }
  [[nodiscard]] Time next_guess() const { return next_guess_; }

  [[nodiscard]] Time end() const { return end_; }
  [[nodiscard]] bool has_ended(Time now) const { return now >= end_; }
  [[nodiscard]] bool has_guessed() const { return guesses_ > 0; }
  [[nodiscard]] bool uses_spares() const { return !spare_targets_.empty(); }

 private:
  std::vector<IpEndpoint> known_;
  size_t position_ = 0;  // in known_
  Duration interval_ = kFirstInterval;
  Time next_known_;

  std::optional<IpEndpoint> scanned_;      // the peer's symmetric NAT
  std::vector<IpEndpoint> spare_targets_;  // set if our own NAT is symmetric
  uint32_t seed_;
  uint32_t guesses_ = 0;
  Time next_guess_ = kNever;
  Time end_;
};

}  // namespace relan::tunnel
