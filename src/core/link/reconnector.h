#pragma once

#include <variant>
#include <vector>

#include "core/link/link.h"

namespace relan::link {

// Dials (tries to connect) until a link opens. A single attempt would sit in TCP's SYN backoff (1, 2, 4 s)
// long after the network had recovered, so a new attempt starts every kInterval, beside the earlier attempts.
class Reconnector {
 public:
  static constexpr Duration kInterval = std::chrono::milliseconds(300);
  // Attempts slow to this interval if the relay is busy, or if Policy::urgent has been false for kSlowAfter.
  static constexpr Duration kSlowInterval = std::chrono::seconds(2);
  static constexpr Duration kSlowAfter = std::chrono::seconds(10);
  // At this limit the second oldest attempt is cancelled, so that the oldest can finish on a slow path.
  static constexpr size_t kMaxAttempts = 5;

  struct Policy {
    bool urgent = false;    // the relay is holding our place in the room
    bool parallel = false;  // must be false if every link would join the room as a new member
  };

  struct Opened {
    std::unique_ptr<Link> link;
    std::optional<ByteView> message;  // received together with the handshake
    Duration connect_time{};
  };
  using Outcome = std::variant<std::monostate, Opened, Failure>;

  explicit Reconnector(Dialer dialer) : dialer_(std::move(dialer)) {}

  [[nodiscard]] std::unique_ptr<Link> dial(const Url& url) const { return dialer_(url); }

  // Starts or continues dialing. Returns an open link, a permanent refusal, or monostate while in progress.
  Outcome poll(const Url& url, Policy policy, Time now);
  void flush();
  void stop();
  // Call after a successful reconnect, so that dialing starts sooner if the link fails again.
  void note_success(Time now) { next_attempt_ = std::min(next_attempt_, now + kInterval / 3); }

  [[nodiscard]] bool active() const { return active_; }
  [[nodiscard]] Time next_deadline() const;

 private:
  struct Attempt {
    std::unique_ptr<Link> link;
    Time started;
  };

  Dialer dialer_;
  std::vector<Attempt> attempts_;  // oldest first
  Time next_attempt_;
  Time last_urgent_;
  bool active_ = false;
  bool parallel_ = false;
};

}  // namespace relan::link
