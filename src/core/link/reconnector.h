#pragma once

#include <variant>
#include <vector>

#include "core/link/link.h"

namespace relan::link {

// Dials until a link opens. One attempt would wait out TCP's pauses of 1, 2 and 4 s, long after the path
// had come back, so a fresh one starts every kInterval beside those that are under way.
class Reconnector {
 public:
  static constexpr Duration kInterval = std::chrono::milliseconds(300);
  // Once no seat has depended on it for kSlowAfter, and after a relay has said that it is busy.
  static constexpr Duration kSlowInterval = std::chrono::seconds(2);
  static constexpr Duration kSlowAfter = std::chrono::seconds(10);
  // The oldest is never the one to give way, so a slow path gets all the time it needs.
  static constexpr size_t kMaxAttempts = 5;

  struct Manner {
    bool urgent = false;
    bool parallel = false;  // not where each link that opens is given a seat
  };

  struct Found {
    std::unique_ptr<Link> link;
    std::optional<ByteView> message;  // that came with the opening
    Duration took{};
  };

  explicit Reconnector(Dialer dialer) : dialer_(std::move(dialer)) {}

  [[nodiscard]] std::unique_ptr<Link> dial(const Url& url) const { return dialer_(url); }

  // Starts or goes on. It stops with a link, or with a refusal that asking again would not change.
  std::variant<std::monostate, Found, Failure> poll(const Url& url, Manner manner, Time now);
  void flush();
  void stop();
  // The last link was good, so the next need not wait a whole interval.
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
